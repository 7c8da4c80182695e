/* One item of an alignment, as the steps share it. */
#pragma once

#include "ctc/align/gaps.h"
#include "ctc/align/layout.h"
#include "ctc/sequence/frames.h"
#include "os/team.h"

typedef struct {
    ctck_team *team;
    const ctck_viterbi_kernels *kernels;
    const ctck_align_layout *layout;
    char *slot;
    ctck_reader reader;
    const ctck_summary *summaries;
    ctck_target target;
    bool optional_ends; /* A path may leave out the first label, and the last. */
    bool keeps_repeats;
    ctck_gaps *gaps; /* Or null. With them the result is passages, and there are no spans. */
    const ctck_array *spans;
    int64_t item;
} ctck_align_item;

static inline ctck_range span_at(const ctck_align_item *a, int64_t label) {
    return (ctck_range){ELEMENT(int64_t, a->spans, a->item, label, 0, 0),
                        ELEMENT(int64_t, a->spans, a->item, label, 1, 0)};
}

static inline void set_span(const ctck_align_item *a, int64_t label, ctck_range span) {
    ELEMENT(int64_t, a->spans, a->item, label, 0, 0) = span.begin;
    ELEMENT(int64_t, a->spans, a->item, label, 1, 0) = span.end;
}

static inline int32_t blank_of(const ctck_align_item *a) {
    return a->target.columns.classes[a->target.blank_column];
}

static inline bool is_speech(const ctck_align_item *a, int64_t frame) {
    return a->summaries[frame].best != blank_of(a);
}

static inline bool is_wildcard(const ctck_align_item *a, int64_t label) {
    return a->target.label_columns[label] >= a->target.columns.count;
}
