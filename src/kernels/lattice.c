/* The forward and backward recursions, and the posteriors where they cross. */
#include <math.h>

#include "kernels/recursion.h"

/* ---- Packed rows: 22 bits of power, then 10 of fraction ---- */

typedef struct {
    vuint blank, label;
} packed_cell;

#if REAL_BITS == 32
#define PACKED_BIAS 3400000

INLINE vuint pack(scaled x) {
    vint whole = CONVERT(power_max(x.power, power_splat(64 - PACKED_BIAS)), vint);
    return (((vuint)x.mantissa + (1 << 12)) >> 13) +
           ((vuint)(whole + PACKED_BIAS - EXPONENT_BIAS) << 10);
}

INLINE scaled unpack(vuint bits) {
    return (scaled){(vreal)((bits & 0x3ff) << 13 | (vuint)v_splat(1)),
                    power_from_int((vint)(bits >> 10) - PACKED_BIAS)};
}
#endif

static void pack_row(void *to, const cell *from, int64_t count) {
#if REAL_BITS == 32
    for (int64_t i = 0; i < count; i++)
        ((packed_cell *)to)[i] = (packed_cell){pack(from[i].blank), pack(from[i].label)};
#else
    (void)to, (void)from, (void)count;
#endif
}

static void unpack_row(cell *to, const void *from, int64_t count) {
#if REAL_BITS == 32
    const packed_cell *cells = from;
    for (int64_t i = 0; i < count; i++)
        to[i] = (cell){unpack(cells[i].blank), unpack(cells[i].label)};
#else
    (void)to, (void)from, (void)count;
#endif
}

/* ---- Sweeps ---- */

#define STRIP_CELLS (VECTOR_BYTES == 64 ? 8 : 16)

typedef struct {
    vreal mantissas[GROUP];
    vpower powers[GROUP];
    vint skip;
} cell_inputs;

/* Turns the table's frames by column into positions by frame. */
static void expand(const ctck_tile *tile, ctck_range strip, cell_inputs *inputs) {
    const emission_column *table = tile->emissions;
    const int32_t *columns = tile->columns + strip.begin * LANES;
    for (int64_t i = 0; i < strip.end - strip.begin; i++, columns += LANES) {
        const real *rows[LANES];
        UNROLL
        for (int lane = 0; lane < LANES; lane++)
            rows[lane] = (const real *)&table[columns[lane]];
        if (tile->next_table) {
            EACH(lane, LANES)
            fetch(REAL_TYPE, (uintptr_t)rows[lane] + (uintptr_t)tile->next_table, 0, 2 * GROUP);
        }
        UNROLL
        for (int frame = 0; frame < GROUP; frame += LANES) {
            v_transpose(inputs[i].mantissas + frame, rows, frame);
            v_transpose((vreal *)inputs[i].powers + frame, rows, GROUP + frame);
        }
        inputs[i].skip = may_skip(columns);
    }
}

INLINE scaled blank_emission(const ctck_tile *tile, int frame) {
    return on_frame((const emission_column *)tile->emissions + tile->blank_column, frame);
}

INLINE cell emitted(cell sum, scaled blank, const cell_inputs *inputs, int frame) {
    return (cell){
        scaled_times(sum.blank, blank),
        scaled_times(sum.label, (scaled){inputs->mantissas[frame], inputs->powers[frame]})};
}

INLINE void normalise_row(cell *to, const cell *from, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        to[i] = (cell){normalised(from[i].blank), normalised(from[i].label)};
}

INLINE char *row_at(const ctck_tile *tile, int frame, int64_t first) {
    return tile->rows + frame * tile->row_bytes +
           first * (int64_t)(tile->packed ? sizeof(packed_cell) : sizeof(cell));
}

/* alpha[t] = inflow(alpha[t-1]) * emission[t], and beta[t] = inflow(beta[t+1]) * emission[t]. */
INLINE void sweep_tile(recursion r, const ctck_tile *tile, scaled *edges, bool joined) {
    const bool backward = r.backward;
    const emission_column starts = starts_of(r, tile);
    cell_inputs inputs[STRIP_CELLS];
    for (int64_t done = 0, count; done < tile->cells; done += count, joined = true) {
        ctck_range strip = next_strip(backward, tile->cells, done, STRIP_CELLS);
        count = strip.end - strip.begin;
        expand(tile, strip, inputs);
        cell *state = (cell *)tile->state + strip.begin, *from = state;
        for (int step = 0; step < tile->frames; step++) {
            int frame = backward ? tile->frames - 1 - step : step;
            cell *to =
                tile->rows && !tile->packed ? (cell *)row_at(tile, frame, strip.begin) : state;
            scaled blank = blank_emission(tile, frame), start = on_frame(&starts, frame),
                   edge = joined ? edges[frame] : scaled_zero();
            for (int64_t k = 0; k < count; k++) {
                int64_t i = backward ? count - 1 - k : k;
                to[i] = emitted(inflow(r, from[i], inputs[i].skip, start, &edge), blank, &inputs[i],
                                frame);
            }
            edges[frame] = edge;
            if (tile->rows && tile->packed)
                pack_row(row_at(tile, frame, strip.begin), state, count);
            from = to;
        }
        normalise_row(state, from, count);
    }
}

