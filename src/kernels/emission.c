/* From scores to the emissions of a target's classes, as scaled numbers. */
#include <math.h>

#include "kernels/scaled.h"
#include "kernels/short_rows.h"

#define COLUMN_VECTORS (2 * GROUP_VECTORS)

/* e^(x - top) = e^r * 2^n, for top >= x, and no less than e^least. Returns r. */
INLINE vreal reduce(vreal x, vreal top, real least, vreal *n) {
    /* The two-sum finds what rounding took from the difference. Large scores need it. */
    vreal d = x - top, back = d - x, lost = (x - (d - back)) - (top + back);
    vint within = d > least;
    d = v_select(within, d, v_splat(least));
    *n = v_fma(d, v_splat((real)LOG2_E), v_splat(ROUNDER)) - ROUNDER;
    /* r = d - n ln 2 + lost, with ln 2 in two parts. */
    const real ln2_rest = REAL_BITS == 32 ? (real)(LN2 - (float)LN2) : (real)2.3190468138462996e-17;
    return v_fma_exact(*n, v_splat((real)-LN2), d) +
           v_fma(*n, v_splat(-ln2_rest), v_keep(within, lost));
}

/* emission[t][k] = e^(x[t][k] - top[t]), where top is the best of the columns. Returns top. */
static vreal split_logs(emission_column *table, int64_t count, int part, double floor) {
    vreal top = max_down(&table->mantissas[part], count, COLUMN_VECTORS);
    for (emission_column *column = table; column < table + count; column++) {
        vreal x = column->mantissas[part], n;
#if REAL_BITS == 32
        (void)floor;
        column->mantissas[part] = reduce(x, top, (real)(ZERO_EMISSION * LN2), &n);
        column->powers[part] = CONVERT(n, vpower);
#else
        /* Masks are raised to one common score, so that they stay equal from frame to frame. Where
         * the frame's best is itself that far out, only the distance from it is limited. */
        vint near = (top > -floor / 2) & (top < floor / 2);
        vreal r = reduce(v_select(near, v_max(x, v_splat(-floor)), x), top, -2 * floor, &n);
        /* Past 2^52, n is too coarse to leave a small remainder, and is itself accurate enough. */
        column->mantissas[part] = v_max(v_min(r, v_splat(1)), v_splat(-1));
        column->powers[part] = v_select(x > -INFINITY, n, v_splat(ZERO_EMISSION));
#endif
    }
    /* A loop of its own, as two short chains of operations overlap better than a long one. */
    for (emission_column *column = table; column < table + count; column++)
        exp_reduced(1, &column->mantissas[part]);
    return top;
}

/* Subnormals are first made normal. */
INLINE scaled split_probability(vreal p) {
    vint tiny = p < (real)0x1p-100;
    scaled split = scaled_from_real(v_select(tiny, p * (real)0x1p64, p));
    split.power -= power_from_int(tiny & 64);
    return split;
}

/* Returns the power of two that each frame is divided by. */
static vreal split_probabilities(emission_column *table, int64_t count, int part) {
    vreal top = max_down(&table->mantissas[part], count, COLUMN_VECTORS);
    vpower shift = split_probability(top).power;
    for (emission_column *column = table; column < table + count; column++) {
        vreal x = column->mantissas[part];
        scaled p = split_probability(x);
        p.power -= shift;
        p = scaled_select((x > 0) & (x <= top), p,
                          (scaled){v_splat(1), power_splat((power)ZERO_EMISSION)});
        column->mantissas[part] = p.mantissa;
        column->powers[part] = p.power;
    }
    return CONVERT(shift, vreal);
}

static void emit(const ctck_frames *frames, double floor, void *emissions, double *shifts) {
    emission_column *table = emissions;
    int64_t count = frames->columns.count;
    for (int part = 0; part < GROUP_VECTORS; part++) {
        int64_t first = min64(part * LANES, frames->frames - 1);
        lane_rows rows = rows_in_lanes(rows_from(frames->scores, first), frames->frames - first);
        WITH_TYPE(frames->scores.type, gather_columns, frames, &rows, &table->mantissas[part],
                  COLUMN_VECTORS);
        if (frames->classes <= FEW_CLASSES)
            fetch_all(
                upcoming_rows(rows_from(frames->scores, first + GROUP), LANES, frames->classes));
        bool probs = frames->kind == CTCK_PROBS;
        vreal top =
            probs ? split_probabilities(table, count, part) : split_logs(table, count, part, floor);
        vdouble shift = CONVERT(top, vdouble) * (probs ? LN2 : 1);
        memcpy(shifts + part * LANES, &shift, sizeof shift);
    }
}

const TABLE(emission) = {emit};
