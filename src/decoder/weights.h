/* What a word adds to a score. */
#pragma once

#include "decoder/label_limits.h"
#include "lm/ngram.h"

#define NATS_PER_LOG10 2.302585092994045684
#define LEAST_UNKNOWN_LOG10 (-7.0)
#define MAX_WEIGHT 1e6

typedef struct {
    const ctck_ngram_model *model; /* Or null, and then all the rest is 0. */
    uint32_t unknown;
    double lm_weight, word_bonus, unknown_penalty;
} ctck_weights;

/* A word or a token as the model sees it. */
typedef struct {
    uint32_t word;
    int32_t characters;
} ctck_term;

/* The natural log of the term's probability after `state`, which it advances. */
static inline double take_term(const ctck_weights *w, ctck_ngram_state *state, ctck_term term) {
    double score = ctck_ngram_step(w->model, *state, term.word, state);
    return NATS_PER_LOG10 * (term.word == w->unknown ? larger(score, LEAST_UNKNOWN_LOG10) : score);
}

static inline double weigh(const ctck_weights *w, ctck_term term, double lm) {
    return w->lm_weight * lm + (term.word == w->unknown ? w->unknown_penalty * term.characters : 0);
}

/* Takes and weighs the term, and adds its unweighted score to `lm`. */
static inline double charge(const ctck_weights *w, ctck_ngram_state *state, ctck_term term,
                            double *lm) {
    double score = take_term(w, state, term);
    *lm += score;
    return weigh(w, term, score);
}

/* Weighed without a context, or in the best one. */
static inline double weigh_alone(const ctck_weights *w, ctck_term term, bool best) {
    ctck_ngram_word word = ctck_ngram_word_at(w->model, term.word);
    double score = best ? larger(word.ceiling, word.unigram) : word.unigram;
    score = term.word == w->unknown ? larger(score, LEAST_UNKNOWN_LOG10) : score;
    return weigh(w, term, NATS_PER_LOG10 * score);
}

/* Not <unk>, <s> or </s>. */
static inline bool is_entry(const ctck_ngram_model *model, uint32_t word) {
    const ctck_ngram_summary *summary = ctck_ngram_summary_of(model);
    return word != summary->unknown && word != summary->begin && word != summary->end;
}

static inline ctck_text text_of_entry(const ctck_ngram_model *model, uint32_t word) {
    ctck_ngram_word entry = ctck_ngram_word_at(model, word);
    return (ctck_text){entry.text, entry.text + entry.length};
}
