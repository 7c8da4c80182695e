/* The natural logarithm. */
#pragma once

#include <math.h>

#include "kernels/scaled.h"

/* For a positive x, well within the normal range. With x = m 2^n and m within a factor sqrt 2 of 1,
 * that is n ln 2 + 2 atanh s, where s = (m - 1) / (m + 1) and s^2 < 0.03. */
INLINE vreal log_normal(vreal x) {
    vreal n = CONVERT(scaled_from_real(x * (real)M_SQRT2).power, vreal),
          m = x * power_of_two(ROUNDER - n);
    vreal s = (m - 1) / (m + 1), series = s * s;
    static const real terms[] = {2. / 19, 2. / 17, 2. / 15, 2. / 13, 2. / 11,
                                 2. / 9,  2. / 7,  2. / 5,  2. / 3,  2};
    const int degree = REAL_BITS == 32 ? 4 : 9;
    polynomial(terms + 9 - degree, degree, 1, &series);
    return v_fma(s, series, n * (real)LN2);
}

/* For any finite x >= 0. */
INLINE vreal log_any(vreal x) {
    vint small = x<(real)0x1p-100, large = x>(real) 0x1p100;
    vreal scale =
        v_select(small, v_splat((real)0x1p64), v_select(large, v_splat((real)0x1p-64), v_splat(1)));
    vreal back =
        v_keep(large, v_splat((real)(64 * LN2))) - v_keep(small, v_splat((real)(64 * LN2)));
    return v_select(x > 0, log_normal(x * scale) + back, v_splat(-INFINITY));
}
