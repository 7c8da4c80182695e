/* A lower bound on the regret to come, from the number of labels that a state has yet to spell. */
#pragma once

#include "ctc/align/row.h"

/* For each column, in the units of frame_cost. */
#define LABELS_LEFT_COST 3

/* Raises `first_position` past the states that lie too far behind. */
void ctck_bound_by_labels_left(const ctck_align_item *a, ctck_align_bounds *bounds);
