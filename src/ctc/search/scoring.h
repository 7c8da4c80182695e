/* A scorer's part in a beam search. */
#pragma once

#include "ctc/search/beam.h"

static inline const ctck_scoring *scoring_at(const ctck_beam *beam, int64_t slot) {
    return scoring_of(node_at(&beam->tree, beam->now.node[slot]));
}

/* Scores the node of the empty prefix. */
void ctck_score_root(const ctck_beam *beam, ctck_node *root);

/* Scores a new node, whose parent is in `slot`. `is_best` tells that its label is the frame's best.
 */
void ctck_score_child(const ctck_beam *beam, ctck_node *node, int64_t slot, bool is_best);

/* Works out the frame's `prefix_bounds` and `highest`. */
void ctck_bound_prefixes(ctck_beam *beam);

/* Lists in `classes` those by which some prefix may beat the floor, and returns how many. */
int64_t ctck_list_scored_labels(ctck_beam *beam);

/* Adds to the ranking the prefixes that beat its floor when they grow by `label`. */
void ctck_rank_scored(ctck_beam *beam, int32_t label, bool is_best);
