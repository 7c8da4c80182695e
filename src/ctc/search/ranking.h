/* The best candidates of a frame, in order. */
#pragma once

#include <math.h>

#include "kernels/kernels.h"

/* A candidate's key. Adding this rounds a rank to 2^-35, so that sums which are equal but for
 * rounding tie. */
static inline double rank_key(double rank) { return rank + 0x1.8p17; }

/* A candidate's order settles a tie: 1 + the class that it grew by, or 0, above its parent's slot.
 */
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

#define KEY_MARGIN 1e-9

/* A rank below any that beats the floor, by more than the rounding of keys and of bounds. */
static inline double level_of(ctck_candidate floor) {
    return floor.key - rank_key(0) - 1e-12 * fabs(floor.key) - KEY_MARGIN;
}

/* Each of a ranking's arrays has room for this many times the width, padded to MAX_LANES. */
#define RANKING_ROOM 3

/* Candidates wait in `unsorted` until they are merged into `sorted`. */
typedef struct {
    const ctck_beam_kernels *kernels;
    ctck_candidate *sorted, *unsorted, *spare;
    int64_t sorted_count, unsorted_count, width;
    int64_t crowded; /* At this `unsorted_count`, the floor is to be raised. */
    double threshold;
    ctck_candidate floor; /* What a candidate must beat. */
} ctck_ranking;

void ctck_clear_ranking(ctck_ranking *ranking);

/* Raises the floor to that of the candidates so far, or nearly, and drops those below it. */
void ctck_raise_floor(ctck_ranking *ranking);

/* Leaves in `sorted` the best candidates that the threshold allows. */
void ctck_sort_ranking(ctck_ranking *ranking);
