/* The index of a literal decoder, which reads labels as they are, and not as text. */
#pragma once

#include "decoder/matching.h"

typedef struct {
    int32_t earlier; /* The word before it with the same spelling, or NO_VALUE. */
    int32_t text;    /* Where it is in `texts`. */
    ctck_term term;
} ctck_literal_word;

/* In nats, of the model. */
typedef struct {
    float unigram; /* Of the likeliest word that goes on from a node. */
    float ceiling; /* No less than the score of any word that one more label ends. */
} ctck_outlook;

typedef struct {
    LIST_OF(ctck_term) terms; /* By class, without a lexicon. */

    ctck_trie trie; /* From labels to the last word that they spell. */
    LIST_OF(ctck_literal_word) words;
    LIST_OF(char) texts;            /* Each ends in a zero. */
    LIST_OF(ctck_outlook) outlooks; /* By node. */
    LIST_OF(bool) ends_word;        /* By class. */
    int32_t optional;               /* The class that may stand between words, or -1. */
    int32_t fragment;               /* The word for a spelling's first labels, or NO_VALUE. */
    double fragment_bonus;
    bool ambiguous; /* Some labels can be read in two ways. */
    int64_t entries;
} ctck_literal_index;

/* `index` starts zeroed, and is to be freed whatever happens. `lm` may lack a model. */
ctck_status ctck_build_literal_index(ctck_literal_index *index, const ctck_speller *speller,
                                     const ctck_lm *lm, const ctck_decoder_options *options);
void ctck_free_literal_index(ctck_literal_index *index, const ctck_context *context);
