/* Hotwords, as an Aho-Corasick automaton over the trie of phrases.h.
 *
 * A begun match gets partial credit, a share of its weight, which it gives back if it fails.
 */
#pragma once

#include "decoder/trie_features.h"
#include "decoder/weights.h"
#include "text/phrases.h"
#include "text/speller.h"

typedef struct {
    double reward; /* Of the phrases that end here. */
    double credit; /* The partial credit of the phrases that have come this far. */
    /* Of this node and its fallbacks: with the start of a phrase, and without it. */
    uint64_t features[2];
    int32_t fallback; /* The longest end of this string that is also a node. */
    int32_t depth;
} ctck_hotword_node;

typedef struct {
    ctck_trie trie;
    LIST_OF(ctck_hotword_node) nodes;
    double most_step[2]; /* What one symbol gains in rewards and credit: a character, and a
                            boundary. */
} ctck_hotwords;

typedef struct {
    int32_t word; /* The node of the last letter or boundary. */
    /* The same with the punctuation since, or NO_NODE before a word's first letter. */
    int32_t node;
} ctck_hotword_state;

#define HOTWORD_START ((ctck_hotword_state){PHRASE_START, NO_NODE})

/* `hot` starts zeroed, and is to be freed whatever happens.  `weights` may be null. */
ctck_status ctck_build_hotwords(ctck_hotwords *hot, ctck_speller *speller,
                                const char *const *phrases, const double *weights, int64_t count);
void ctck_free_hotwords(ctck_hotwords *hot, const ctck_context *context);

static inline int32_t next_hotword_node(const ctck_hotwords *hot, int32_t node, uint32_t key) {
    for (;; node = hot->nodes.items[node].fallback) {
        int32_t child = trie_child(&hot->trie, node, key);
        if (child != NO_NODE || !node)
            return child == NO_NODE ? 0 : child;
    }
}

static inline double credit_of(const ctck_hotwords *hot, ctck_hotword_state state) {
    return hot->nodes.items[state.word].credit;
}

/* The reward for one symbol. */
static inline double step_hotwords(const ctck_hotwords *hot, ctck_hotword_state *state,
                                   ctck_symbol symbol) {
    bool begun = state->node != NO_NODE;
    if (!begun && symbol & (BOUNDARY | PUNCTUATION))
        return 0;
    if (symbol & BOUNDARY) {
        *state = (ctck_hotword_state){next_hotword_node(hot, state->word, ' '), NO_NODE};
        return hot->nodes.items[state->word].reward;
    }
    state->node = next_hotword_node(hot, begun ? state->node : state->word, symbol & CODE);
    state->word = symbol & PUNCTUATION ? state->word : state->node;
    return 0;
}

/* A prefix's terms in the bound on a label's rewards and change of credit. An unmatched label
 * breaks off the phrases that have begun, which give their credit back. */
static inline void bound_hotwords(const ctck_hotwords *hot, ctck_hotword_state state,
                                  ctck_bound terms[2]) {
    const ctck_hotword_node *nodes = hot->nodes.items;
    const ctck_hotword_node *node = &nodes[state.node == NO_NODE ? state.word : state.node];
    double credit = credit_of(hot, state);
    terms[false] = (ctck_bound){-credit, gain(node->credit - credit), node->features[false]};
    double ended = step_hotwords(hot, &state, SPACE) - credit;
    terms[true] =
        (ctck_bound){ended, ended + credit_of(hot, state), nodes[state.word].features[true]};
}

ctck_bound ctck_hotword_term(const ctck_hotwords *hot, ctck_label_symbols label);
