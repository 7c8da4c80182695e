/* The recursion of the best path, in float64 log space. */
#include "kernels/log.h"
#include "kernels/short_rows.h"
#include "kernels/strips.h"

/* Adding and subtracting this rounds to a multiple of 2^-36. Sums of those are exact up to 2^17, so
 * paths that tie come out equal whatever the order of their terms. */
#define GRID 0x1.8p16

/* A path that had to cross a mask of -1e30 would lose every later term in the rounding. So each
 * octave below this counts as a sixteenth of it more, and equal masks stay equal. */
#define DEEP 0x1p36

INLINE vreal emission_of(vreal x, vreal max) {
    vreal y = x - max;
    vint deep = (y < -DEEP) & (x > -INFINITY);
    if (v_any(deep)) {
        vreal octaves = scaled_from_real(-y).power - 36;
        y = v_select(
            deep, -DEEP * (1 + octaves / 16) - v_keep((max > -DEEP / 32) & (max < DEEP / 32), max),
            y);
    }
    return (y + GRID) - GRID;
}

static void emit(const ctck_frames *frames, const ctck_summary *summaries, double *table) {
    for (int part = 0; part < GROUP_VECTORS; part++) {
        int64_t first = min64(part * LANES, frames->frames - 1), count = frames->frames - first;
        lane_rows rows = rows_in_lanes(rows_from(frames->scores, first), count);
        vreal *column = (vreal *)table + part, max = {0};
        WITH_TYPE(frames->scores.type, gather_columns, frames, &rows, column, GROUP_VECTORS);
        UNROLL
        for (int i = 0; i < LANES; i++)
            max[i] = summaries[first + min64(i, count - 1)].max;
        for (int64_t i = 0; i < frames->columns.count; i++, column += GROUP_VECTORS)
            *column = emission_of(frames->kind == CTCK_PROBS ? log_any(*column) : *column, max);
    }
}

#define STRIP_CELLS (VECTOR_BYTES == 64 ? 12 : 32)

typedef struct {
    vreal blank, label;
} cell;

INLINE void fetch_emissions(const real *table, const int32_t *columns, vreal emissions[GROUP]) {
    const real *rows[LANES];
    UNROLL
    for (int lane = 0; lane < LANES; lane++)
        rows[lane] = table + (int64_t)columns[lane] * GROUP;
    UNROLL
    for (int frame = 0; frame < GROUP; frame += LANES)
        v_transpose(emissions + frame, rows, frame);
}

INLINE vint at_least(const int32_t *numbers, int32_t least) {
    VECTOR_OF(int32_t) these;
    memcpy(&these, numbers, sizeof these);
    return CONVERT(these >= least, vint);
}

/*   blank[i] <- max(blank[i], label[i-1]) + emission of the blank
 *   label[i] <- max(label[i], blank[i], label[i-1] if they differ) + emission of label i
 *
 * Where repeats are kept, label[i-1] always counts, and label[i] only for a wildcard.
 */
INLINE void sweep_cells(bool stores, bool keeps_repeats, const ctck_tile *tile, int32_t wildcard) {
    const real *table = tile->emissions;
    struct {
        vreal emissions[GROUP];
        vint mask;
    } inputs[STRIP_CELLS];
    vreal edges[GROUP];
    for (int64_t done = 0, count; done < tile->cells; done += count) {
        count = length_of(next_strip(false, tile->cells, done, STRIP_CELLS));
        for (int64_t i = 0; i < count; i++) {
            const int32_t *columns = tile->columns + (done + i) * LANES;
            fetch_emissions(table, columns, inputs[i].emissions);
            inputs[i].mask = keeps_repeats ? at_least(columns, wildcard) : may_skip(columns);
        }
        cell *state = (cell *)tile->state + done;
        for (int frame = 0; frame < tile->frames; frame++) {
            cell *row = stores ? (cell *)(tile->rows + frame * tile->row_bytes) + done : NULL;
            vreal blank = v_splat(table[(int64_t)tile->blank_column * GROUP + frame]);
            vreal edge = done ? edges[frame] : v_splat(-INFINITY);
            for (int64_t i = 0; i < count; i++) {
                cell from = state[i];
                vreal best = v_max(from.blank, v_shift_up(edge, from.label));
                vreal label = keeps_repeats
                                  ? v_select(inputs[i].mask, v_max(from.label, best), best)
                                  : v_max(from.label, v_select(inputs[i].mask, best, from.blank));
                edge = from.label;
                state[i] = (cell){best + blank, label + inputs[i].emissions[frame]};
                if (stores)
                    row[i] = state[i];
            }
            edges[frame] = edge;
        }
    }
}

