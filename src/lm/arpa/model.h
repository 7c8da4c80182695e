/* How a model lies in memory.
 *
 * Every suffix and every context of an n-gram is in the model. One that the file does not list has
 * the probability NaN. A 1-gram's slot is its word's number.
 */
#pragma once

#include <math.h>

#include "lm/ngram.h"
#include "lm/table.h"
#include "lm/words.h"

#define MAX_ORDER 16
#define MAX_NGRAMS INT64_C(0x7fffffff) /* Of one order. */

/* The weights of an n-gram. */
enum { PROBABILITY, BACKOFF };

/* The back-off of an n-gram that has none and starts no longer one: a state can forget it. */
#define DEAD_END (-0.0f)

static inline bool is_dead_end(float backoff) { return backoff == 0 && signbit(backoff); }

struct ctck_ngram_model {
    ctck_ngram_summary summary;
    int32_t order;
    float lift; /* The most that back-offs can add to a score. */
    ctck_words words;
    ctck_table tables[MAX_ORDER + 1]; /* By order, from 2. */
    ctck_context allocator;
};

static inline float *weights_of(const ctck_ngram_model *model, int order, uint32_t slot) {
    return order == 1 ? model->words.records[slot].weights
                      : table_entry(&model->tables[order], slot)->weights;
}

/* The words of the n-gram in a slot, oldest first. */
static inline void words_of(const ctck_ngram_model *model, int order, uint32_t slot,
                            uint32_t *words) {
    for (; order > 1; order--) {
        const ctck_entry *entry = table_entry(&model->tables[order], slot);
        *words++ = entry->word;
        slot = entry->suffix;
    }
    *words = slot;
}

/* The number of <unk>, <s> or </s>, if the text is one of them in any case, and else NO_WORD. */
uint32_t ctck_ngram_mark(const ctck_ngram_model *model, ctck_field text);

/* Takes ctck_ngram_step for each word in turn, and stores the scores. */
void ctck_ngram_steps(const ctck_ngram_model *model, ctck_ngram_state *state,
                      const ctck_field *words, int count, double *scores);

/* The most words that it takes at once. */
enum { MAX_STEPS = 32 };

/* Fetches what a look-up of this n-gram and of each of its suffixes reads. */
PREFETCHER prefetch_suffixes(const ctck_ngram_model *model, const uint32_t *words, int order) {
    uint64_t hash = hash_before(0, words[order - 1]);
    for (int length = 2; length <= order; length++) {
        hash = hash_before(hash, words[order - length]);
        table_prefetch(&model->tables[length], hash);
    }
}
