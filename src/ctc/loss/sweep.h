/* The forward sweep over the first half of an item's frames, or the backward one over the second.
 *
 * The inward pass runs both from their ends to the middle frame, which gives the total. Each then
 * goes on through the other's frames, outwards, where their product is the posterior. States of
 * negligible posterior are dropped there, and what is left is a narrow window of positions. The
 * inward pass is stored, or recomputed from checkpoints, only in the cone that this window reaches.
 *
 * A sweep's groups of frames are its steps, numbered from its outer end.
 */
#pragma once

#include "ctc/loss/item.h"

typedef struct {
    const ctck_item *item;
    bool backward;
    bool weighs; /* Its steps note their `log2_mass`. */
    int64_t steps, segment_steps;
    int64_t first_worker;
    char *memory;

    /* The positions that are live where the outward pass stands, which is before frame `boundary`.
     */
    bool narrowed; /* Until the outward pass starts, all are. */
    ctck_range window;
    int64_t boundary;

    /* The run in hand starts at step `origin` and stores the segment `goal`, or none for -1. */
    int64_t origin, goal;
    size_t stack_top;
} ctck_sweep;

ctck_sweep ctck_sweep_of(const ctck_item *item, bool backward);

static inline int64_t group_at(const ctck_sweep *sweep, int64_t step) {
    return sweep->backward ? sweep->item->groups - 1 - step : step;
}

static inline ctck_step *step_at(const ctck_sweep *sweep, int64_t step) {
    return &sweep->item->steps[group_at(sweep, step)];
}

static inline ctck_range inward_cells(const ctck_sweep *sweep, int64_t step) {
    return (ctck_range){step_at(sweep, step)->first_cell, step_at(sweep, step)->end_cell};
}

/* The cells that the inward pass leaves at the middle. Only a forward sweep may have no step. */
static inline ctck_range last_cells(const ctck_sweep *sweep) {
    return sweep->steps ? inward_cells(sweep, sweep->steps - 1) : (ctck_range){0, 1};
}

static inline int64_t segments_of(const ctck_sweep *sweep) {
    return ceil_div(sweep->steps, sweep->segment_steps);
}

static inline ctck_range steps_in(const ctck_sweep *sweep, int64_t segment) {
    int64_t first = segment * sweep->segment_steps;
    return (ctck_range){first, min64(first + sweep->segment_steps, sweep->steps)};
}

/* The row that the inward pass works on, and leaves at the middle. */
static inline char *live_row(const ctck_sweep *sweep) {
    return sweep->memory + sweep->item->layout->live;
}

static inline int64_t cell_bytes(const ctck_item *item) {
    return POSITION_REALS * item->layout->real_bytes * item->lattice->lanes;
}

static inline ctck_range moved(ctck_range range, int64_t by) {
    return (ctck_range){range.begin + by, range.end + by};
}

/* The cells that hold these positions, of those that the target has. */
static inline ctck_range cells_of(const ctck_item *item, ctck_range positions) {
    int shift = __builtin_ctz((unsigned)item->lattice->lanes);
    positions = intersect(positions, (ctck_range){0, item->target.labels + 1});
    return (ctck_range){positions.begin >> shift, ((positions.end - 1) >> shift) + 1};
}

/* The cells of a step that the inward pass computed, and that the window can reach. */
ctck_range ctck_cells_at(const ctck_sweep *sweep, int64_t step);

void ctck_clear_cells(const ctck_item *item, char *row, ctck_range cells);

/* A tile of a step, on the given row. If `stored`, the step is in the stored segment. */
ctck_tile ctck_tile_at(const ctck_sweep *sweep, int64_t step, ctck_range cells, char *row,
                       bool stored);

/* Fills these cells of a row with the states before the first step. */
void ctck_start_row(const ctck_sweep *sweep, char *row, ctck_range cells);

/* Moves a row over these steps, on up to `width` workers. Where they lead to the goal, it pushes
 * the checkpoints on the way and the goal's rows. */
void ctck_run_steps(ctck_sweep *sweep, char *row, ctck_range steps, int64_t width);

/* Stores a segment again. They are asked for in descending order. */
void ctck_recompute(ctck_sweep *sweep, int64_t segment);