static void sweep(const ctck_tile *tile, void *edge, bool joined) {
    WITH_RECURSION(sweep_tile, tile, edge, joined);
}

/* ---- What pruning looks at ---- */

/* The product over frames of the sum over columns of emission[t]. */
static ctck_group_mass mass(const void *emissions, int64_t columns, int frames) {
    const emission_column *table = emissions;
    ctck_group_mass found = {1, 1};
    for (int part = 0; part * LANES < frames; part++) {
        vreal sum = {0}, largest = v_splat((real)0.5);
        for (int64_t column = 0; column < columns; column++) {
            vreal emission = shifted(table[column].mantissas[part], table[column].powers[part]);
            sum += emission;
            largest = v_max(largest, emission);
        }
        sum = v_max(sum, largest);
        for (int lane = 0; lane < min64(frames - part * LANES, LANES); lane++)
            found = (ctck_group_mass){found.sums * sum[lane], found.largest * largest[lane]};
    }
    return found;
}

INLINE vreal larger_exponent(const cell *c) {
    return CONVERT(power_max(c->blank.power, c->label.power), vreal);
}

static double top_exponent(const void *cells, int64_t count) {
    vreal top = v_splat(-INFINITY);
    for (int64_t i = 0; i < count; i++)
        top = v_max(top, larger_exponent((const cell *)cells + i));
    return v_reduce_max(top)[0];
}

static ctck_range positions_above(const void *cells, int64_t count, double least) {
    ctck_range found = {count * LANES, 0};
    real level = (real)floor(least);
    for (int64_t i = 0; i < count; i++) {
        unsigned bits = v_bits(larger_exponent((const cell *)cells + i) >= level);
        if (bits)
            found = (ctck_range){min64(found.begin, i * LANES + __builtin_ctz(bits)),
                                 i * LANES + 32 - __builtin_clz(bits)};
    }
    return found;
}

/* ---- Posteriors ---- */

INLINE void include_cell(ctck_range *range, int64_t index) {
    *range = (ctck_range){min64(range->begin, index), max64(range->end, index + 1)};
}

/* total = the sum over states of inflow(alpha[t-1]) * beta[t]. */
static ctck_total meet(const ctck_tile *alpha, const void *beta, double least, ctck_range *live) {
    const cell *before = alpha->state, *after = beta;
    const recursion r = {false, true, alpha->keeps_repeats};
    const emission_column starts = starts_of(r, alpha);
    scaled start = on_frame(&starts, 0), edge = scaled_zero(), lanes = scaled_zero();
    for (int64_t i = 0; i < alpha->cells; i++) {
        cell sum = inflow(r, before[i], may_skip(alpha->columns + i * LANES), start, &edge);
        scaled both = scaled_add(scaled_times(sum.blank, after[i].blank),
                                 scaled_times(sum.label, after[i].label));
        lanes = normalised(scaled_add(lanes, both));
    }
    power top = lanes.power[0];
    for (int lane = 1; lane < LANES; lane++)
        top = lanes.power[lane] > top ? lanes.power[lane] : top;
    vreal parts = shifted(lanes.mantissa, lanes.power - top);
    ctck_total total = {0, (double)top};
    for (int lane = 0; lane < LANES; lane++)
        total.mantissa += parts[lane];

    *live = (ctck_range){alpha->cells, 0};
    edge = scaled_zero();
    for (int64_t i = 0; i < alpha->cells; i++) {
        cell sum = inflow(r, before[i], may_skip(alpha->columns + i * LANES), start, &edge);
        if (v_any(posterior(sum.blank, after[i].blank, power_splat(top)) +
                      posterior(sum.label, after[i].label, power_splat(top)) >
                  (real)least))
            include_cell(live, i);
    }
    return total;
}

/* table[columns[lane]][frame] += by_frame[frame][lane] */
INLINE void scatter(vreal *table, const int32_t *columns, const vreal by_frame[GROUP]) {
    UNROLL
    for (int part = 0; part < GROUP_VECTORS; part++) {
        vreal by_lane[LANES];
        v_transpose_strided(by_lane, by_frame + part * LANES, 1);
        UNROLL
        for (int lane = 0; lane < LANES; lane++)
            table[(int64_t)columns[lane] * GROUP_VECTORS + part] += by_lane[lane];
    }
}

