/* One step of the CTC recursion, on a cell. docs/numerics.md has the formulas. */
#pragma once

#include "kernels/scaled.h"
#include "kernels/strips.h"

typedef struct {
    scaled blank, label;
} cell;

/* The plain recursion is compiled apart from the one with options, so that it pays nothing for
 * them. */
INLINE bool is_varied(const ctck_tile *tile) {
    return tile->keeps_repeats || tile->delay_penalty != 0;
}

typedef struct {
    bool backward, varied, keeps_repeats;
} recursion;

/* Calls function(recursion, tile, ...) with the first two fields as constants. */
#define WITH_RECURSION(function, tile, ...)                                                        \
    (is_varied(tile)                                                                               \
         ? (tile)->backward                                                                        \
               ? function((recursion){true, true, (tile)->keeps_repeats}, tile, __VA_ARGS__)       \
               : function((recursion){false, true, (tile)->keeps_repeats}, tile, __VA_ARGS__)      \
     : (tile)->backward ? function((recursion){true, false, false}, tile, __VA_ARGS__)             \
                        : function((recursion){false, false, false}, tile, __VA_ARGS__))

/* start[t] = e^(delay_penalty * (middle - t)). A backward step to t starts labels on t + 1. */
INLINE emission_column starts_of(recursion r, const ctck_tile *tile) {
    emission_column starts;
    vdouble frames = CONVERT(vi_lanes(), vdouble) + (r.backward ? 1.0 : 0.0);
    for (int part = 0; part < GROUP_VECTORS; part++) {
        starts.mantissas[part] = v_splat(1);
        starts.powers[part] = power_splat(0);
        if (!r.varied || tile->delay_penalty == 0)
            continue;
        int first = part * LANES;
        vdouble bits = (tile->middle - first - frames) * (tile->delay_penalty * LOG2_E);
        vdouble whole = (bits + 0x1.8p52) - 0x1.8p52;
        starts.powers[part] = CONVERT(whole, vpower);
        starts.mantissas[part] = CONVERT((bits - whole) * LN2, vreal);
        exp_reduced(1, &starts.mantissas[part]);
    }
    return starts;
}

INLINE scaled on_frame(const emission_column *column, int frame) {
    return (scaled){v_splat(column->mantissas[frame / LANES][frame % LANES]),
                    power_splat(column->powers[frame / LANES][frame % LANES])};
}

/* What flows into a cell from the frame before it in the recursion. `edge` comes from the cell
 * that the step took last, and goes on to the next.
 *
 *   forward   blank[i] <- blank[i] + label[i-1]
 *             label[i] <- stay label[i] + start (blank[i] + skip[i] label[i-1])
 *   backward  blank[i] <- blank[i] + start label[i]
 *             label[i] <- stay label[i] + blank[i+1] + skip[i+1] start label[i+1]
 *
 * In the plain recursion, stay and start are 1. Where repeats are kept, stay is 0 and skip is 1.
 */
INLINE cell inflow(recursion r, cell from, vint skip, scaled start, scaled *edge) {
    scaled blank, entering;
    if (r.backward) {
        blank = scaled_add(from.blank, r.varied ? scaled_times(from.label, start) : from.label);
        scaled leaving = r.keeps_repeats ? blank : scaled_select(skip, blank, from.blank);
        entering = (scaled){v_shift_down(leaving.mantissa, edge->mantissa),
                            (vpower)v_shift_down((vreal)leaving.power, (vreal)edge->power)};
        *edge = leaving;
    } else {
        scaled before = {v_shift_up(edge->mantissa, from.label.mantissa),
                         (vpower)v_shift_up((vreal)edge->power, (vreal)from.label.power)};
        blank = scaled_add(from.blank, before);
        entering = r.keeps_repeats ? blank : scaled_select(skip, blank, from.blank);
        entering = r.varied ? scaled_times(entering, start) : entering;
        *edge = from.label;
    }
    return (cell){blank, r.keeps_repeats ? entering : scaled_add(from.label, entering)};
}

/* a * b / 2^exponent */
INLINE vreal posterior(scaled a, scaled b, vpower exponent) {
    return shifted(a.mantissa * b.mantissa, a.power + b.power - exponent);
}
