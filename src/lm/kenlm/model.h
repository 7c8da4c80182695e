/* A model that is a KenLM binary, asked where it lies.
 *
 * Opening reads only the header and the word list. The tables may be damaged, so a look-up checks
 * each number that it takes from them before it follows it.
 */
#pragma once

#include "lm/kenlm/layout.h"

/* A state is the words of its context, from the newest in the lowest bits: each as its number plus
 * one, in `state_bits`. */
typedef struct {
    ctck_ngram_model base;
    ctck_mapping file;
    bool is_mapped; /* Or else the file's bytes are from the allocator. */
    ctck_kenlm_layout layout;
    uint32_t state_bits;
    const char **texts; /* With a word list: where each word starts, and then where they end. */
} ctck_kenlm;

static inline const ctck_kenlm *as_kenlm(const ctck_ngram_model *model) {
    return (const ctck_kenlm *)model;
}
