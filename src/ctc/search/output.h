/* Checking and filling the caller's ctck_hypotheses. */
#pragma once

#include "ctc/sequence/batch.h"

/* `batch` gives the number of items, and the inputs to stay clear of, which may be null. */
ctck_status ctck_read_hypotheses(ctck_hypotheses *ours, const ctck_hypotheses *theirs,
                                 const ctck_batch *batch, int64_t most_paths, bool timed);

/* One hypothesis of one item. */
typedef struct {
    const ctck_hypotheses *all;
    int64_t item, path;
} ctck_place;

static inline bool has_room(ctck_place at, int64_t position) {
    return position < at.all->labels->shape[2];
}

static inline void write_label(ctck_place at, int64_t position, int32_t label) {
    if (has_room(at, position))
        ELEMENT(int32_t, at.all->labels, at.item, at.path, position, 0) = label;
}

/* `mass` is the label's probability, summed over the span. */
static inline void write_span(ctck_place at, int64_t position, ctck_range span, double mass) {
    if (at.all->spans && has_room(at, position)) {
        ELEMENT(int64_t, at.all->spans, at.item, at.path, position, 0) = span.begin;
        ELEMENT(int64_t, at.all->spans, at.item, at.path, position, 1) = span.end;
    }
    if (at.all->confidences && has_room(at, position))
        ELEMENT(double, at.all->confidences, at.item, at.path, position, 0) =
            mass / (double)length_of(span);
}

static inline void write_score(ctck_place at, int64_t length, double score) {
    ELEMENT(int32_t, at.all->lengths, at.item, at.path, 0, 0) = (int32_t)length;
    ELEMENT(double, at.all->scores, at.item, at.path, 0, 0) = score;
}

/* Marks the hypotheses from `at` on as absent, and sets the item's status. */
void ctck_close_item(ctck_place at, bool bad_number);
