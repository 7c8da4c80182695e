/* e^x = e^r * 2^n, with n = round(x / ln 2) and r = x - n ln 2. */
#pragma once

#include "kernels/variant.h"

#define LOG2_E 1.4426950408889634
#define LN2 0.6931471805599453

/* Adding this rounds to an integer, and leaves it in the low bits, with the exponent's bias. */
#define ROUNDER ((real)(3 * (INT64_C(1) << (MANTISSA_BITS - 1)) + EXPONENT_BIAS))

/* 2^n from n + ROUNDER. It is 0 at n = -EXPONENT_BIAS, and infinite at n = EXPONENT_BIAS + 1. */
INLINE vreal power_of_two(vreal rounded) { return (vreal)((vuint)rounded << MANTISSA_BITS); }

/* Some functions take a few vectors in step. One alone is a chain of dependent operations, and a
 * processor does not look far enough ahead to overlap enough of them. */
#define IN_STEP 4
#define EACH(i, count)                                                                             \
    UNROLL                                                                                         \
    for (int i = 0; i < (count); i++)

/* Replaces r with terms[0] r^degree + ... + terms[degree]. */
INLINE void polynomial(const real *terms, int degree, int count, vreal *r) {
    vreal sum[IN_STEP];
#if REAL_BITS == 64
    /* These are long, so the even and the odd terms make two chains of half the length. */
    EACH(i, count) {
        vreal square = r[i] * r[i], chains[2] = {v_splat(terms[0]), v_splat(terms[1])};
        EACH(term, degree - 1)
        chains[term % 2] = v_fma(chains[term % 2], square, v_splat(terms[term + 2]));
        sum[i] = v_fma(chains[(degree + 1) % 2], r[i], chains[degree % 2]);
    }
#else
    EACH(i, count) sum[i] = v_splat(terms[0]);
    EACH(term, degree) {
        EACH(i, count) sum[i] = v_in_order(v_fma(sum[i], r[i], v_splat(terms[term + 1])));
    }
#endif
    EACH(i, count) r[i] = sum[i];
}

/* Replaces r with e^r for |r| <= 0.37, exactly 1 at 0. Float32 has a minimax fit with a relative
 * error of 6e-9, and float64 the Taylor series. */
INLINE void exp_reduced(int count, vreal *r) {
#if REAL_BITS == 32
    static const real terms[] = {
        0x1.69dfe8p-10f, 0x1.12632ap-7f, 0x1.555a04p-5f, 0x1.555458p-3f, 0x1.fffffap-2f, 1, 1};
#else
    static const real terms[] = {
        1. / 479001600, 1. / 39916800, 1. / 3628800, 1. / 362880, 1. / 40320, 1. / 5040, 1. / 720,
        1. / 120,       1. / 24,       1. / 6,       1. / 2,      1,          1};
#endif
    polynomial(terms, sizeof terms / sizeof *terms - 1, count, r);
}

/* Replaces x with e^x, for x below the overflow. It is 0 below the normal range, and NaN for NaN.
 */
INLINE void exp_in_range(int count, vreal *x) {
    vreal rounded[IN_STEP];
    EACH(i, count) x[i] = v_in_order(v_max(v_splat((real)(-EXPONENT_BIAS * LN2)), x[i]));
    EACH(i, count) rounded[i] = v_in_order(v_fma(x[i], v_splat((real)LOG2_E), v_splat(ROUNDER)));
#if FUSED && REAL_BITS == 32
    /* Rounding ln 2 costs 2e-9 for each n, and a term with a large n is small. */
    EACH(i, count) x[i] = v_in_order(v_fma(rounded[i] - ROUNDER, v_splat((real)-LN2), x[i]));
#else
    /* The first part is short, so that its product with n is exact. */
    EACH(i, count) x[i] = v_fma(rounded[i] - ROUNDER, v_splat(-0x1.62e4p-1f), x[i]);
    EACH(i, count) x[i] = v_fma(rounded[i] - ROUNDER, v_splat((real)-1.4286068203094172e-6), x[i]);
#endif
#if REAL_BITS == 32
    /* One term fewer than exp_reduced: a relative error of 1e-7, which does not build up here. */
    static const real terms[] = {0x1.0fa826p-7f, 0x1.573a66p-5f, 0x1.555a6cp-3f,
                                 0x1.fffdc6p-2f, 0x1.fffff6p-1f, 1};
    polynomial(terms, 5, count, x);
#else
    exp_reduced(count, x);
#endif
#if HAS_SCALEF
    EACH(i, count) x[i] = v_scalef(x[i], rounded[i] - ROUNDER);
#else
    EACH(i, count) x[i] *= power_of_two(rounded[i]);
#endif
}

/* e^x for any x. Squaring e^(x/2) overflows where it should. */
INLINE vreal exp_any(vreal x) {
    x = v_min(v_splat((real)(EXPONENT_BIAS * LN2)), x * (real)0.5);
    exp_in_range(1, &x);
    return x * x;
}
