/* Finds two threads that touch a byte with no barrier between them, whatever order they ran in.
 *
 * The kernels are compiled with -fsanitize=thread, which makes them report each access to the
 * functions at the end of this file. As on a GPU, a shuffle orders no memory, and nothing orders
 * two blocks of a launch.
 */
#include "races.h"

#include <array>
#include <unordered_map>
#include <utility>

#include "platform/platform.h"

namespace {

enum Kind { READ, WRITE, ATOMIC, KINDS };

/* An access, or several of a kind that nothing orders. Time counts barriers, and 0 is never. */
struct Access {
    static constexpr int SEVERAL = -1;
    uint32_t time;
    int16_t warp, lane;
};

struct History {
    static constexpr size_t PAGE = 256;
    using Byte = std::array<Access, KINDS>;

    std::unordered_map<uintptr_t, std::array<Byte, PAGE>> pages;
    uint32_t now = 0, block_start = 0, block_barrier = 0, warp_barriers[WARP] = {};

    Byte &of(uintptr_t address) { return pages[address / PAGE][address % PAGE]; }

    /* Each block has shared memory of its own, though here they all use the same. */
    bool is_over(Access earlier, Access own, Space space) const {
        if (earlier.time < block_start)
            return !earlier.time || space == SHARED_SPACE;
        return earlier.time < block_barrier ||
               (earlier.warp == own.warp &&
                (earlier.lane == own.lane || earlier.time < warp_barriers[own.warp]));
    }

    void add(Byte &byte, Kind kind, Access own, Space space) const {
        for (int other = 0; other < KINDS; other++)
            if ((other != kind || kind == WRITE) && !is_over(byte[other], own, space))
                fail(byte[other].time < block_start ? "a race with another block"
                                                    : "a race within the block");
        Access &last = byte[kind];
        if (is_over(last, own, space))
            last = own;
        else if (last.time >= block_start)
            last = {now, last.warp == own.warp ? own.warp : (int16_t)Access::SEVERAL,
                    Access::SEVERAL};
    }
};

thread_local History *history;

void touch(const void *address, size_t bytes, Kind kind) {
    Space space = history ? space_of(address) : PRIVATE_SPACE;
    if (space == PRIVATE_SPACE || !bytes)
        return;
    History &h = *history;
    Access own = {h.now, (int16_t)warp_index(), (int16_t)lane_index()};
    auto at = (uintptr_t)address;
    History::Byte *byte = &h.of(at);
    /* Later bytes may be a struct's padding. */
    if (space == SHARED_SPACE && kind != WRITE && (*byte)[WRITE].time < h.block_start)
        fail("it reads shared memory that the block has not written");
    for (; bytes--; byte = ++at % History::PAGE ? byte + 1 : &h.of(at))
        h.add(*byte, kind, own, space);
}

} // namespace

void begin_launch() { history = new History; }
void end_launch() { delete std::exchange(history, nullptr); }
void begin_block() { history->block_start = ++history->now; }
void pass_block_barrier() { history->block_barrier = ++history->now; }
void pass_warp_barrier(int warp) { history->warp_barriers[warp] = ++history->now; }

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
#define ACCESSES_OF(bytes)                                                                         \
    void __tsan_read##bytes(void *address) { touch(address, bytes, READ); }                        \
    void __tsan_write##bytes(void *address) { touch(address, bytes, WRITE); }

#define ATOMIC_OF(bits, operation)                                                                 \
    uint##bits##_t __tsan_atomic##bits##_##operation(volatile void *to, uint##bits##_t value,      \
                                                     int order) {                                  \
        touch((void *)to, sizeof value, ATOMIC);                                                   \
        return __atomic_##operation((uint##bits##_t *)to, value, order);                           \
    }

extern "C" {
ACCESSES_OF(1)
ACCESSES_OF(2)
ACCESSES_OF(4)
ACCESSES_OF(8)
ACCESSES_OF(16)
ATOMIC_OF(32, fetch_add)
ATOMIC_OF(64, fetch_add)
ATOMIC_OF(32, fetch_or)
void __tsan_read_range(void *address, long bytes) { touch(address, bytes, READ); }
void __tsan_write_range(void *address, long bytes) { touch(address, bytes, WRITE); }
void __tsan_init() {}
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
