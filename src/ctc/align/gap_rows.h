/* The rows of an alignment with gaps. A position's gap state is the best path that has a gap open,
 * and has spelled or passed over just so many labels. */
#pragma once

#include "ctc/align/row.h"

/* The frames between two changes to a window's width. */
#define GAP_STEP_FRAMES LEAF_FRAMES

static inline double *gap_at(const ctck_align_item *a, const ctck_row *row, int64_t position) {
    int64_t lanes = a->kernels->lanes, cell = position >> __builtin_ctzll((uint64_t)lanes);
    return cell_at(a, row, cell) + 2 * lanes + (position & (lanes - 1));
}

/* The target's positions that the window holds. */
static inline ctck_range positions_of(const ctck_align_item *a, const ctck_row *row) {
    return (ctck_range){row->window.begin * a->kernels->lanes,
                        min64(row->window.end * a->kernels->lanes, a->target.labels + 1)};
}

/* The row before the first frame, in the first level's first row. */
ctck_row ctck_first_gap_row(const ctck_align_item *a);

/* Takes the cells off the window's ends whose states all lie below `least`, but leaves one. A state
 * before the position `needed` counts as having paid for the labels up to it. */
void ctck_narrow_gap_row(const ctck_align_item *a, ctck_row *row, double least, int64_t needed);

/* Extends the window to the states that a gap may raise to `least` within a step. */
void ctck_widen_gap_row(const ctck_align_item *a, ctck_goal goal, ctck_row *row, double least);

/* The gap at a position, once gaps have opened on this row. `opened` gets the position at which it
 * does so, or -1 if it was open before. */
double ctck_best_gap(const ctck_align_item *a, const ctck_row *row, int64_t position,
                     int64_t *opened);

typedef struct {
    int64_t position;
    bool in_gap;
    double state, total; /* The total has paid for the labels that are left. */
} ctck_path_end;

/* Of the best path, given the row after the last frame. */
ctck_path_end ctck_best_end(const ctck_align_item *a, const ctck_row *row);
