/* What a word adds to a score. */
#pragma once

#include "decoder/label_limits.h"
#include "lm/ngram.h"

#define NATS_PER_LOG10 2.302585092994045684
#define MAX_WEIGHT 1e6

/* A language model, as a decoder reads it. */
typedef struct {
    const ctck_ngram_model *model; /* Or null. */
    uint32_t unknown;
    bool per_word;        /* An unknown word pays the penalty once, and not for each character. */
    bool scores_end;      /* Of the sentence. */
    bool checked;         /* One that seems not to fit the vocabulary is refused. */
    double least_unknown; /* The floor of <unk>'s log10 probability. */
    ctck_ngram_state start;
} ctck_lm;

/* All 0 without a model. */
typedef struct {
    ctck_lm lm;
    double lm_weight, word_bonus, unknown_penalty;
    double partial_word_penalty; /* If not 0, it ranks begun words in place of the look-ahead. */
    double letter_penalty;       /* For each further character of a word that is already unknown. */
    /* Upper bounds on weighted scores in any context, without the word bonus: of any word and of an
     * unknown one, both without the penalty, and of a lexicon's entry. */
    double most_word, most_unknown, most_entry;
    bool in_best_context; /* Each word gets the most that it can in any context, for a bound. */
} ctck_weights;

/* A word or a token as the model sees it. */
typedef struct {
    uint32_t word;
    int32_t penalties; /* How many times it pays the unknown penalty. */
} ctck_term;

static inline double with_floor(const ctck_lm *lm, uint32_t word, double log10) {
    return word == lm->unknown ? larger(log10, lm->least_unknown) : log10;
}

static inline double in_nats(const ctck_lm *lm, uint32_t word, double log10) {
    return NATS_PER_LOG10 * with_floor(lm, word, log10);
}

static inline ctck_term unknown_term(const ctck_lm *lm, int32_t characters) {
    return (ctck_term){lm->unknown, lm->per_word ? characters > 0 : characters};
}

static inline ctck_term term_for(const ctck_lm *lm, uint32_t word, int32_t characters) {
    return word == lm->unknown ? unknown_term(lm, characters) : (ctck_term){word, 0};
}

static inline double weigh(const ctck_weights *w, double nats, int32_t penalties) {
    return w->lm_weight * nats + w->unknown_penalty * penalties;
}

/* In nats: a word's score without a context, and the most that it can get in any. */
static inline double unigram_of(const ctck_lm *lm, uint32_t word) {
    return in_nats(lm, word, ctck_ngram_word_at(lm->model, word).unigram);
}

static inline double ceiling_of(const ctck_lm *lm, uint32_t word) {
    ctck_ngram_word entry = ctck_ngram_word_at(lm->model, word);
    return in_nats(lm, word, larger(entry.ceiling, entry.unigram));
}

/* The term's weighted score after `context`, which it advances. The unweighted one is added to
 * `lm`. */
static inline double score_term(const ctck_weights *w, ctck_ngram_state *context, ctck_term term,
                                double *lm) {
    double nats = w->in_best_context
                      ? ceiling_of(&w->lm, term.word)
                      : in_nats(&w->lm, term.word,
                                ctck_ngram_step(w->lm.model, *context, term.word, context));
    *lm += nats;
    return weigh(w, nats, term.penalties);
}

/* Not <unk>, <s> or </s>. */
static inline bool is_ordinary_word(const ctck_ngram_model *model, uint32_t word) {
    const ctck_ngram_summary *summary = ctck_ngram_summary_of(model);
    return word != summary->unknown && word != summary->begin && word != summary->end;
}

static inline ctck_text text_of_word(const ctck_ngram_model *model, uint32_t word) {
    ctck_ngram_word entry = ctck_ngram_word_at(model, word);
    return (ctck_text){entry.text, entry.text + entry.length};
}
