/* The labels of a beam's hypotheses: reading them, and forgetting those that are settled. All of it
 * needs timestamps. */
#pragma once

#include "base/list.h"
#include "ctc/search/beam.h"

typedef struct {
    int32_t label, node;
    int32_t begin, end; /* The beam's frames. */
    double mass;
} ctck_timed_label;

typedef LIST_OF(ctck_timed_label) ctck_labelling;

/* Replaces `to` with the labels in `slot`, at their times on one of its two paths. */
ctck_status ctck_read_labelling(const ctck_beam *beam, int64_t slot, const ctck_path *path,
                                ctck_labelling *to);

/* Keeps the slots that `kept` marks, of which the first is one, and takes off their first `count`
 * labels. Those are the same in all, and each has a further one. The scores and the scorer's states
 * stay. The beam then counts its frames from a later one, whose old number is returned. */
int64_t ctck_cut_beam(ctck_beam *beam, const bool *kept, int64_t count);
