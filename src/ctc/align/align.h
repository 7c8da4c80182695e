/* The alignment, as the library's other parts use it. */
#pragma once

#include "base/sizes.h"
#include "ctc/align/gaps.h"
#include "ctckit.h"

/* As ctck_align, for one item of two labels or more, whose first and last the path may leave out.
 * On a tie it does. `taken` gets the labels that it has, and only those get spans. */
ctck_status ctck_align_optional_ends(const ctck_context *context, const ctck_align_options *options,
                                     const ctck_array *scores, const ctck_array *targets,
                                     const ctck_alignments *alignments, ctck_range *taken);

/* Finds the passages of one item's best path with gaps. `possible` is false if a frame has no class
 * with any probability. */
ctck_status ctck_find_passages(const ctck_context *context, const ctck_align_options *options,
                               const ctck_array *scores, const ctck_array *targets, ctck_gaps *gaps,
                               bool *possible);
