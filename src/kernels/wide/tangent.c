/* The recursion of the loss and its derivative together, for second derivatives.
 *
 * A state's derivative has the state's own power, and a mantissa of either sign. A step is linear,
 * so it takes derivatives as it takes states:
 *
 *   alpha'[t] = (inflow(alpha'[t-1]) + inflow(alpha[t-1]) * slope[t]) * emission[t]
 */
#include "kernels/recursion.h"

typedef struct {
    cell value, change;
} dual_cell;

/* Of one state's class on a frame. */
typedef struct {
    scaled emission;
    vreal slope;
} dual_emission;

INLINE dual_emission emissions_at(const ctck_tile *tile, const double *slopes,
                                  const int32_t *columns, int64_t stride, int frame) {
    real mantissas[LANES], powers[LANES], by_lane[LANES];
    EACH(lane, LANES) {
        int64_t column = columns[lane * stride];
        const real *row = (const real *)((const emission_column *)tile->emissions + column);
        mantissas[lane] = row[frame];
        powers[lane] = row[GROUP + frame];
        by_lane[lane] = slopes[column * GROUP + frame];
    }
    return (dual_emission){{v_load(mantissas), v_load(powers)}, v_load(by_lane)};
}

INLINE void emit(scaled *value, scaled *change, dual_emission by) {
    vreal slope = v_fma(value->mantissa, by.slope, change->mantissa);
    vreal product = value->mantissa * by.emission.mantissa;
    scaled split = scaled_from_real(product);
    *value = (scaled){split.mantissa,
                      v_max(value->power + by.emission.power + split.power, v_splat(ZERO_POWER))};
    *change = (scaled){shifted(slope * by.emission.mantissa, -split.power), value->power};
}

typedef struct {
    double exponent, *shares, *changes;
} totals;

/* share = inflow(alpha) * emission * inflow(beta), and its derivative by the product rule. */
INLINE void meet(scaled a, scaled a_change, scaled b, scaled b_change, dual_emission by,
                 double exponent, vreal *share, vreal *change) {
    vreal weight = shifted(by.emission.mantissa, a.power + b.power + by.emission.power - exponent);
    *share += weight * (a.mantissa * b.mantissa);
    *change += weight * (a_change.mantissa * b.mantissa + a.mantissa * b_change.mantissa);
}

INLINE void add_to(const totals *sums, int64_t column, int frame, real share, real change) {
    sums->shares[column * GROUP + frame] += share;
    sums->changes[column * GROUP + frame] += change;
}

INLINE void step(recursion r, const ctck_tile *tile, const double *slopes, int frame, scaled start,
                 const totals *sums) {
    dual_cell *state = tile->state;
    dual_cell *row = tile->rows ? (dual_cell *)(tile->rows + frame * tile->row_bytes) : NULL;
    dual_emission blank = emissions_at(tile, slopes, &tile->blank_column, 0, frame);
    scaled edge = scaled_zero(), edge_change = {v_splat(0), edge.power};
    vreal blank_share = {0}, blank_change = {0};
    for (int64_t k = 0; k < tile->cells; k++) {
        int64_t i = r.backward ? tile->cells - 1 - k : k;
        const int32_t *columns = tile->columns + i * LANES;
        dual_emission label = emissions_at(tile, slopes, columns, 1, frame);
        dual_cell in = {inflow(r, state[i].value, may_skip(columns), start, &edge),
                        inflow(r, state[i].change, may_skip(columns), start, &edge_change)};
        if (r.backward && row) {
            vreal share = {0}, change = {0};
            meet(row[i].value.blank, row[i].change.blank, in.value.blank, in.change.blank, blank,
                 sums->exponent, &blank_share, &blank_change);
            meet(row[i].value.label, row[i].change.label, in.value.label, in.change.label, label,
                 sums->exponent, &share, &change);
            EACH(lane, LANES) add_to(sums, columns[lane], frame, share[lane], change[lane]);
        } else if (row) {
            row[i] = in;
        }
        emit(&in.value.blank, &in.change.blank, blank);
        emit(&in.value.label, &in.change.label, label);
        state[i] = in;
    }
    if (r.backward)
        add_to(sums, tile->blank_column, frame, v_reduce_sum(blank_share)[0],
               v_reduce_sum(blank_change)[0]);
}

INLINE void run(bool backward, const ctck_tile *tile, const double *slopes, const totals *sums) {
    const recursion r = {backward, true, tile->keeps_repeats};
    const emission_column starts = starts_of(r, tile);
    for (int i = 0; i < tile->frames; i++) {
        int frame = backward ? tile->frames - 1 - i : i;
        step(r, tile, slopes, frame, on_frame(&starts, frame), sums);
    }
}

static void sweep(const ctck_tile *tile, const double *slopes) { run(false, tile, slopes, NULL); }

static void combine(const ctck_tile *tile, const double *slopes, double exponent, double *shares,
                    double *changes) {
    run(true, tile, slopes, &(totals){exponent, shares, changes});
}

static void start(void *row, int64_t cells, int64_t position) {
    scaled zero = scaled_zero(), still = {v_splat(0), zero.power};
    for (int64_t i = 0; i < cells; i++)
        ((dual_cell *)row)[i] = (dual_cell){{zero, zero}, {still, still}};
    dual_cell *first = (dual_cell *)row + position / LANES;
    first->value.blank.power[position % LANES] = first->change.blank.power[position % LANES] = 0;
}

static double exponent(const void *row, int64_t labels) {
    const dual_cell *cells = row;
    double blank = cells[labels / LANES].value.blank.power[labels % LANES];
    int64_t last = labels - 1;
    double label = labels ? cells[last / LANES].value.label.power[last % LANES] : ZERO_POWER;
    return blank > label ? blank : label;
}

const TABLE(tangent) = {start, sweep, exponent, combine};
