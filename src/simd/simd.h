/* Vectors, for a kernel that is compiled once per instruction set and precision.
 *
 * The build defines ISA (portable, avx2, avx512 or neon) and REAL_BITS (32 or 64). Arithmetic,
 * shifts and comparisons are the operators of GNU C vectors; a comparison gives a mask, whose lanes
 * are 0 or -1. Each instruction set's header adds the same few names:
 *
 *   v_fma(a, b, c)              a * b + c, rounded once if FUSED
 *   v_fma_exact(a, b, c)        the same, and the product is never rounded
 *   v_min(a, b), v_max(a, b)    NaN where b is NaN; either where a is
 *   vi_min(a, b), vi_max(a, b)  of integers, for REAL_BITS 32
 *   v_select(mask, a, b)        a where the mask is set, else b
 *   v_bits(mask)                bit i is set where lane i is
 *   v_shift_up(below, v)        v moved up a lane, with the top lane of `below` coming in
 *   v_shift_down(v, above)      v moved down a lane, with the first lane of `above` coming in
 *   v_swap(v, distance)         lane i takes lane i ^ distance, for a power of two
 *   v_zip_low(a, b), v_zip_high(a, b)   interleave a half of each, within each block of 16 bytes
 *   v_load_blocks(to, rows, offset)     block k of to[j] is block j of rows[k * BLOCK] + offset
 *   v_scalef(v, power)          v * 2^power, if HAS_SCALEF
 *   v_stream(to, v)             an aligned store that goes past the caches, if HAS_STREAM
 *   v_end_streams()             orders those before later stores
 *   v_load_bytes(from, n), v_store_bytes(to, v, n)   only the first n bytes, an even number that is
 *                               less than a vector's, if HAS_PARTIAL. A load zeroes the rest
 *   v_load_f16, v_store_f16, v_load_bf16, v_store_high_halves   if HAS_F16; else convert.h has them
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/inline.h"

#define UNROLL _Pragma("GCC unroll 16")

#define PASTE_(a, b) a##b
#define PASTE(a, b) PASTE_(a, b)
#define QUOTE_(text) #text
#define QUOTE(text) QUOTE_(text)

#define VECTOR_BYTES_portable 16
#define VECTOR_BYTES_neon 16
#define VECTOR_BYTES_avx2 32
#define VECTOR_BYTES_avx512 64
#define VECTOR_BYTES PASTE(VECTOR_BYTES_, ISA)
#define LANES (VECTOR_BYTES * 8 / REAL_BITS)
#define BLOCK (128 / REAL_BITS)

#if REAL_BITS == 32
typedef float real;
typedef int32_t lane_int;
typedef uint32_t lane_uint;
#define MANTISSA_BITS 23
#define EXPONENT_BIAS 127
#else
typedef double real;
typedef int64_t lane_int;
typedef uint64_t lane_uint;
#define MANTISSA_BITS 52
#define EXPONENT_BIAS 1023
#endif

/* LANES of any type. */
#define VECTOR_OF(type) type __attribute__((vector_size(LANES * sizeof(type))))
typedef VECTOR_OF(real) vreal;
typedef VECTOR_OF(lane_int) vint;
typedef VECTOR_OF(lane_uint) vuint;

INLINE vreal v_splat(real x) { return x - (vreal){0}; }
INLINE vint vi_splat(lane_int x) { return x + (vint){0}; }

/* At any alignment. */
INLINE vreal v_load(const void *from) {
    vreal v;
    memcpy(&v, from, sizeof v);
    return v;
}

INLINE void v_store(void *to, vreal v) { memcpy(to, &v, sizeof v); }

/* clang-format off */
#include QUOTE(ISA.h)
/* clang-format on */

#if !HAS_STREAM
INLINE void v_stream(real *to, vreal v) { v_store(to, v); }
INLINE void v_end_streams(void) {}
#endif

/* Keeps the compiler from reordering the operations that give these results. */
INLINE vreal v_in_order(vreal v) {
#if defined(__x86_64__) && !defined(EMULATE_AVX512)
    __asm__ volatile("" : "+v"(v));
#endif
    return v;
}

#if REAL_BITS == 64
INLINE vint vi_max(vint a, vint b) { return (vint)v_select(a > b, (vreal)a, (vreal)b); }
INLINE vint vi_min(vint a, vint b) { return (vint)v_select(a < b, (vreal)a, (vreal)b); }
#endif

INLINE bool v_any(vint mask) { return v_bits(mask) != 0; }

/* 0, 1, 2... */
INLINE vint vi_lanes(void) {
    vint v = {0};
    UNROLL
    for (int i = 0; i < LANES; i++)
        v[i] = i;
    return v;
}

/* v where the mask is set, else 0. */
INLINE vreal v_keep(vint mask, vreal v) { return (vreal)(mask & (vint)v); }

/* Across the lanes, into every lane. */
INLINE vreal v_reduce_sum(vreal v) {
    UNROLL
    for (int distance = LANES / 2; distance; distance /= 2)
        v += v_swap(v, distance);
    return v;
}

INLINE vreal v_reduce_max(vreal v) {
    UNROLL
    for (int distance = LANES / 2; distance; distance /= 2)
        v = v_max(v, v_swap(v, distance));
    return v;
}

/* columns[j][i] = rows[i][offset + j] */
INLINE void v_transpose(vreal columns[LANES], const real *const rows[LANES], int64_t offset) {
    vreal blocks[BLOCK][LANES / BLOCK];
    UNROLL
    for (int i = 0; i < BLOCK; i++)
        v_load_blocks(blocks[i], rows + i, offset);
    UNROLL
    for (int j = 0; j < LANES; j += BLOCK) {
        vreal a = blocks[0][j / BLOCK], b = blocks[1][j / BLOCK];
#if BLOCK == 4
        vreal c = blocks[2][j / BLOCK], d = blocks[3][j / BLOCK];
        vreal ac = v_zip_high(a, c), bd = v_zip_high(b, d);
        columns[j + 2] = v_zip_low(ac, bd);
        columns[j + 3] = v_zip_high(ac, bd);
        a = v_zip_low(a, c);
        b = v_zip_low(b, d);
#endif
        columns[j] = v_zip_low(a, b);
        columns[j + 1] = v_zip_high(a, b);
    }
}

/* The same, of vectors that lie `stride` vectors apart. */
INLINE void v_transpose_strided(vreal columns[LANES], const vreal *first, int64_t stride) {
    const real *rows[LANES];
    UNROLL
    for (int i = 0; i < LANES; i++)
        rows[i] = (const real *)(first + i * stride);
    v_transpose(columns, rows, 0);
}
