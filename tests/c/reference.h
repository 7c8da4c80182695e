/* A plain CTC loss to test against. */
#pragma once

#include "check.h"

/* One item, with packed scores. */
typedef struct {
    int type, kind;
    int64_t frames, classes, labels, blank;
    void *scores;
    int32_t *target;
} problem;

/* Guarded buffers of normal logits times `scale`, or their probabilities, and random labels. */
problem random_problem(int type, int kind, int64_t frames, int64_t classes, int64_t labels,
                       double scale);

/* The probability of a class on each frame, as the kind defines it. */
void reference_probabilities(const problem *p, int64_t frame, double *row);

/* Returns the loss, and fills [frames, classes] posteriors. Scores are above -2^36, or -inf. */
double reference_loss(const problem *p, double *posteriors);

/* Runs ctck_ctc_loss with `softmax_grad`, and holds it to the stated bounds. */
void check_against_reference(const problem *p);
