/* The primitives that kernels are written against. They exist for the GPU, in gpu.h, and for the
 * host, in the tests. Only this folder names anything of CUDA's.
 *
 * A kernel is a struct of its arguments, with
 *
 *   static constexpr int MOST_THREADS = ...;
 *   DEVICE void operator()(int64_t block) const;
 *
 * and `launch(queue, kernel, blocks, threads, shared_bytes = 0)` puts it on a stream. `threads` is
 * a multiple of WARP, and one past 512 must be within `most_threads<Kernel>(queue)`. Blocks run in
 * any order, and never wait for one another.
 *
 *   DEVICE, ANYWHERE          mark inline functions of the device, and of both sides
 *   UNROLL, NO_UNROLL         go before a loop
 *   SHARED type name[n]       a block's memory, uninitialised; dynamic_shared() has `shared_bytes`
 *   thread_index(), block_size()
 *   sync_block(), sync_warp() barriers that order memory too
 *   shuffle(value, lane)      that lane's value, of any plain type of whole 32-bit words
 *   shuffle_up(value, n), shuffle_xor(value, mask), vote(condition)
 *   atomic_add, atomic_or     the first on int32_t and uint64_t, the second on uint32_t
 *   leading_zeros(x)          of a uint32_t
 *   from_float16(bits), to_float16(x), to_bfloat16(x)      round to nearest even
 *
 * All threads of a block reach each sync_block, and all lanes of a warp each warp primitive.
 */
#pragma once

#include <math.h>
#include <stdint.h>
#include <string.h>

#include "device/backend.h"

constexpr int WARP = 32;

#ifdef __CUDACC__
#include "platform/gpu.h"
#else
#include "host/primitives.h"
#endif

DEVICE int lane_index() { return thread_index() % WARP; }
DEVICE int warp_index() { return thread_index() / WARP; }

template <class To, class From> ANYWHERE To bits_as(From from) {
    static_assert(sizeof(To) == sizeof(From));
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

template <class T> ANYWHERE bool is_nan(T x) {
    return x != x; /* NOLINT(misc-redundant-expression) */
}
template <class T> ANYWHERE T lesser(T a, T b) { return b < a ? b : a; }
template <class T> ANYWHERE T greater(T a, T b) { return a < b ? b : a; }

/* How many parts of `size` cover `count`. */
template <class T> ANYWHERE T parts_of(T count, T size) { return (count + size - 1) / size; }
