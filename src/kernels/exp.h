/* e^x = e^r * 2^n, with n = round(x / ln 2) and r = x - n ln 2. */
#pragma once

#include "kernels/variant.h"

#define LOG2_E 1.4426950408889634
#define LN2 0.6931471805599453

/* Adding this rounds to an integer, and leaves it in the low bits, with the exponent's bias. */
#define ROUNDER ((real)(3 * (INT64_C(1) << (MANTISSA_BITS - 1)) + EXPONENT_BIAS))

/* 2^n from n + ROUNDER. It is 0 at n = -EXPONENT_BIAS, and infinite at n = EXPONENT_BIAS + 1. */
INLINE vreal power_of_two(vreal rounded) { return (vreal)((vuint)rounded << MANTISSA_BITS); }

/* e^r for |r| <= 0.37, exactly 1 at 0. Float32 has a minimax fit with a relative error of 6e-9,
 * and float64 the Taylor series. */
INLINE vreal exp_reduced(vreal r) {
#if REAL_BITS == 32
    static const real terms[] = {
        0x1.69dfe8p-10f, 0x1.12632ap-7f, 0x1.555a04p-5f, 0x1.555458p-3f, 0x1.fffffap-2f, 1, 1};
#else
    static const real terms[] = {
        1. / 479001600, 1. / 39916800, 1. / 3628800, 1. / 362880, 1. / 40320, 1. / 5040, 1. / 720,
        1. / 120,       1. / 24,       1. / 6,       1. / 2,      1,          1};
#endif
    vreal sum = v_splat(terms[0]);
    UNROLL
    for (size_t i = 1; i < sizeof terms / sizeof *terms; i++)
        sum = v_fma(sum, r, v_splat(terms[i]));
    return sum;
}

/* e^x for x <= 0. It is 0 below the normal range, and NaN for NaN. */
INLINE vreal exp_nonpositive(vreal x) {
    x = v_max(v_splat((real)(-EXPONENT_BIAS * LN2)), x);
    vreal rounded = v_fma(x, v_splat((real)LOG2_E), v_splat(ROUNDER)), n = rounded - ROUNDER;
#if FUSED && REAL_BITS == 32
    /* Rounding ln 2 costs 2e-9 for each n, and a term with a large n is small. */
    vreal r = v_fma(n, v_splat((real)-LN2), x);
#else
    /* The first part is short, so that its product with n is exact. */
    vreal r = v_fma(n, v_splat(-0x1.62e4p-1f), x);
    r = v_fma(n, v_splat((real)-1.4286068203094172e-6), r);
#endif
    return exp_reduced(r) * power_of_two(rounded);
}

/* e^x for any x. Squaring e^(x/2) overflows where it should. */
INLINE vreal exp_any(vreal x) {
    vreal root = exp_nonpositive(v_min(v_splat((real)(EXPONENT_BIAS * LN2)), x * (real)0.5));
    return root * root;
}
