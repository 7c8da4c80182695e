/* What a search asks of an n-gram model. Scores are log10, and always finite.
 *
 * A KenLM binary's n-grams are not read ahead, so its ceilings are 0. They fail only for a model
 * that gives a probability above 1, and then a search may miss a prefix at the edge of its beam.
 */
#pragma once

#include <stdbool.h>

#include "ctckit.h"

/* The longest run of latest words that can still change a score. Equal states have equal bytes, and
 * all zeros is the empty context. */
typedef struct {
    uint64_t low, high; /* What they hold is up to the kind of model. */
} ctck_ngram_state;

typedef struct {
    const char *text; /* It ends in a zero byte, and lives as long as the model. */
    size_t length;
    float unigram;
    float ceiling; /* No less than its score after any context. */
} ctck_ngram_word;

typedef struct {
    uint32_t words; /* They are numbered from 0, in the file's order. */
    /* Without it, every word's text is empty, though ctck_ngram_find still finds the word. */
    bool has_word_list;
    /* The numbers of <unk>, <s> and </s>. A file without <unk> gets one, at -100. Where it lacks
     * one of the other two, that number is <unk>'s. */
    uint32_t unknown, begin, end;
    ctck_ngram_state start; /* At the start of a sentence. */
} ctck_ngram_summary;

const ctck_ngram_summary *ctck_ngram_summary_of(const ctck_ngram_model *model);

ctck_ngram_word ctck_ngram_word_at(const ctck_ngram_model *model, uint32_t word);

/* The number of the word with these bytes, or <unk>'s. */
uint32_t ctck_ngram_find(const ctck_ngram_model *model, const char *text, size_t length);

/* The score of `word` after `state`, and the state that follows. */
float ctck_ngram_step(const ctck_ngram_model *model, ctck_ngram_state state, uint32_t word,
                      ctck_ngram_state *next);