/* Each frame is divided by its own total, so alpha and beta cannot drift apart. */
static void finish_posteriors(vreal *table, int64_t columns, int64_t blank,
                              const vreal blanks[GROUP]) {
    for (int part = 0; part < GROUP_VECTORS; part++) {
        vreal by_lane[LANES], total = {0};
        v_transpose_strided(by_lane, blanks + part * LANES, 1);
        UNROLL
        for (int lane = 0; lane < LANES; lane++)
            table[blank * GROUP_VECTORS + part] += by_lane[lane];
        for (int64_t column = 0; column < columns; column++)
            total += table[column * GROUP_VECTORS + part];
        vreal scale = 1 / total;
        for (int64_t column = 0; column < columns; column++)
            table[column * GROUP_VECTORS + part] *= scale;
    }
}

/* gamma[t] = inflow(alpha[t-1]) * beta[t] / total, or the same with alpha and beta exchanged. The
 * stored direction has the frame's emission in it, so nothing is divided by an emission. */
INLINE ctck_range combine_tile(recursion r, const ctck_tile *tile, vpower exponent, real least,
                               vreal *table, vreal blanks[GROUP]) {
    const bool backward = r.backward;
    const emission_column starts = starts_of(r, tile);
    cell_inputs inputs[STRIP_CELLS];
    cell unpacked[STRIP_CELLS];
    scaled edges[GROUP];
    ctck_range live = {tile->cells, 0};
    for (int64_t done = 0, count; done < tile->cells; done += count) {
        ctck_range strip = next_strip(backward, tile->cells, done, STRIP_CELLS);
        count = strip.end - strip.begin;
        expand(tile, strip, inputs);
        cell *state = (cell *)tile->state + strip.begin;
        int frame = 0;
        for (int step = 0; step < tile->frames; step++) {
            frame = backward ? tile->frames - 1 - step : step;
            const cell *other = (const cell *)row_at(tile, frame, strip.begin);
            if (tile->packed) {
                unpack_row(unpacked, other, count);
                other = unpacked;
            }
            scaled blank = blank_emission(tile, frame), start = on_frame(&starts, frame),
                   edge = done ? edges[frame] : scaled_zero();
            vreal blank_sum = blanks[frame];
            for (int64_t k = 0; k < count; k++) {
                int64_t i = backward ? count - 1 - k : k;
                cell sum = inflow(r, state[i], inputs[i].skip, start, &edge);
                state[i] = emitted(sum, blank, &inputs[i], frame);
                /* The posteriors take the place of the emission. */
                vreal of_blank = posterior(sum.blank, other[i].blank, exponent);
                inputs[i].mantissas[frame] = posterior(sum.label, other[i].label, exponent);
                inputs[i].powers[frame] = (vpower)of_blank;
                blank_sum += of_blank;
            }
            blanks[frame] = blank_sum;
            edges[frame] = edge;
        }
        normalise_row(state, state, count);
        for (int64_t i = 0; i < count; i++) {
            scatter(table, tile->columns + (strip.begin + i) * LANES, inputs[i].mantissas);
            if (v_any(inputs[i].mantissas[frame] + (vreal)inputs[i].powers[frame] > least))
                include_cell(&live, strip.begin + i);
        }
    }
    return live;
}

static ctck_range combine(const ctck_tile *tile, double exponent, double least, int64_t columns,
                          void *posteriors) {
    vreal blanks[GROUP];
    UNROLL
    for (int frame = 0; frame < GROUP; frame++)
        blanks[frame] = v_splat(0);
    memset(posteriors, 0, (size_t)columns * GROUP * sizeof(real));
    vpower top = power_splat((power)exponent);
    ctck_range live = WITH_RECURSION(combine_tile, tile, top, (real)least, posteriors, blanks);
    finish_posteriors(posteriors, columns, tile->blank_column, blanks);
    return live;
}

/* ---- Rows and tables ---- */

static void clear(void *cells, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        ((cell *)cells)[i] = (cell){scaled_zero(), scaled_zero()};
}

static void seed(void *row, int64_t position) {
    ((cell *)row)[position / LANES].blank.power[position % LANES] = 0;
}

static void import_emissions(void *ours, const double *theirs, int64_t columns) {
    emission_column *table = ours;
    for (int64_t column = 0; column < columns; column++, theirs += 2 * GROUP) {
        for (int part = 0; part < GROUP_VECTORS; part++) {
            vreal powers = v_load_as(CTCK_FLOAT64, theirs, GROUP + part * LANES);
            table[column].mantissas[part] = v_load_as(CTCK_FLOAT64, theirs, part * LANES);
            table[column].powers[part] = CONVERT(v_max(powers, v_splat(ZERO_EMISSION)), vpower);
        }
    }
}

static void export_posteriors(double *theirs, const void *ours, int64_t columns) {
    for (int64_t i = 0; i < columns * GROUP_VECTORS; i++)
        v_store_as(CTCK_FLOAT64, theirs, i * LANES, ((const vreal *)ours)[i]);
}

const TABLE(lattice) = {LANES,
                        GROUP,
                        clear,
                        seed,
                        sweep,
                        mass,
                        top_exponent,
                        positions_above,
                        meet,
                        combine,
                        import_emissions,
                        export_posteriors};
