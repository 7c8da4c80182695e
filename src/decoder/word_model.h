/* A language model over words, which follows a word letter by letter.
 *
 * While some word of the model starts with the letters so far, the likeliest such word's unigram is
 * charged, and its own score replaces that at the end. Once none does, it is charged as unknown.
 */
#pragma once

#include "decoder/coverage.h"
#include "text/speller.h"

typedef struct {
    ctck_trie trie; /* From characters to the model's word. */
    /* By node: the log10 unigram of the likeliest word that starts that way, and 0 at the root. */
    LIST_OF(float) unigrams;
    bool ignores_case; /* As the model has only one. */
    double ceiling;    /* In nats: no less than any word's score, an unknown one's too. */
    ctck_coverage coverage;
} ctck_word_model;

typedef struct {
    int32_t word; /* The node of the last letter: 0 before the first, and NO_NODE if unknown. */
    int32_t node; /* The same with the punctuation since, which may prove to be inner. */
    int32_t characters, punctuation;
} ctck_word_state;

/* `words` starts zeroed, and is to be freed whatever happens. With `whole`, it also takes the
 * entries that the vocabulary cannot spell as one word, which only a lexicon can reach. */
ctck_status ctck_build_word_model(ctck_word_model *words, ctck_speller *speller, const ctck_lm *lm,
                                  bool whole);
void ctck_free_word_model(ctck_word_model *words, const ctck_context *context);

static inline int32_t next_in_word(const ctck_word_model *words, int32_t node, ctck_symbol symbol) {
    uint32_t code = symbol & CODE;
    if (words->ignores_case && code - 'a' >= 26)
        code = code - 'A' < 26 ? code + 32 : ctck_to_lower(code);
    return trie_child(&words->trie, node, code);
}

static inline ctck_term term_at(const ctck_word_model *words, const ctck_lm *lm, int32_t node,
                                int32_t characters) {
    int32_t word = trie_value(&words->trie, node);
    return (ctck_term){word == NO_VALUE ? lm->unknown : (uint32_t)word, characters};
}

/* What has been charged for a word that has come as far as this node. */
static inline float word_look_ahead(const ctck_word_model *words, const ctck_weights *weights,
                                    int32_t node) {
    return (float)(weights->lm_weight * (NATS_PER_LOG10 * words->unigrams.items[node]));
}

/* The bonus for one symbol, without the word bonus. */
static inline double step_word(const ctck_word_model *words, const ctck_weights *weights,
                               ctck_word_state *state, ctck_ngram_state *context,
                               ctck_symbol symbol, double *lm) {
    int32_t before = state->word;
    if (symbol & BOUNDARY) {
        ctck_term term = term_at(words, &weights->lm, before, state->characters);
        *state = (ctck_word_state){0};
        return before > 0 ? score_term(weights, context, term, lm) -
                                word_look_ahead(words, weights, before)
                          : 0;
    }
    if (symbol & PUNCTUATION) {
        state->node = before ? next_in_word(words, state->node, symbol) : 0;
        state->punctuation += before != 0;
        return 0;
    }
    int32_t added = state->punctuation + 1, node = next_in_word(words, state->node, symbol);
    *state = (ctck_word_state){node, node, state->characters + added, 0};
    if (before == NO_NODE)
        return weights->unknown_penalty * added;
    double now =
        node == NO_NODE
            ? score_term(weights, context, (ctck_term){weights->lm.unknown, state->characters}, lm)
            : word_look_ahead(words, weights, node);
    return now - word_look_ahead(words, weights, before);
}

/* No less than the bonus, without the word bonus, of any label that can end a word, or of any that
 * cannot. */
double ctck_bound_word(const ctck_word_model *words, const ctck_weights *weights,
                       const ctck_label_limits *limits, const ctck_word_state *state,
                       ctck_ngram_state context, bool can_end);
