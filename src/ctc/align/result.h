/* From the spans of the best path to the rest of an alignment. */
#pragma once

#include "ctc/align/item.h"

/* Settles the wildcards' spans, writes the path and the confidences, and returns the score.
 * `labels` are those that the path has. */
double ctck_complete_alignment(const ctck_align_item *a, ctck_range labels,
                               const ctck_alignments *output);
