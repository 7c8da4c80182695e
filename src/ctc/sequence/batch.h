/* A checked batch of scores with its lengths and targets, as sequence operators take it. */
#pragma once

#include "base/arguments.h"
#include "base/array.h"

typedef struct {
    const ctck_array *scores, *input_lengths, *targets, *target_lengths;
    int64_t items, classes, blank;
    int kind;
    bool wildcards;                 /* Whether CTCK_WILDCARD is a label. */
    int64_t max_frames, max_labels; /* Of the real lengths, or for those on a GPU of the arrays. */
} ctck_batch;

/* Starts a batch. */
ctck_status ctck_check_scores(ctck_batch *batch, const ctck_array *scores,
                              const ctck_array *input_lengths, int64_t blank, int kind);

/* The same for an operator that runs on a GPU too. Lengths that lie there are not read. */
ctck_status ctck_check_scores_anywhere(ctck_batch *batch, const ctck_array *scores,
                                       const ctck_array *input_lengths, int64_t blank, int kind);

/* Adds its targets, and checks each label, unless they or their lengths are on a GPU. */
ctck_status ctck_check_targets(ctck_batch *batch, const ctck_array *targets,
                               const ctck_array *target_lengths);

/* As ctck_check_output_array, and it is apart from the targets and lengths too. */
ctck_status ctck_check_output(const ctck_batch *batch, const ctck_array *output, const char *name,
                              int rank, unsigned types, const int64_t *shape);

static inline int64_t frames_of(const ctck_batch *batch, int64_t item) {
    const ctck_array *lengths = batch->input_lengths;
    return lengths ? integer_at(lengths, item * lengths->strides[0]) : batch->scores->shape[1];
}

static inline int64_t labels_of(const ctck_batch *batch, int64_t item) {
    const ctck_array *lengths = batch->target_lengths, *targets = batch->targets;
    if (!targets)
        return 0;
    return lengths ? integer_at(lengths, item * lengths->strides[0])
                   : targets->shape[targets->rank - 1];
}

/* The offset in `targets` of an item's label. `before` counts the labels of all earlier items. */
static inline int64_t label_offset(const ctck_batch *batch, int64_t item, int64_t before,
                                   int64_t position) {
    const int64_t *strides = batch->targets->strides;
    return batch->targets->rank == 1 ? (before + position) * strides[0]
                                     : item * strides[0] + position * strides[1];
}

/* [T, C] on the CPU, as [1, T, C]. */
static inline ctck_array as_batch(const ctck_array *item) {
    return (ctck_array){item->data, item->type, .rank = 3,
                        .shape = {1, item->shape[0], item->shape[1]},
                        .strides = {0, item->strides[0], item->strides[1]}};
}
