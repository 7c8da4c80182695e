/* Giving a text's wildcards the times of the words that the model hears in their place. */
#pragma once

#include "text/written.h"

/* A text that is being aligned. */
typedef struct {
    ctck_speller speller; /* Has the labels. */
    ctck_written_words words;
    ctck_align_options options;
    ctck_array scores; /* [1, T, C] */
    int64_t delimiter; /* Among the classes of the scores, or -1. */

    LIST_OF(ctck_range) spans; /* By label. */
    LIST_OF(double) confidences;
    LIST_OF(int32_t) path;

    ctck_speller heard; /* Has the labels of the best classes on some frames. */
    LIST_OF(ctck_range) heard_spans;
    LIST_OF(double) heard_confidences;
} ctck_timed_text;

/* Sets `heard` and `heard_spans`, which count from the first of these frames. */
ctck_status ctck_hear(ctck_timed_text *t, ctck_range frames);

/* Sets `heard_confidences` too, and the score of the best classes. */
ctck_status ctck_hear_and_weigh(ctck_timed_text *t, ctck_range frames, double *score);

/* [1, the frames, C] */
ctck_array ctck_scores_on(const ctck_timed_text *t, ctck_range frames);

/* A wildcard ties with whatever the model emits, so the best path lets it take the tail of the
 * label before it, and any delimiters. This moves those boundaries, among the labels that the path
 * has. The path's classes stay as they are. A wildcard in whose place nothing is heard gets a
 * confidence of 0. */
ctck_status ctck_time_wildcards(ctck_timed_text *t, ctck_range labels);
