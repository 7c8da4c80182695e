/* The Viterbi recursion over the graph, with a new path starting on every frame.
 *
 * Regret never falls, so a path is dropped once it is past the budget of every phrase that it could
 * become. That loses no match, and leaves few paths on a trained model's scores.
 */
#pragma once

#include "find/graph.h"

typedef struct {
    double regret;
    int32_t cell, start;
} ctck_partial_match;

/* A phrase's best match with this end. Of equals, it is the one that starts first. */
typedef struct {
    double regret;
    int32_t start, end;
    int32_t earlier; /* The phrase's hit before this one, or NO_VALUE. */
} ctck_hit;

typedef LIST_OF(ctck_partial_match) ctck_partial_matches;
typedef LIST_OF(ctck_hit) ctck_hits;

/* One worker's. Set the first three fields, with the graph's query, and zero the rest. */
typedef struct {
    const ctck_regrets *regrets;
    ctck_team *team;
    ctck_graph graph;

    ctck_range phrases;    /* Those that are looked for. */
    LIST_OF(double) reach; /* By node: the most budget of those at or below it, or -1. */
    LIST_OF(int32_t) first_cells[START_STATES]; /* Of the labels that start them. */
    ctck_partial_matches paths, next;
    int64_t work; /* Since the last poll. */
} ctck_sweeper;

ctck_status ctck_start_sweeper(ctck_sweeper *sweeper);
void ctck_free_sweeper(ctck_sweeper *sweeper);

ctck_status ctck_look_for(ctck_sweeper *sweeper, ctck_range phrases);

/* Appends the hits that lie within these frames. `latest` has a place for each phrase that is
 * looked for, and gets its last hit or NO_VALUE. It stops early once there are over `most_hits`,
 * and `frames.end` is then how far it came. */
ctck_status ctck_sweep_frames(ctck_sweeper *sweeper, ctck_range *frames, int64_t most_hits,
                              ctck_hits *hits, int32_t *latest);

/* Counts work, in steps of a path, and now and then asks whether to stop. */
ctck_status ctck_count_work(ctck_sweeper *sweeper, int64_t work);

static inline double confidence_of(const ctck_phrase *phrase, double regret) {
    return exp(-regret / phrase->labels);
}
