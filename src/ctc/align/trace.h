/* Finding one item's best path; see ctc/align/layout.h. */
#pragma once

#include "ctc/align/item.h"

/* Writes the span of each label that the path has, and `labels` gets their range. With gaps it
 * writes the passages instead. False if no path has any probability, or after a cancel. There is at
 * least one frame, and each has a class that is possible. */
bool ctck_trace_best_path(const ctck_align_item *a, ctck_range *labels);
