/* No intrinsics: the compiler maps these vectors onto whatever the target has. See simd.h. */
#pragma once

#include <math.h>

#define FUSED 0
#define HAS_SCALEF 0
#define HAS_STREAM 0
#define HAS_F16 0

#if REAL_BITS == 32
#define FROM_LANES(a, b, c, d) ((vreal){a, b, c, d})
#else
#define FROM_LANES(a, b, c, d) ((vreal){a, b})
#endif

INLINE vreal v_fma(vreal a, vreal b, vreal c) { return a * b + c; }

INLINE vreal v_fma_exact(vreal a, vreal b, vreal c) {
    UNROLL
    for (int i = 0; i < LANES; i++)
        c[i] = (real)(REAL_BITS == 32 ? (double)a[i] * b[i] + c[i] : fma(a[i], b[i], c[i]));
    return c;
}

INLINE vreal v_select(vint mask, vreal a, vreal b) {
    return (vreal)((mask & (vint)a) | (~mask & (vint)b));
}

INLINE vreal v_min(vreal a, vreal b) { return v_select(a < b, a, b); }
INLINE vreal v_max(vreal a, vreal b) { return v_select(a > b, a, b); }

#if REAL_BITS == 32
INLINE vint vi_min(vint a, vint b) { return (vint)v_select(a < b, (vreal)a, (vreal)b); }
INLINE vint vi_max(vint a, vint b) { return (vint)v_select(a > b, (vreal)a, (vreal)b); }
#endif

INLINE unsigned v_bits(vint mask) {
    unsigned bits = 0;
    UNROLL
    for (int i = 0; i < LANES; i++)
        bits |= (unsigned)mask[i] & 1U << i;
    return bits;
}

INLINE vreal v_zip_low(vreal a, vreal b) { return FROM_LANES(a[0], b[0], a[1], b[1]); }
INLINE vreal v_zip_high(vreal a, vreal b) {
    return FROM_LANES(a[LANES / 2], b[LANES / 2], a[3], b[3]);
}

INLINE vreal v_shift_up(vreal below, vreal v) {
    return FROM_LANES(below[LANES - 1], v[0], v[1], v[2]);
}

INLINE vreal v_shift_down(vreal v, vreal above) {
    return FROM_LANES(v[1], LANES == 2 ? above[0] : v[LANES / 2], v[3], above[0]);
}

INLINE vreal v_swap(vreal v, int distance) {
    return FROM_LANES(v[0 ^ distance], v[1 ^ distance], v[2 ^ distance], v[3 ^ distance]);
}

INLINE void v_load_blocks(vreal to[1], const real *const *rows, int64_t offset) {
    to[0] = v_load(rows[0] + offset);
}

#undef FROM_LANES
