/* A checked batch of scores with its lengths and targets, as sequence operators take it. */
#pragma once

#include "base/array.h"

typedef struct {
    const ctck_array *scores, *input_lengths, *targets, *target_lengths;
    int64_t items, classes, blank;
    int kind;
    int64_t max_frames, max_labels; /* Of the real lengths. */
} ctck_batch;

/* `value` is within [least, most]; `most` is a stated limit. */
ctck_status ctck_check_count(int64_t value, const char *name, int64_t least, int64_t most);

ctck_status ctck_check_kind(int kind);
const char *ctck_kind_name(int kind);

/* Starts a batch. */
ctck_status ctck_check_scores(ctck_batch *batch, const ctck_array *scores,
                              const ctck_array *input_lengths, int64_t blank, int kind);

/* Adds its targets, and checks each label. */
ctck_status ctck_check_targets(ctck_batch *batch, const ctck_array *targets,
                               const ctck_array *target_lengths);

static inline int64_t frames_of(const ctck_batch *batch, int64_t item) {
    const ctck_array *lengths = batch->input_lengths;
    return lengths ? integer_at(lengths, item * lengths->strides[0]) : batch->scores->shape[1];
}

static inline int64_t labels_of(const ctck_batch *batch, int64_t item) {
    const ctck_array *lengths = batch->target_lengths, *targets = batch->targets;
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
