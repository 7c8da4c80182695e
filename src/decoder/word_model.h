/* A language model over words, which follows a word letter by letter.
 *
 * While some word of the model starts with the letters so far, the likeliest such word's unigram is
 * charged, and its own score replaces that at the end. Once none does, it is charged as unknown.
 *
 * With a partial word penalty, a word's score and bonus wait for its end instead. Until then it is
 * ranked by that penalty, whose growth with the length keeps unknown words from running together.
 */
#pragma once

#include "decoder/coverage.h"
#include "decoder/matching.h"
#include "decoder/trie_features.h"

/* Where unknown words keep the model's own score, those that the unigrams lack stay in the trie. */
enum { UNLISTED = 1, ONLY_UNLISTED_BELOW = 2 };

typedef struct {
    ctck_trie trie; /* From characters to the model's word, which for an extra word is <unk>. */
    bool complete; /* Not where the model's words cannot be listed: it then has only extra words. */
    /* By node: the log10 unigram of the likeliest word that starts that way, and 0 at the root. */
    LIST_OF(float) unigrams;
    ctck_features features;
    LIST_OF(uint8_t) unlisted; /* By node, of the flags above. Null if there are none. */
    bool ignores_case;         /* As the model has only one. */
    bool turkish;
    double ceiling; /* In nats: no less than any word's score, an unknown one's too. */
    ctck_coverage coverage;
} ctck_word_model;

typedef struct {
    int32_t word; /* The node of the last letter: 0 before the first, and NO_NODE if unknown. */
    int32_t node; /* The same with the punctuation since, which may prove to be inner. */
    int32_t characters, punctuation;
} ctck_word_state;

/* `words` starts zeroed, and is to be freed whatever happens. With `whole`, it also takes the
 * entries that the vocabulary cannot spell as one word, which only a lexicon can reach. `unigrams`
 * may be null. */
ctck_status ctck_build_word_model(ctck_word_model *words, ctck_speller *speller, const ctck_lm *lm,
                                  const ctck_text *unigrams, ctck_extra_words *extra, bool whole);
void ctck_free_word_model(ctck_word_model *words, const ctck_context *context);

static inline uint32_t key_in_word(const ctck_word_model *words, uint32_t code) {
    if (!words->ignores_case || code - 'a' < 26)
        return code;
    return code - 'A' < 26 && !words->turkish ? code + 32 : ctck_fold_case(code, words->turkish);
}

static inline int32_t next_in_word(const ctck_word_model *words, int32_t node, ctck_symbol symbol) {
    return trie_child(&words->trie, node, key_in_word(words, symbol & CODE));
}

static inline bool has_flag(const ctck_word_model *words, int32_t node, uint8_t flag) {
    return words->unlisted.items && words->unlisted.items[node] & flag;
}

static inline ctck_term term_at(const ctck_word_model *words, const ctck_lm *lm, int32_t node,
                                int32_t characters) {
    int32_t word = trie_value(&words->trie, node);
    return word == NO_VALUE ? unknown_term(lm, characters)
                            : (ctck_term){(uint32_t)word, has_flag(words, node, UNLISTED)};
}

/* What has been charged for a word that has come as far as this node. */
static inline float word_look_ahead(const ctck_word_model *words, const ctck_weights *weights,
                                    int32_t node) {
    double penalty =
        has_flag(words, node, ONLY_UNLISTED_BELOW) ? -gain(-weights->unknown_penalty) : 0;
    return (float)(weights->lm_weight * (NATS_PER_LOG10 * words->unigrams.items[node]) + penalty);
}

#define USUAL_WORD_LENGTH 6.0

/* At most 0, and it never rises within a word. The scorer charges it, and gives it back. */
static inline double partial_word_charge(const ctck_word_model *words, const ctck_weights *weights,
                                         const ctck_word_state *state) {
    if (state->word != NO_NODE && !has_flag(words, state->word, ONLY_UNLISTED_BELOW))
        return 0;
    return weights->partial_word_penalty * larger(1, state->characters / USUAL_WORD_LENGTH);
}

/* The bonus for one symbol, without the word bonus. */
static inline double step_word(const ctck_word_model *words, const ctck_weights *weights,
                               ctck_word_state *state, ctck_ngram_state *context,
                               ctck_symbol symbol, double *lm) {
    int32_t before = state->word;
    bool waits = weights->partial_word_penalty < 0;
    if (symbol & BOUNDARY) {
        ctck_term term = term_at(words, &weights->lm, before, state->characters);
        *state = (ctck_word_state){0};
        if (waits)
            return before ? score_term(weights, context, term, lm) + weights->word_bonus : 0;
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
    if (waits)
        return before ? 0 : -weights->word_bonus;
    if (before == NO_NODE)
        return weights->letter_penalty * added;
    double now = node == NO_NODE ? score_term(weights, context,
                                              unknown_term(&weights->lm, state->characters), lm)
                                 : word_look_ahead(words, weights, node);
    return now - word_look_ahead(words, weights, before);
}

/* The terms of a prefix, and of a label, in the bound on the bonus without the word bonus. The
 * label's takes weights in the best context. */
void ctck_bound_word(const ctck_word_model *words, const ctck_weights *weights,
                     const ctck_label_limits *limits, const ctck_word_state *state,
                     ctck_ngram_state context, ctck_bound terms[2]);
ctck_bound ctck_word_term(const ctck_word_model *words, const ctck_weights *weights,
                          ctck_label_symbols label);
