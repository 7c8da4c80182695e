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

/*   blank[i] <- max(blank[i], label[i-1]) + emission of the blank
 *   label[i] <- max(label[i], blank[i], label[i-1] if they differ) + emission of label i
 */
INLINE void sweep_cells(bool stores, const ctck_tile *tile) {
    const real *table = tile->emissions;
    struct {
        vreal emissions[GROUP];
        vint skip;
    } inputs[STRIP_CELLS];
    vreal edges[GROUP];
    for (int64_t done = 0, count; done < tile->cells; done += count) {
        count = length_of(next_strip(false, tile->cells, done, STRIP_CELLS));
        for (int64_t i = 0; i < count; i++) {
            const int32_t *columns = tile->columns + (done + i) * LANES;
            const real *rows[LANES];
            UNROLL
            for (int lane = 0; lane < LANES; lane++)
                rows[lane] = table + (int64_t)columns[lane] * GROUP;
            UNROLL
            for (int frame = 0; frame < GROUP; frame += LANES)
                v_transpose(inputs[i].emissions + frame, rows, frame);
            inputs[i].skip = may_skip(columns);
        }
        cell *state = (cell *)tile->state + done;
        for (int frame = 0; frame < tile->frames; frame++) {
            cell *row = stores ? (cell *)(tile->rows + frame * tile->row_bytes) + done : NULL;
            vreal blank = v_splat(table[(int64_t)tile->blank_column * GROUP + frame]);
            vreal edge = done ? edges[frame] : v_splat(-INFINITY);
            for (int64_t i = 0; i < count; i++) {
                cell from = state[i];
                vreal best = v_max(from.blank, v_shift_up(edge, from.label));
                vreal entering = v_select(inputs[i].skip, best, from.blank);
                edge = from.label;
                state[i] =
                    (cell){best + blank, v_max(from.label, entering) + inputs[i].emissions[frame]};
                if (stores)
                    row[i] = state[i];
            }
            edges[frame] = edge;
        }
    }
}

static void sweep(const ctck_tile *tile) {
    if (tile->rows)
        sweep_cells(true, tile);
    else
        sweep_cells(false, tile);
}

const TABLE(viterbi) = {LANES, GROUP, emit, sweep};
