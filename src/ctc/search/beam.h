/* The state of one beam search, and its step over a frame. */
#pragma once

#include "ctc/search/options.h"
#include "ctc/search/ranking.h"
#include "ctc/search/tree.h"
#include "kernels/kernels.h"
#include "os/team.h"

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

#define MOST_TRIED_SLOTS 256

/* Prefixes by slot, best first. Log-probabilities are relative to the beam's `offset`. */
typedef struct {
    int32_t *node, *parent, *last;
    double *blank, *label, *total;
    ctck_paths *paths; /* With timestamps. */
} ctck_prefixes;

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
    int32_t *parent_slot; /* Or -1. */
    uint64_t *child_bits; /* Bit (label % 64) of each child that is in the beam. */
    double *inherited, *last_log, *never;
    double *most[2], *ceiling[2]; /* As a scoring's `bound`. The second is only for a scorer. */
    /* A scorer's states after the frame's best class, for the first slots, and then a spare one. */
    char *tried_states;
    double *tried_bonuses;
} ctck_beam;

/* False if there is no memory. Either way, it is to be freed. It is then ready to start. */
bool ctck_init_beam(ctck_beam *beam, const ctck_context *context,
                    const ctck_search_settings *settings, ctck_isa isa);
void ctck_free_beam(ctck_beam *beam);

/* Starts an utterance, with the empty prefix alone. */
void ctck_start_beam(ctck_beam *beam);

/* False after a cancel or without memory, and then the frame has not been taken. */
bool ctck_step_beam(ctck_beam *beam, ctck_team *team, ctck_rows row, const ctck_summary *summary);

static inline bool has_scorer(const ctck_beam *beam) {
    return beam->settings.scorer.extend != NULL;
}

static inline int64_t state_stride(const ctck_beam *beam) {
    return round_up((int64_t)beam->settings.scorer.state_bytes, 8);
}

static inline int64_t tried_slots(const ctck_beam *beam) {
    return min64(beam->settings.width, MOST_TRIED_SLOTS);
}

/* Asks the scorer about a new node, whose state is filled. */
void ctck_set_scoring(const ctck_beam *beam, ctck_node *node, double bonus);

/* Whether growing the prefix in `slot` by `label` needs a blank between. */
static inline bool repeats(const ctck_beam *beam, int64_t slot, int32_t label) {
    return beam->settings.merge_repeats && beam->now.last[slot] == label;
}
