/* The state of one beam search. */
#pragma once

#include "ctc/search/options.h"
#include "ctc/search/ranking.h"
#include "ctc/search/tree.h"

/* The frames of a label on some path. */
typedef struct {
    ctck_link link; /* To the span before. */
    int32_t begin, end;
    double mass;
} ctck_span;

/* The best single path of a prefix, among those that end in its label or among those that end in
 * the blank. Its last span is here, and the earlier ones are records in the beam's `spans`. */
typedef struct {
    double score;
    double mass; /* The last label's probability, summed over its span. */
    int32_t earlier;
    int32_t closed; /* The last span as a record, once another path has grown from it. */
    int32_t begin, end;
} ctck_path;

typedef struct {
    ctck_path blank, label;
} ctck_paths;

/* Prefixes by slot, best first. Log-probabilities are relative to the beam's `offset`. */
typedef struct {
    int32_t *node, *last;
    int32_t *parent; /* Its slot, or -1. */
    double *blank, *label, *total;
    ctck_paths *paths; /* With timestamps. */
} ctck_prefixes;

/* Looks at a beam before every `period`th frame. */
typedef struct {
    bool (*look)(void *user); /* False if there is no memory. Null if there is no watcher. */
    void *user;
    int64_t period, next_frame;
} ctck_watcher;

typedef struct {
    ctck_context context; /* For its allocator. */
    ctck_search_settings settings;
    const ctck_beam_kernels *kernels;
    void *memory;

    ctck_tree tree;
    ctck_arena spans;
    ctck_prefixes now, next;
    int64_t count;
    int64_t frames; /* Of this utterance. */
    double offset;

    /* Scratch for a frame: by class, and then by slot. */
    double *logs;
    int32_t *classes;
    ctck_ranking ranking;
    ctck_prefixes stayed;
    int32_t *moved;       /* -1, and then each slot's next one or -1. */
    uint64_t *child_bits; /* Bit (label % 64) of each child that is in the beam. */
    double *inherited, *never, *spare;
    double highest_total;
    int32_t *slots; /* A list of some of them. */

    /* With a scorer. It forbids the classes from `bounded_classes` on. */
    const ctck_bounded_scorer *bounded; /* Or null, and then the labels' terms are 0. */
    int64_t bounded_classes;
    int parts;
    ctck_bounds label_bounds[MOST_BOUND_PARTS];
    /* For most labels and for those that are apart: each slot's terms, with its score added to the
     * first part, and the highest of those with all of their features. */
    ctck_bounds prefix_bounds[2][MOST_BOUND_PARTS];
    ctck_bound highest[MOST_BOUND_PARTS][2];
    /* The states after the frame's best class, for the first slots, and then a spare one. */
    char *cached_states;
    double *cached_bonuses;

    ctck_watcher watcher;
} ctck_beam;

/* False if there is no memory. Either way, it is to be freed. It is then ready to start. */
bool ctck_init_beam(ctck_beam *beam, const ctck_context *context,
                    const ctck_search_settings *settings, ctck_isa isa);
void ctck_free_beam(ctck_beam *beam);

/* For a beam that is yet to start. Each node then ends in `node_bytes` of the watcher's own, a
 * multiple of 8. False if there is no memory, and then the beam can only be freed. */
bool ctck_watch_beam(ctck_beam *beam, ctck_watcher watcher, int64_t node_bytes);

static inline bool has_scorer(const ctck_beam *beam) {
    return beam->settings.scorer.extend != NULL;
}

static inline int64_t state_stride(const ctck_beam *beam) {
    return round_up((int64_t)beam->settings.scorer.state_bytes, 8);
}

#define MOST_CACHED_SLOTS 256

static inline int64_t cached_slots(const ctck_beam *beam) {
    return min64(beam->settings.width, MOST_CACHED_SLOTS);
}

/* Whether growing the prefix in `slot` by `label` needs a blank between. */
static inline bool repeats(const ctck_beam *beam, int64_t slot, int32_t label) {
    return beam->settings.merge_repeats && beam->now.last[slot] == label;
}

/* The paths of the prefix in `slot` on which `label` can start. */
static inline double start_for(const ctck_beam *beam, int64_t slot, int32_t label) {
    return (repeats(beam, slot, label) ? beam->now.blank : beam->now.total)[slot];
}

/* -1 if the node is not among the prefixes, or if its slot there was not noted. */
static inline int32_t find_slot(const ctck_tree *tree, const ctck_prefixes *prefixes, int64_t count,
                                int32_t number) {
    int32_t slot = node_at(tree, number)->slot;
    return slot < count && prefixes->node[slot] == number ? slot : -1;
}

static inline bool has_exact_child_bits(const ctck_beam *beam) {
    return beam->settings.classes <= 64;
}

static inline bool child_in_beam(const ctck_beam *beam, int64_t slot, int32_t label) {
    bool bit = beam->child_bits[slot] >> (label & 63) & 1;
    if (has_exact_child_bits(beam) || !bit)
        return bit;
    int32_t child = *child_entry(&beam->tree, beam->now.node[slot], label);
    return find_slot(&beam->tree, &beam->now, beam->count, child) >= 0;
}
