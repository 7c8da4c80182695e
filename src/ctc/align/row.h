/* One frame's states, and the Viterbi recursion that moves them on.
 *
 * A state holds minus the least regret of any path to it. A path's regret is the sum, over its
 * frames, of how far its class lies below the frame's best. It never falls, so states with too much
 * of it can be dropped, and a row keeps only a window of cells.
 */
#pragma once

#include "ctc/align/item.h"

typedef struct {
    double *states;
    int64_t first_cell; /* The one at `states`. */
    ctck_range window;  /* The other cells count as -inf, whatever their memory holds. */
} ctck_row;

#define BOUND_STEPS 256

/* Which states may lie on a best path. Entry i holds for the rows before the frames from
 * i * step_frames to the next step. Where `total` is infinite, the entries are not set. */
typedef struct {
    int64_t step_frames; /* A multiple of the kernels' group. */
    double total;        /* No less than the best path's regret. */
    double most_regret[BOUND_STEPS];
    int64_t first_position[BOUND_STEPS];
} ctck_align_bounds;

/* A place that the path is known to pass. The first is the last blank, after the last frame. */
typedef struct {
    int64_t frame, position;
} ctck_goal;

static inline ctck_goal end_of(const ctck_align_item *a) {
    return (ctck_goal){a->reader.frames, a->target.labels};
}

/* The cells from which the goal can be reached, on this frame or on the one before it. A path moves
 * by one position a frame at most, and an optional last label is one more. A gap moves by any
 * number. */
static inline ctck_range cone_of(const ctck_align_item *a, ctck_goal goal, int64_t frame) {
    int64_t first = a->gaps ? 0 : max64(goal.position - (goal.frame - frame) - 2, 0);
    return (ctck_range){first / a->kernels->lanes, goal.position / a->kernels->lanes + 1};
}

/* A cell has its positions' blanks, then their labels, and then any gaps. */
static inline int64_t cell_states(const ctck_align_item *a) {
    return (a->gaps ? INT64_C(3) : 2) * a->kernels->lanes;
}

static inline size_t bytes_of_cells(const ctck_align_item *a, ctck_range cells) {
    return (size_t)(length_of(cells) * cell_states(a)) * sizeof(double);
}

static inline double *cell_at(const ctck_align_item *a, const ctck_row *row, int64_t cell) {
    return row->states + (cell - row->first_cell) * cell_states(a);
}

static inline double state_at(const ctck_align_item *a, const ctck_row *row, int64_t position,
                              bool label) {
    int64_t lanes = a->kernels->lanes, cell = position >> __builtin_ctzll((uint64_t)lanes);
    if (cell < row->window.begin || cell >= row->window.end)
        return -INFINITY;
    return cell_at(a, row, cell)[(label ? lanes : 0) + (position & (lanes - 1))];
}

/* Of its blanks and labels. */
static inline double best_in_cell(const ctck_align_item *a, const ctck_row *row, int64_t cell) {
    double best = -INFINITY;
    const double *at = cell_at(a, row, cell), *end = at + INT64_C(2) * a->kernels->lanes;
    for (; at < end; at += 4)
        best = larger(best, larger(larger(at[0], at[1]), larger(at[2], at[3])));
    return best;
}

/* About the time that a frame takes with so many cells, as a multiple of one cell's. */
static inline double frame_cost(const ctck_align_item *a, int64_t cells) {
    return (double)(8 + cells) +
           (double)min64(a->target.columns.count, cells * a->kernels->lanes) / 2;
}

/* The best of the paths that have spelled just so many labels. */
static inline double best_after(const ctck_align_item *a, const ctck_row *row, int64_t labels) {
    return larger(state_at(a, row, labels, false), state_at(a, row, labels - 1, true));
}

/* The row before the first frame, in this memory. */
ctck_row ctck_first_row(const ctck_align_item *a, void *memory);

/* Extends the window up to this cell, with states of -inf. */
void ctck_widen_row(const ctck_align_item *a, ctck_row *row, int64_t end);

/* Fills the table with minus the regret of each column, and then of the two for wildcards, over a
 * group of frames at most. */
const double *ctck_regrets_of(const ctck_align_item *a, ctck_columns columns, ctck_range frames);

/* Moves a row over a group of frames at most. Unless `stored` is null, it gets each frame's row,
 * `row_bytes` apart. False if no cell can reach the goal, or after a cancel. */
bool ctck_advance_row(const ctck_align_item *a, ctck_goal goal, ctck_row *row, ctck_range frames,
                      char *stored, size_t row_bytes);

/* Takes the cells off the window's ends whose states all lie below `least`, but leaves one. */
void ctck_narrow_row(const ctck_align_item *a, ctck_row *row, double least);

/* Narrows the row before this frame to the bounds, and to the states that are `least` or more. */
void ctck_apply_bounds(const ctck_align_item *a, const ctck_align_bounds *bounds, int64_t frame,
                       double least, ctck_row *row);
