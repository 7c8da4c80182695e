/* What the GPU's kernels ask of any plan. */
#pragma once

#include "base/sizes.h"
#include "device/loss.h"

/* Blocks overlap by this many positions: more saves launches, and repeats more work. */
#define LEAST_OVERLAP 32
#define MOST_OVERLAP 128

/* More labels than frames need no room, as they have no path. */
static inline int64_t positions_of(const ctck_loss_plan *plan) {
    return min64(plan->max_label, plan->max_time) + 1;
}

static inline int64_t least_blocks(const ctck_loss_plan *plan) {
    int64_t positions = positions_of(plan);
    return positions <= GPU_MOST_POSITIONS
               ? 1
               : ceil_div(positions, GPU_MOST_POSITIONS - LEAST_OVERLAP);
}

static inline int64_t ends_of(const ctck_loss_plan *plan) { return plan->max_time < 2 ? 1 : 2; }