static void sweep(const ctck_tile *tile, int32_t wildcard) {
    if (tile->rows && tile->keeps_repeats)
        sweep_cells(true, true, tile, wildcard);
    else if (tile->rows)
        sweep_cells(true, false, tile, wildcard);
    else if (tile->keeps_repeats)
        sweep_cells(false, true, tile, wildcard);
    else
        sweep_cells(false, false, tile, wildcard);
}

typedef struct {
    vreal blank, label, gap;
} gap_cell;

/* Lets each lane's gap go on to the lanes after it. */
INLINE vreal spread(vreal gap, vreal label_cost) {
    UNROLL
    for (int lane = 1; lane < LANES; lane++)
        gap = v_max(gap, v_shift_up(v_splat(-INFINITY), gap) - label_cost);
    return gap;
}

/* Before the recursion above, gaps open, pass over labels and close, all between two frames:
 *
 *   gap[i]   <- max(gap[i], gap[i-1] - cost of a label,
 *                   max(blank[i], label[i-1]) - cost of opening, if a word starts at i)
 *   blank[i] <- max(blank[i], gap[i] if a word starts at i)
 *
 * A gap then pays for the frame. The row before has had the same step, so only a gap that opens on
 * this frame can raise those after it. That is rare, and `carried` takes it from cell to cell.
 */
INLINE void sweep_gap_cells(bool stores, const ctck_tile *tile, const ctck_tile_gaps *gaps) {
    const real *table = tile->emissions;
    struct {
        vreal emissions[GROUP], opening, closing;
        vint skip;
    } inputs[STRIP_CELLS];
    vreal edges[GROUP], carries[GROUP], ramp = {0};
    vreal label_cost = v_splat(gaps->label), cell_cost = v_splat((int)LANES * gaps->label);
    for (int lane = 0; lane < LANES; lane++)
        ramp[lane] = (lane + 1) * gaps->label;
    for (int64_t done = 0, count; done < tile->cells; done += count) {
        count = length_of(next_strip(false, tile->cells, done, STRIP_CELLS));
        for (int64_t i = 0; i < count; i++) {
            int64_t position = (done + i) * LANES;
            fetch_emissions(table, tile->columns + position, inputs[i].emissions);
            inputs[i].skip = may_skip(tile->columns + position);
            inputs[i].closing =
                v_keep(~at_least(gaps->word_starts + position, 1), v_splat(-INFINITY));
            inputs[i].opening = inputs[i].closing - gaps->opening;
        }
        gap_cell *state = (gap_cell *)tile->state + done;
        for (int frame = 0; frame < tile->frames; frame++) {
            gap_cell *row =
                stores ? (gap_cell *)(tile->rows + frame * tile->row_bytes) + done : NULL;
            vreal blank = v_splat(table[(int64_t)tile->blank_column * GROUP + frame]);
            vreal frame_cost = v_splat(gaps->frames[frame]);
            vreal edge = done ? edges[frame] : v_splat(-INFINITY);
            vreal carried = done ? carries[frame] : v_splat(-INFINITY);
            for (int64_t i = 0; i < count; i++) {
                gap_cell from = state[i];
                vreal best = v_max(from.blank, v_shift_up(edge, from.label));
                vreal gap = v_max(from.gap, carried), opened = best + inputs[i].opening;
                edge = from.label;
                carried -= cell_cost;
                if (__builtin_expect(v_any(opened > gap), 0)) {
                    gap = spread(v_max(gap, opened), label_cost);
                    carried = gap[LANES - 1] - ramp;
                }
                vreal closed = gap + inputs[i].closing;
                vreal label =
                    v_max(v_max(from.label, closed), v_select(inputs[i].skip, best, from.blank));
                state[i] = (gap_cell){v_max(best, closed) + blank,
                                      label + inputs[i].emissions[frame], gap - frame_cost};
                if (stores)
                    row[i] = state[i];
            }
            edges[frame] = edge;
            carries[frame] = carried;
        }
    }
}

static void sweep_gaps(const ctck_tile *tile, const ctck_tile_gaps *gaps) {
    if (tile->rows)
        sweep_gap_cells(true, tile, gaps);
    else
        sweep_gap_cells(false, tile, gaps);
}

const TABLE(viterbi) = {LANES, GROUP, emit, sweep, sweep_gaps};
