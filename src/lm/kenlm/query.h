/* Asking a KenLM binary. These are functions of a ctck_ngram_kind. */
#pragma once

#include "lm/model.h"

ctck_ngram_word ctck_kenlm_word_at(const ctck_ngram_model *base, uint32_t word);

void ctck_kenlm_find(const ctck_ngram_model *base, const ctck_field *texts, int count,
                     uint32_t *numbers);

float ctck_kenlm_step(const ctck_ngram_model *base, ctck_ngram_state state, uint32_t word,
                      ctck_ngram_state *next);

void ctck_kenlm_steps(const ctck_ngram_model *base, ctck_ngram_state *state, const uint32_t *words,
                      int count, double *scores);
