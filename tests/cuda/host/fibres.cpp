/* Runs a grid on one thread of an x86-64 host, in orders that show a missing barrier: blocks are
 * shuffled, each warp runs as far ahead of the others as it can, and so does each lane. */
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include <algorithm>
#include <memory>
#include <numeric>
#include <vector>

#include "platform/platform.h"
#include "races.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#include <sanitizer/common_interface_defs.h>
#endif

/* Saves the registers that a callee must keep, and changes stacks. */
extern "C" void switch_stack(void **from, void *to);
asm(R"(.pushsection .text
switch_stack:
    .irp name, rbx, rbp, r12, r13, r14, r15
    push %\name
    .endr
    mov %rsp, (%rdi)
    mov %rsi, %rsp
    .irp name, r15, r14, r13, r12, rbp, rbx
    pop %\name
    .endr
    ret
.popsection)");

namespace {

constexpr int MOST_THREADS = 1024, SAVED_REGISTERS = 6;

/* Not a multiple of a page, or the tops of all stacks would share a few lines of the cache. */
constexpr size_t STACK_BYTES = (128 << 10) + 448;

enum State { AT_SHUFFLE, AT_WARP_BARRIER, AT_BLOCK_BARRIER, FINISHED };

struct Fibre {
    void *saved;
    const void *stack;
    size_t stack_bytes;
    State state;
    int purpose;
};

struct Warp {
    /* A lane may write its next value while others still read this one. */
    LaneValue values[2][WARP];
    int turn;
};

struct Range {
    const void *start;
    size_t bytes;

