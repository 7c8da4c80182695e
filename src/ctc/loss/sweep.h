/* Half of an item's lattice, from one end to the middle frame, and the sweeps over it.
 *
 * The first pass runs alpha over the first half and beta over the second, towards the middle. Each
 * then goes on through the other's half, outwards, where their product is the posterior. By then
 * the total is known, so states of negligible posterior are dropped, and what is left is a narrow
 * window of positions. The first pass is stored or recomputed only where that window can reach.
 *
 * A sweep's groups of frames are its steps, numbered from its outer end.
 */
#pragma once

#include "ctc/loss/item.h"

typedef struct {
    const ctck_item *item;
    bool backward; /* The later frames, whose first pass runs backward. */
    int64_t steps, segment_steps;
    int64_t first_worker;
    char *memory;

    /* The positions that are live where the outward pass stands, which is before frame `boundary`.
     */
    ctck_range window;
    int64_t boundary;

    /* The stored segment's rows start at this cell, and are this far apart. */
    int64_t first_stored_cell, stored_row_bytes;
} ctck_sweep;

ctck_sweep ctck_sweep_of(const ctck_item *item, bool backward);

static inline int64_t group_at(const ctck_sweep *sweep, int64_t step) {
    return sweep->backward ? sweep->item->groups - 1 - step : step;
}

static inline int64_t segments_of(const ctck_sweep *sweep) {
    return ceil_div(sweep->steps, sweep->segment_steps);
}

static inline ctck_range steps_in(const ctck_sweep *sweep, int64_t segment) {
    int64_t first = segment * sweep->segment_steps;
    return (ctck_range){first, min64(first + sweep->segment_steps, sweep->steps)};
}

/* The row that this half's first pass leaves at the middle. */
static inline char *live_row(const ctck_sweep *sweep) {
    return sweep->memory + sweep->item->layout->live;
}

static inline int64_t cell_bytes(const ctck_item *item) {
    return POSITION_REALS * item->layout->real_bytes * item->lattice->lanes;
}

/* The cells that hold these positions, of those that the target has. */
ctck_range ctck_cells_of(const ctck_item *item, ctck_range positions);

/* The cells of a step that lie on a whole path, and that the window can reach. */
ctck_range ctck_cells_at(const ctck_sweep *sweep, int64_t step);

void ctck_clear_cells(const ctck_item *item, char *row, ctck_range cells);

/* A tile of a step, on the given row. If `stored`, the step is in the stored segment. */
ctck_tile ctck_tile_at(const ctck_sweep *sweep, int64_t step, ctck_range cells, char *row,
                       bool stored);

/* Runs from the outer end to the middle. If `keep`, it stores the last segment and the checkpoints
 * that the others are recomputed from. */
void ctck_first_pass(ctck_sweep *sweep, bool keep);

/* Stores a segment again. They are asked for in descending order. */
void ctck_recompute(ctck_sweep *sweep, int64_t segment);
