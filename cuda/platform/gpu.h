/* The primitives of platform.h, on a GPU. */
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#define DEVICE __device__ __forceinline__
#define ANYWHERE __host__ __device__ __forceinline__
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")
#define SHARED __shared__

constexpr unsigned ALL_LANES = 0xffffffff;

DEVICE int thread_index() { return (int)threadIdx.x; }
DEVICE int block_size() { return (int)blockDim.x; }
DEVICE void sync_block() { __syncthreads(); }
DEVICE void sync_warp() { __syncwarp(); }
DEVICE uint32_t vote(bool condition) { return __ballot_sync(ALL_LANES, condition); }

DEVICE char *dynamic_shared() {
    extern __shared__ __align__(16) char dynamic_memory[];
    return dynamic_memory;
}

template <class T, class Move> DEVICE T word_by_word(T value, Move move) {
    static_assert(sizeof(T) % 4 == 0);
    uint32_t words[sizeof(T) / 4];
    memcpy(words, &value, sizeof value);
    UNROLL
    for (uint32_t &word : words)
        word = move(word);
    memcpy(&value, words, sizeof value);
    return value;
}

/* Copying its bytes would put it in local memory. */
template <class Move> DEVICE __uint128_t word_by_word(__uint128_t value, Move move) {
    return (__uint128_t)word_by_word((uint64_t)(value >> 64), move) << 64 |
           word_by_word((uint64_t)value, move);
}

template <class T> DEVICE T shuffle(T value, int lane) {
    return word_by_word(value, [=](uint32_t word) { return __shfl_sync(ALL_LANES, word, lane); });
}

template <class T> DEVICE T shuffle_up(T value, int n) {
    return word_by_word(value, [=](uint32_t word) { return __shfl_up_sync(ALL_LANES, word, n); });
}

template <class T> DEVICE T shuffle_xor(T value, int mask) {
    return word_by_word(value,
                        [=](uint32_t word) { return __shfl_xor_sync(ALL_LANES, word, mask); });
}

DEVICE int32_t atomic_add(int32_t *to, int32_t value) { return atomicAdd(to, value); }
DEVICE uint64_t atomic_add(uint64_t *to, uint64_t value) {
    return atomicAdd((unsigned long long *)to, (unsigned long long)value);
}
DEVICE uint32_t atomic_or(uint32_t *to, uint32_t value) { return atomicOr(to, value); }

DEVICE int leading_zeros(uint32_t x) { return __clz((int)x); }

DEVICE float from_float16(uint16_t bits) { return __half2float(__ushort_as_half(bits)); }
DEVICE uint16_t to_float16(float x) { return __half_as_ushort(__float2half_rn(x)); }
DEVICE uint16_t to_bfloat16(float x) { return __bfloat16_as_ushort(__float2bfloat16_rn(x)); }

/* Keeps the queue's first failure. */
void record(ctck_queue_on_gpu *queue, cudaError_t error);

/* A T4 has neither the registers nor the shared memory for our largest blocks. */
#if __CUDA_ARCH__ == 750
#define MOST_BLOCK_THREADS 512
#else
#define MOST_BLOCK_THREADS 1024
#endif

template <class Kernel>
__global__ void __launch_bounds__(Kernel::MOST_THREADS < MOST_BLOCK_THREADS ? Kernel::MOST_THREADS
                                                                            : MOST_BLOCK_THREADS,
                                  1)
    run(const __grid_constant__ Kernel kernel, int64_t first_block) {
    kernel(first_block + blockIdx.x);
}

template <class Kernel> int most_threads(ctck_queue_on_gpu *queue) {
    cudaFuncAttributes attributes = {};
    record(queue, cudaFuncGetAttributes(&attributes, (const void *)run<Kernel>));
    return queue->error ? WARP : attributes.maxThreadsPerBlock;
}

template <class Kernel>
void launch(ctck_queue_on_gpu *queue, const Kernel &kernel, int64_t blocks, int threads,
            size_t shared_bytes = 0) {
    constexpr int64_t MOST_BLOCKS = 1 << 30;
    const void *function = (const void *)run<Kernel>;
    /* Past 48 KiB in all, a kernel must ask. It asks for all, as other threads launch it too. */
    if (shared_bytes && !queue->error) {
        cudaFuncAttributes attributes = {};
        record(queue, cudaFuncGetAttributes(&attributes, function));
        if (!queue->error && shared_bytes > (size_t)attributes.maxDynamicSharedSizeBytes)
            record(queue,
                   cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                        queue->shared_bytes - (int)attributes.sharedSizeBytes));
    }
    for (int64_t first = 0; first < blocks && !queue->error; first += MOST_BLOCKS) {
        void *arguments[] = {(void *)&kernel, &first};
        auto count = (unsigned)(blocks - first < MOST_BLOCKS ? blocks - first : MOST_BLOCKS);
        record(queue, cudaLaunchKernel(function, dim3(count), dim3(threads), arguments,
                                       shared_bytes, (cudaStream_t)queue->stream));
    }
}
