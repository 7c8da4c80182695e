/* Telling that a language model was made for another vocabulary. */
#pragma once

#include "decoder/weights.h"

/* Ends each refusal of a model. */
#define UNLESS_UNCHECKED " (check_lm=False takes it as it is)"

/* All zeros before the first entry. */
typedef struct {
    double usable, skipped; /* Of unigram probability. */
    double most;            /* That of `example`. */
    ctck_text example;      /* The likeliest entry that was skipped. */
} ctck_coverage;

void ctck_count_entry(ctck_coverage *coverage, const ctck_ngram_model *model, uint32_t word,
                      bool usable);

/* Fails if over half of the probability was skipped. `unit` is "word" or "token". */
ctck_status ctck_check_coverage(const ctck_coverage *coverage, const ctck_ngram_model *model,
                                const char *unit);

/* The word that stands for a class in a model of NeMo's, or <unk>'s. */
uint32_t ctck_nemo_word(const ctck_ngram_model *model, int64_t class);

/* Fails if the model's entries are plainly such words. */
ctck_status ctck_check_not_nemo(const ctck_ngram_model *model, const ctck_vocabulary *vocabulary);

/* Fails if a model that is to score words is plainly one of characters or of phones, unless each
 * token is a word. */
ctck_status ctck_check_has_words(const ctck_ngram_model *model, const ctck_vocabulary *vocabulary);

/* The same where a lexicon writes words of its own, so that tokens are not the words. It passes
 * letters that the vocabulary cannot spell: those are words, said in phones. */
ctck_status ctck_check_has_lexicon_words(const ctck_coverage *coverage,
                                         const ctck_ngram_model *model);