    bool has(const void *address) const { return (uintptr_t)address - (uintptr_t)start < bytes; }
};

struct Machine {
    Fibre scheduler{}, fibres[MOST_THREADS]{};
    Warp warps[MOST_THREADS / WARP]{};
    char *stacks = (char *)mmap(nullptr, MOST_THREADS *STACK_BYTES, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    uint64_t seed = getenv("CTCKIT_TEST_SEED") ? strtoull(getenv("CTCKIT_TEST_SEED"), 0, 10) : 1;

    const std::function<void(int64_t)> *kernel = nullptr;
    int64_t block = 0;
    int threads = 0, thread = 0;
    std::vector<char> shared;
    Range static_shared = {};
    /* The warp in hand takes its lanes in the order first + stride * i. */
    int first = 0, stride = 1, lanes_run = 0;

    ~Machine() { munmap(stacks, MOST_THREADS * STACK_BYTES); }

    uint32_t random_below(uint64_t count) {
        seed = seed * 6364136223846793005 + 1442695040888963407;
        return (uint32_t)((seed >> 32) * count >> 32);
    }

    template <class T> void shuffle_all(std::vector<T> &values) {
        for (size_t i = values.size(); i > 1; i--)
            std::swap(values[i - 1], values[random_below(i)]);
    }
};

thread_local std::unique_ptr<Machine> owner;
thread_local Machine *machine;

/* SHARED variables are thread-local, and so lie beside `machine`. */
int find_static_shared(dl_phdr_info *module, size_t, void *) {
    for (int i = 0; i < module->dlpi_phnum; i++) {
        Range locals = {module->dlpi_tls_data, module->dlpi_phdr[i].p_memsz};
        if (module->dlpi_phdr[i].p_type == PT_TLS && locals.has(&machine))
            machine->static_shared = locals;
    }
    return 0;
}

void arrived([[maybe_unused]] void *fake_stack) {
#ifdef __SANITIZE_ADDRESS__
    const void *stack;
    size_t bytes;
    __sanitizer_finish_switch_fiber(fake_stack, &stack, &bytes);
    if (!machine->scheduler.stack) {
        machine->scheduler.stack = stack;
        machine->scheduler.stack_bytes = bytes;
    }
#endif
}

void change(Fibre &from, Fibre &to) {
    void *fake_stack = nullptr;
#ifdef __SANITIZE_ADDRESS__
    __sanitizer_start_switch_fiber(&fake_stack, to.stack, to.stack_bytes);
#endif
    switch_stack(&from.saved, to.saved);
    arrived(fake_stack);
}

Fibre &next_lane() {
    Machine &m = *machine;
    m.thread = m.thread / WARP * WARP + (m.first + m.stride * m.lanes_run++) % WARP;
    return m.fibres[m.thread];
}

void wait_at(State state, int purpose) {
    Fibre &self = machine->fibres[machine->thread];
    self.state = state;
    self.purpose = purpose;
    change(self, machine->lanes_run < WARP ? next_lane() : machine->scheduler);
}

/* A fibre serves one block after another. */
void fibre_main() {
    arrived(nullptr);
    for (;;) {
        (*machine->kernel)(machine->block);
        wait_at(FINISHED, 0);
    }
}

void create_fibre(int thread) {
    char *stack = machine->stacks + thread * STACK_BYTES;
#ifdef __SANITIZE_ADDRESS__
    ASAN_UNPOISON_MEMORY_REGION(stack, STACK_BYTES);
#endif
    void **entry = (void **)(stack + STACK_BYTES) - 2;
    *entry = (void *)fibre_main;
    machine->fibres[thread] = {entry - SAVED_REGISTERS, stack, STACK_BYTES, FINISHED, 0};
}

State run_warp(int warp) {
    Machine &m = *machine;
    const Fibre *lanes = &m.fibres[warp * WARP];
    do {
        m.thread = warp * WARP;
        m.first = (int)m.random_below(WARP);
        m.stride = (int)m.random_below(WARP) | 1;
        m.lanes_run = 0;
        change(m.scheduler, next_lane());
        for (int lane = 1; lane < WARP; lane++)
            if (lanes[lane].state != lanes->state || lanes[lane].purpose != lanes->purpose)
                fail("the lanes of a warp wait at different places");
        m.warps[warp].turn ^= 1;
        if (lanes->state == AT_WARP_BARRIER)
            pass_warp_barrier(warp);
    } while (lanes->state < AT_BLOCK_BARRIER);
    return lanes->state;
}

void run_block(std::vector<int> &warps) {
    begin_block();
    for (size_t finished = 0; !finished; pass_block_barrier()) {
        machine->shuffle_all(warps);
        for (int warp : warps)
            finished += run_warp(warp) == FINISHED;
        if (finished && finished < warps.size())
            fail("some warps wait at a barrier that others never reach");
    }
}

} // namespace

void fail(const char *what) {
    (void)fprintf(stderr, "block %lld, thread %d: %s\n", (long long)machine->block, machine->thread,
                  what);
    abort();
}

Space space_of(const void *address) {
    const Machine &m = *machine;
    if (Range{m.stacks, MOST_THREADS * STACK_BYTES}.has(address) ||
        Range{&m, sizeof m}.has(address))
        return PRIVATE_SPACE;
    return m.static_shared.has(address) || Range{m.shared.data(), m.shared.size()}.has(address)
               ? SHARED_SPACE
               : GLOBAL_SPACE;
}

int thread_index() { return machine->thread; }
int block_size() { return machine->threads; }
char *dynamic_shared() { return machine->shared.data(); }
void sync_block() { wait_at(AT_BLOCK_BARRIER, 0); }
void sync_warp() { wait_at(AT_WARP_BARRIER, 0); }

const LaneValue *meet_warp(int purpose, const void *value, size_t bytes) {
    Warp &warp = machine->warps[machine->thread / WARP];
    LaneValue *values = warp.values[warp.turn];
    for (size_t i = 0; i < bytes; i++)
        values[machine->thread % WARP][i] = ((const char *)value)[i];
    wait_at(AT_SHUFFLE, purpose * (int)(LANE_BYTES + 1) + (int)bytes);
    return values;
}

void run_grid(const std::function<void(int64_t)> &kernel, int64_t blocks, int threads,
              size_t shared_bytes) {
    if (!owner) {
        owner = std::make_unique<Machine>();
        machine = owner.get();
        dl_iterate_phdr(find_static_shared, nullptr);
    }
    for (int thread = 0; thread < threads; thread++)
        if (!machine->fibres[thread].stack)
            create_fibre(thread);
    std::vector<int64_t> order(blocks);
    std::vector<int> warps(threads / WARP);
    std::iota(order.begin(), order.end(), 0);
    std::iota(warps.begin(), warps.end(), 0);
    machine->shuffle_all(order);
    machine->kernel = &kernel;
    machine->threads = threads;
    machine->shared = std::vector<char>(shared_bytes);
    begin_launch();
    for (int64_t block : order) {
        machine->block = block;
        std::fill(machine->shared.begin(), machine->shared.end(), (char)0xfe);
        run_block(warps);
    }
    end_launch();
}
