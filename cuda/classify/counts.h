/* Counting the rows that are correct, and those that have a label. */
#pragma once

#include "common/row_teams.h"
#include "device/classify.h"

enum Outcome { IGNORED, WRONG, CORRECT };

/* Goes before the kernel that counts. */
void start_counts(ctck_queue_on_gpu *queue, const ctck_gpu_labels &labelled);

/* The whole block calls it, each team with its own row's outcome. */
DEVICE void count_rows(const ctck_array &counts, Team team, Outcome outcome) {
    if (!counts.data)
        return;
    int both = (outcome == CORRECT) << 16 | (outcome != IGNORED);
    if (team.size <= WARP)
        both = Team::block().sum(team.rank == 0 ? both : 0);
    if (thread_index() == 0) {
        atomic_add(&element<uint64_t>(counts, 0), (uint64_t)(both >> 16));
        atomic_add(&element<uint64_t>(counts, 1), (uint64_t)(both & 0xffff));
    }
}

DEVICE int64_t label_of(const ctck_gpu_labels &labelled, int64_t row) {
    return wrapped_integer_at(&labelled.labels, row * labelled.labels.strides[0]);
}
