/* How a model that was read from ARPA text lies in memory.
 *
 * Every suffix and every context of an n-gram is in the model. One that the file does not list has
 * the probability NaN. A 1-gram's slot is its word's number.
 */
#pragma once

#include "lm/arpa/table.h"
#include "lm/arpa/words.h"

#define MAX_NGRAMS INT64_C(0x7fffffff) /* Of one order. */

/* The weights of an n-gram. */
enum { PROBABILITY, BACKOFF };

typedef struct {
    ctck_ngram_model base;
    float lift; /* The most that back-offs can add to a score. */
    ctck_words words;
    ctck_table tables[MAX_ORDER + 1]; /* By order, from 2. */
} ctck_arpa;

static inline const ctck_arpa *as_arpa(const ctck_ngram_model *model) {
    return (const ctck_arpa *)model;
}

static inline float *weights_of(const ctck_arpa *model, int order, uint32_t slot) {
    return order == 1 ? model->words.records[slot].weights
                      : table_entry(&model->tables[order], slot)->weights;
}

/* The words of the n-gram in a slot, oldest first. */
static inline void words_of(const ctck_arpa *model, int order, uint32_t slot, uint32_t *words) {
    for (; order > 1; order--) {
        const ctck_entry *entry = table_entry(&model->tables[order], slot);
        *words++ = entry->word;
        slot = entry->suffix;
    }
    *words = slot;
}

/* Fetches what a look-up of this n-gram and of each of its suffixes reads. */
PREFETCHER prefetch_suffixes(const ctck_arpa *model, const uint32_t *words, int order) {
    uint64_t hash = hash_before(0, words[order - 1]);
    for (int length = 2; length <= order; length++) {
        hash = hash_before(hash, words[order - length]);
        table_prefetch(&model->tables[length], hash);
    }
}
