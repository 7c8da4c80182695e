/* A lower bound on the regret to come, from what the target nowhere spells. */
#pragma once

#include "ctc/align/row.h"

/* Lowers `most_regret` by what every path must yet gather. The target has no wildcard. `rises` are
 * the beam search's, and tell where to look. It spends about `allowed` at most, in the units of
 * frame_cost, and works in `memory`. */
void ctck_bound_by_substrings(const ctck_align_item *a, const float *rises, double allowed,
                              void *memory, size_t bytes, ctck_align_bounds *bounds);
