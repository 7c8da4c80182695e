#include "lm/arpa/kind.h"

#include "base/sizes.h"
#include "base/workspace.h"
#include "lm/arpa/model.h"
#include "lm/arpa/write.h"

static ctck_ngram_word word_at(const ctck_ngram_model *base, uint32_t word) {
    const ctck_arpa *model = as_arpa(base);
    const ctck_word_record *record = &model->words.records[word];
    return (ctck_ngram_word){word_text(&model->words, word), word_length(&model->words, word),
                             record->weights[PROBABILITY], record->best + model->lift};
}

static void find(const ctck_ngram_model *base, const ctck_field *texts, int count,
                 uint32_t *numbers) {
    ctck_words_find_all(&as_arpa(base)->words, texts, count, numbers);
}

/* The probability of the longest n-gram that is listed, plus the back-offs of longer contexts. A
 * state is the length of its context, and that n-gram's slot. */
static float step(const ctck_ngram_model *base, ctck_ngram_state state, uint32_t word,
                  ctck_ngram_state *next) {
    const ctck_arpa *model = as_arpa(base);
    uint32_t context = (uint32_t)state.low, slot = (uint32_t)state.high;
    /* By the length of a context: its oldest word, and its back-off. */
    uint32_t oldest[MAX_ORDER];
    float backoffs[MAX_ORDER];
    for (uint32_t length = context; length > 1; length--) {
        const ctck_entry *entry = table_entry(&model->tables[length], slot);
        oldest[length] = entry->word;
        backoffs[length] = entry->weights[BACKOFF];
        slot = entry->suffix;
    }
    oldest[1] = slot;
    backoffs[1] = weights_of(model, 1, slot)[BACKOFF];

    uint64_t hashes[MAX_ORDER + 1];
    hashes[1] = hash_before(0, word);
    for (uint32_t order = 2; order <= context + 1; order++) {
        hashes[order] = hash_before(hashes[order - 1], oldest[order - 1]);
        table_prefetch(&model->tables[order], hashes[order]);
    }

    const float *weights = weights_of(model, 1, word);
    float probability = weights[PROBABILITY];
    uint32_t matched = 1;
    ctck_ngram_state kept = {0, 0};
    if (!is_dead_end(weights[BACKOFF]))
        kept = (ctck_ngram_state){1, word};
    slot = word;
    for (uint32_t order = 2; order <= context + 1; order++) {
        slot = table_find(&model->tables[order], hashes[order], slot, oldest[order - 1]);
        if (slot == NO_SLOT)
            break;
        weights = table_entry(&model->tables[order], slot)->weights;
        if (!isnan(weights[PROBABILITY])) {
            probability = weights[PROBABILITY];
            matched = order;
        }
        if (order < (uint32_t)base->order && !is_dead_end(weights[BACKOFF]))
            kept = (ctck_ngram_state){order, slot};
    }
    /* Summed in the order of the model's `lift`, so that rounding cannot break a ceiling. */
    float backoff = 0;
    for (uint32_t length = matched; length <= context; length++)
        backoff += backoffs[length];
    *next = kept;
    return probability + backoff;
}

static void steps(const ctck_ngram_model *base, ctck_ngram_state *state, const uint32_t *words,
                  int count, double *scores) {
    for (int i = 0; i < count; i++) {
        int order = min64(i + 1, base->order);
        prefetch_suffixes(as_arpa(base), words + i + 1 - order, order);
    }
    for (int i = 0; i < count; i++)
        scores[i] = step(base, *state, words[i], state);
}

static void release(ctck_ngram_model *base) {
    ctck_arpa *model = (ctck_arpa *)base;
    for (int order = 2; order <= base->order; order++)
        ctck_release(&base->allocator, model->tables[order].block);
    ctck_words_release(&base->allocator, &model->words);
}

const ctck_ngram_kind ctck_arpa_kind = {word_at, find, step, steps, ctck_arpa_write, release};
