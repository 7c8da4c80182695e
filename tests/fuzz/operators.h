/* A case for each family of operators, and the batch that those on frames share. */
#pragma once

#include "call.h"

typedef struct {
    int64_t items, frames, classes, labels, blank, kind;
    int type;
    ctck_array *scores, *input_lengths, *targets, *target_lengths;
} batch;

batch draw_scores(void);
void draw_targets(batch *b, bool wildcards);

/* An item's true lengths, once a call has accepted the batch. */
int64_t frames_in(const batch *b, int64_t item);
int64_t labels_in(const batch *b, int64_t item);

void fuzz_loss(void);
void fuzz_hessian(void);
void fuzz_plan(void);
void fuzz_align(void);
void fuzz_search(void);
void fuzz_stream(void);
void fuzz_prefix(void);
void fuzz_class_loss(void);
void fuzz_selection(void);
void fuzz_text(void);
