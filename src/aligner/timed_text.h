/* A text that is being aligned: its labels, their best path, and what the model hears. */
#pragma once

#include "text/written.h"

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

/* A greedy search of these frames. It sets `heard` and `heard_spans`, which count from the first.
 */
ctck_status ctck_hear(ctck_timed_text *t, ctck_range frames);

/* Sets `heard_confidences` too, and the score of the best classes. */
ctck_status ctck_hear_and_weigh(ctck_timed_text *t, ctck_range frames, double *score);

/* [1, the frames, C] */
ctck_array ctck_scores_on(const ctck_timed_text *t, ctck_range frames);

/* How far the path's class lies below the best one, in nats. */
double ctck_regret_at(const ctck_timed_text *t, int64_t frame, int64_t best);

void ctck_free_timed_text(ctck_timed_text *t);
