/* From the spans of the best path to the rest of an alignment. */
#pragma once

#include "ctc/align/trace.h"

/* Settles the wildcards' spans, writes the path and the confidences, and returns the score. */
double ctck_complete_alignment(const ctck_align_item *a, const ctck_alignments *output);
