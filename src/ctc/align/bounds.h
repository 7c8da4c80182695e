/* Which states may lie on a best path. docs/alignment.md has the rule and its proof. */
#pragma once

#include "ctc/align/row.h"

#define BOUND_STEPS 256

/* Entry i holds for the rows before the frames from i * step_frames to the next step. */
typedef struct {
    int64_t step_frames; /* A multiple of the kernels' group. */
    double total;        /* No less than the best path's regret. */
    double most_regret[BOUND_STEPS];
    int64_t first_position[BOUND_STEPS];
} ctck_align_bounds;

/* They admit every state where finding better ones would cost more than it saves. It uses the
 * memory of the levels' rows. */
void ctck_find_bounds(const ctck_align_item *a, ctck_align_bounds *bounds);

/* Narrows the row before this frame to the bounds, and to the states that are `least` or more. */
void ctck_apply_bounds(const ctck_align_item *a, const ctck_align_bounds *bounds, int64_t frame,
                       double least, ctck_row *row);
