/* The index of a literal decoder, which reads labels as they are, and not as text. */
#pragma once

#include "decoder/matching.h"

typedef struct {
    int32_t earlier; /* The word before it with the same spelling, or NO_VALUE. */
    int32_t text;    /* Where it is in `texts`. */
    ctck_term term;
} ctck_literal_word;

/* A node of the trie of spellings. Its children lie side by side, by label, up to the next node's:
 * a search tries them in one frame, and waits mostly for memory. */
typedef struct {
    int32_t first_child;
    uint32_t children; /* Bit (label % 32) of each. */
    int32_t label;
    int32_t word; /* The last that it spells, or NO_VALUE. */
    /* In nats, of the model: the unigram of the likeliest word that goes on from here, the highest
     * such of its children, and no less than the score of any word that one more label ends. */
    float unigram, onward, ceiling;
} ctck_literal_node;

typedef struct {
    LIST_OF(ctck_term) terms; /* By class, without a lexicon. */

    LIST_OF(ctck_literal_node) nodes; /* The root comes first, and a spare one last. */
    LIST_OF(ctck_literal_word) words;
    LIST_OF(char) texts;     /* Each ends in a zero. */
    LIST_OF(bool) ends_word; /* By class. */
    int32_t optional;        /* The class that may stand between words, or -1. */
    int32_t fragment;        /* The word for a spelling's first labels, or NO_VALUE. */
    double fragment_bonus;
    bool ambiguous; /* Some labels can be read in two ways. */
    int64_t entries;
} ctck_literal_index;

static inline int32_t literal_child(const ctck_literal_index *index, int32_t parent,
                                    int32_t label) {
    const ctck_literal_node *nodes = index->nodes.items;
    int32_t at = nodes[parent].first_child, count = nodes[parent + 1].first_child - at;
    if (!(nodes[parent].children >> (label & 31) & 1))
        return NO_NODE;
    if (index->ends_word.count <= 32)
        return at + __builtin_popcount(nodes[parent].children & ((1U << (label & 31)) - 1));
    for (; count > 1; count -= count / 2)
        at += nodes[at + count / 2].label <= label ? count / 2 : 0;
    return nodes[at].label == label ? at : NO_NODE;
}

/* `index` starts zeroed, and is to be freed whatever happens. `lm` may lack a model. */
ctck_status ctck_build_literal_index(ctck_literal_index *index, const ctck_speller *speller,
                                     const ctck_lm *lm, const ctck_decoder_options *options);
void ctck_free_literal_index(ctck_literal_index *index, const ctck_context *context);
