/* Numbers that carry their own exponent, mantissa * 2^power, so that a product of any length
 * neither underflows nor needs a logarithm.
 *
 * A mantissa is never zero: zero is a hugely negative power. Mantissas are normalised once a group,
 * and between times stay within 2^-8 and 2^25 (2^-16 and 2^49 for a group of 16). Scaling by a
 * power of two is exact, so when that happens changes no value.
 */
#pragma once

#include "kernels/exp.h"

#define INTEGER_POWERS (REAL_BITS == 32 && !HAS_SCALEF)

#if INTEGER_POWERS
typedef lane_int power;
typedef vint vpower;
#else
typedef real power;
typedef vreal vpower;
#endif

/* The powers of a state, and of an emission, that stand for zero. In int32, a group of the second
 * and two of the first still fit. */
#if REAL_BITS == 32
#define ZERO_POWER ((power) - 0x1p28)
#define ZERO_EMISSION (-4.04e6f)
#else
#define ZERO_POWER (-1e300)
#define ZERO_EMISSION ZERO_POWER
#endif

typedef struct {
    vreal mantissa;
    vpower power;
} scaled;

/* One column of a table of emissions. */
typedef struct {
    vreal mantissas[GROUP_VECTORS];
    vpower powers[GROUP_VECTORS];
} emission_column;

/* Of an integer of either kind, below 2^31. */
INLINE vpower power_from_int(vint n) {
#if REAL_BITS == 32
    return CONVERT(n, vpower);
#else
    return (vreal)((vint)v_splat(ROUNDER) + n) - ROUNDER;
#endif
}

#if INTEGER_POWERS

INLINE vpower power_splat(power x) { return vi_splat(x); }
INLINE vpower power_max(vpower a, vpower b) { return vi_max(a, b); }

/* mantissa * 2^shift, which is 0 far below the normal range. */
INLINE vreal shifted(vreal mantissa, vpower shift) {
    return mantissa * (vreal)((vuint)vi_max(shift + EXPONENT_BIAS, vi_splat(0)) << MANTISSA_BITS);
}

/* Adds into the exponent field: a is brought to b's power, and the sum to the larger one. A term
 * that is 2^64 behind is lost in the rounding, so the gap can stop there. */
INLINE scaled scaled_add(scaled a, scaled b) {
    vint gap = vi_max(vi_min(a.power - b.power, vi_splat(64)), vi_splat(-64));
    gap = (vint)((vuint)gap << MANTISSA_BITS);
    vreal sum = (vreal)((vint)a.mantissa + gap) + b.mantissa;
    return (scaled){(vreal)((vint)sum - vi_max(gap, vi_splat(0))), vi_max(a.power, b.power)};
}

#else

INLINE vpower power_splat(power x) { return v_splat(x); }
INLINE vpower power_max(vpower a, vpower b) { return v_max(a, b); }

INLINE vreal shifted(vreal mantissa, vpower shift) {
#if HAS_SCALEF
    return v_scalef(mantissa, shift);
#else
    return mantissa * power_of_two(v_max(shift, v_splat(-EXPONENT_BIAS)) + ROUNDER);
#endif
}

INLINE scaled scaled_add(scaled a, scaled b) {
    vpower top = v_max(a.power, b.power);
    return (scaled){shifted(a.mantissa, a.power - top) + shifted(b.mantissa, b.power - top), top};
}

#endif

INLINE scaled scaled_zero(void) { return (scaled){v_splat(1), power_splat(ZERO_POWER)}; }

INLINE scaled scaled_times(scaled a, scaled b) {
    return (scaled){a.mantissa * b.mantissa, a.power + b.power};
}

INLINE scaled scaled_select(vint mask, scaled a, scaled b) {
    return (scaled){v_select(mask, a.mantissa, b.mantissa),
                    (vpower)v_select(mask, (vreal)a.power, (vreal)b.power)};
}

/* Splits a positive, normal number into a mantissa in [1, 2) and a power. */
INLINE scaled scaled_from_real(vreal x) {
    vuint bits = (vuint)x, fraction = bits & (((lane_uint)1 << MANTISSA_BITS) - 1);
    return (scaled){(vreal)(fraction | (vuint)v_splat(1)),
                    power_from_int((vint)(bits >> MANTISSA_BITS) - EXPONENT_BIAS)};
}

INLINE scaled normalised(scaled x) {
    scaled split = scaled_from_real(x.mantissa);
    return (scaled){split.mantissa, power_max(split.power + x.power, power_splat(ZERO_POWER))};
}
