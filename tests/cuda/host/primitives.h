/* The primitives of cuda/platform/platform.h on the host, with a fibre for each thread. */
#pragma once

#include <functional>

#define DEVICE inline
#define ANYWHERE inline
#define UNROLL
#define NO_UNROLL
/* A thread of the host runs one block at a time. */
#define SHARED static thread_local

int thread_index();
int block_size();
char *dynamic_shared();
void sync_block();
void sync_warp();

constexpr size_t LANE_BYTES = 64;
typedef char LaneValue[LANE_BYTES];

/* Waits for the whole warp, and returns each lane's value. All must pass the same `purpose`. */
const LaneValue *meet_warp(int purpose, const void *value, size_t bytes);

template <class T> T value_of_lane(int purpose, T value, int lane) {
    static_assert(sizeof(T) % 4 == 0 && sizeof(T) <= LANE_BYTES);
    memcpy(&value, meet_warp(purpose, &value, sizeof value)[lane & (WARP - 1)], sizeof value);
    return value;
}

template <class T> T shuffle(T value, int lane) { return value_of_lane(0, value, lane); }

template <class T> T shuffle_up(T value, int n) {
    int lane = thread_index() % WARP;
    return value_of_lane(1, value, lane >= n ? lane - n : lane);
}

template <class T> T shuffle_xor(T value, int mask) {
    return value_of_lane(2, value, thread_index() ^ mask);
}

inline uint32_t vote(bool condition) {
    const LaneValue *votes = meet_warp(3, &condition, 1);
    uint32_t mask = 0;
    for (int lane = 0; lane < WARP; lane++)
        mask |= (uint32_t)votes[lane][0] << lane;
    return mask;
}

template <class T> T atomic_add(T *to, std::common_type_t<T> value) {
    return __atomic_fetch_add(to, value, __ATOMIC_RELAXED);
}

inline uint32_t atomic_or(uint32_t *to, uint32_t value) {
    return __atomic_fetch_or(to, value, __ATOMIC_RELAXED);
}

inline int leading_zeros(uint32_t x) { return x ? __builtin_clz(x) : 32; }

float from_float16(uint16_t bits);
uint16_t to_float16(float x);
uint16_t to_bfloat16(float x);

void run_grid(const std::function<void(int64_t)> &kernel, int64_t blocks, int threads,
              size_t shared_bytes);
void enqueue(void *stream, std::function<void()> work);

template <class Kernel> int most_threads(const ctck_queue_on_gpu *queue) {
    int of_chip = queue->shared_bytes < 99 << 10 ? 512 : 1024;
    return Kernel::MOST_THREADS < of_chip ? Kernel::MOST_THREADS : of_chip;
}

/* By ptxas, no kernel with dynamic shared memory has more static than this. */
constexpr size_t STATIC_SHARED_BYTES = 2 << 10;

template <class Kernel>
void launch(ctck_queue_on_gpu *queue, const Kernel &kernel, int64_t blocks, int threads,
            size_t shared_bytes = 0) {
    static_assert(sizeof kernel + sizeof blocks <= 32764 && Kernel::MOST_THREADS <= 1024);
    if (queue->error || blocks <= 0)
        return;
    if (threads < WARP || threads % WARP || threads > most_threads<Kernel>(queue) ||
        shared_bytes + STATIC_SHARED_BYTES > (size_t)queue->shared_bytes)
        queue->error = "invalid configuration argument";
    else
        enqueue(queue->stream, [=] { run_grid(kernel, blocks, threads, shared_bytes); });
}
