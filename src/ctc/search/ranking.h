/* The best candidates of a frame, in order. */
#pragma once

#include "base/sizes.h"

typedef struct {
    double key; /* See rank_key. */
    uint64_t
        order; /* Settles a tie: 1 + the class that it grew by, or 0, above its parent's slot. */
} ctck_candidate;

/* Adding this rounds a rank to 2^-35, so that sums which are equal but for rounding tie. */
static inline double rank_key(double rank) { return rank + 0x1.8p17; }

static inline uint64_t order_of(int64_t label, int64_t slot) {
    return (uint64_t)((label + 1) << 32 | slot);
}
static inline int32_t slot_of(ctck_candidate candidate) {
    return (int32_t)(candidate.order & INT32_MAX);
}

/* -1 for a prefix that stayed. */
static inline int32_t label_of(ctck_candidate candidate) {
    return (int32_t)(candidate.order >> 32) - 1;
}

static inline bool beats(ctck_candidate a, ctck_candidate b) {
    return a.key > b.key || (a.key == b.key && a.order < b.order);
}

/* Candidates wait in `fresh`, unsorted, until they are merged into `kept`. Each of the three arrays
 * has room for twice the width. */
typedef struct {
    ctck_candidate *kept, *fresh, *spare;
    int64_t kept_count, fresh_count, width;
    double threshold;
    ctck_candidate floor; /* What a candidate must beat. */
} ctck_ranking;

void ctck_clear_ranking(ctck_ranking *ranking);

/* Keeps the best, drops those that the threshold rules out, and raises the floor. */
void ctck_merge_fresh(ctck_ranking *ranking);
