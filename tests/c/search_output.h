/* All that a search can write, in guarded buffers. */
#pragma once

#include "check.h"

typedef struct {
    ctck_array labels, lengths, scores, spans, confidences, status;
    ctck_hypotheses all;
} output;

static inline void make_output(output *o, int64_t items, int64_t paths, int64_t room) {
    int64_t count = items * paths * room;
    o->labels = ctck_array_3d(guarded(count * 4), CTCK_INT32, items, paths, room);
    o->lengths = ctck_array_2d(guarded(items * paths * 4), CTCK_INT32, items, paths);
    o->scores = ctck_array_2d(guarded(items * paths * 8), CTCK_FLOAT64, items, paths);
    o->spans = ctck_array_4d(guarded(count * 16), CTCK_INT64, items, paths, room, 2);
    o->confidences = ctck_array_3d(guarded(count * 8), CTCK_FLOAT64, items, paths, room);
    o->status = ctck_array_1d(guarded(items * 4), CTCK_INT32, items);
    o->all = (ctck_hypotheses){sizeof o->all, &o->labels,      &o->lengths, &o->scores,
                               &o->spans,     &o->confidences, &o->status};
}

static inline bool same_output(const output *a, const output *b) {
    return same_bytes(&a->labels, &b->labels) && same_bytes(&a->scores, &b->scores) &&
           same_bytes(&a->spans, &b->spans);
}
