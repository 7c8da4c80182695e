/* Asking a model. */
#include "lm/model.h"

#include <inttypes.h>
#include <string.h>

#include "base/arguments.h"
#include "base/sizes.h"
#include "base/status.h"
#include "base/workspace.h"

const ctck_ngram_summary *ctck_ngram_summary_of(const ctck_ngram_model *model) {
    return &model->summary;
}

ctck_ngram_word ctck_ngram_word_at(const ctck_ngram_model *model, uint32_t word) {
    const ctck_word_record *record = &model->words.records[word];
    return (ctck_ngram_word){word_text(&model->words, word), word_length(&model->words, word),
                             record->weights[PROBABILITY], record->best + model->lift};
}

uint32_t ctck_ngram_mark(const ctck_ngram_model *model, ctck_field text) {
    return field_is(text, "<unk>")  ? model->summary.unknown
           : field_is(text, "<s>")  ? model->summary.begin
           : field_is(text, "</s>") ? model->summary.end
                                    : NO_WORD;
}

static uint32_t stand_in(const ctck_ngram_model *model, ctck_field text) {
    uint32_t word = ctck_ngram_mark(model, text);
    return word == NO_WORD ? model->summary.unknown : word;
}

uint32_t ctck_ngram_find(const ctck_ngram_model *model, const char *text, size_t length) {
    uint32_t word = ctck_words_find(&model->words, (ctck_field){text, length});
    return word == NO_WORD ? stand_in(model, (ctck_field){text, length}) : word;
}

/* The probability of the longest n-gram that is listed, plus the back-offs of longer contexts. */
float ctck_ngram_step(const ctck_ngram_model *model, ctck_ngram_state state, uint32_t word,
                      ctck_ngram_state *next) {
    /* By the length of a context: its oldest word, and its back-off. */
    uint32_t oldest[MAX_ORDER], slot = state.slot;
    float backoffs[MAX_ORDER];
    for (uint32_t length = state.length; length > 1; length--) {
        const ctck_entry *entry = table_entry(&model->tables[length], slot);
        oldest[length] = entry->word;
        backoffs[length] = entry->weights[BACKOFF];
        slot = entry->suffix;
    }
    oldest[1] = slot;
    backoffs[1] = weights_of(model, 1, slot)[BACKOFF];

    uint64_t hashes[MAX_ORDER + 1];
    hashes[1] = hash_before(0, word);
    for (uint32_t order = 2; order <= state.length + 1; order++) {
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
    for (uint32_t order = 2; order <= state.length + 1; order++) {
        slot = table_find(&model->tables[order], hashes[order], slot, oldest[order - 1]);
        if (slot == NO_SLOT)
            break;
        weights = table_entry(&model->tables[order], slot)->weights;
        if (!isnan(weights[PROBABILITY])) {
            probability = weights[PROBABILITY];
            matched = order;
        }
        if (order < (uint32_t)model->order && !is_dead_end(weights[BACKOFF]))
            kept = (ctck_ngram_state){order, slot};
    }
    /* Summed in the order of the model's `lift`, so that rounding cannot break a ceiling. */
    float backoff = 0;
    for (uint32_t length = matched; length <= state.length; length++)
        backoff += backoffs[length];
    *next = kept;
    return probability + backoff;
}

void ctck_ngram_steps(const ctck_ngram_model *model, ctck_ngram_state *state,
                      const ctck_field *words, int count, double *scores) {
    uint32_t numbers[MAX_STEPS];
    ctck_words_find_all(&model->words, words, count, numbers);
    for (int i = 0; i < count; i++) {
        if (numbers[i] == NO_WORD)
            numbers[i] = stand_in(model, words[i]);
        int order = min64(i + 1, model->order);
        prefetch_suffixes(model, numbers + i + 1 - order, order);
    }
    for (int i = 0; i < count; i++)
        scores[i] = ctck_ngram_step(model, *state, numbers[i], state);
}

int32_t ctck_ngram_order(const ctck_ngram_model *model) { return model ? model->order : 0; }

ctck_status ctck_ngram_score(const ctck_ngram_model *model, const char *const *words, int64_t count,
                             double *scores) {
    TRY(ctck_check_count(count, "count", 0, INT64_MAX));
    if (!model || (count && (!words || !scores)))
        return FAIL(CTCK_ERROR_VALUE, "%s is null", !model ? "model" : words ? "scores" : "words");
    for (int64_t i = 0; i < count; i++)
        if (!words[i])
            return FAIL(CTCK_ERROR_VALUE, "words[%" PRId64 "] is null", i);
    ctck_ngram_state state = {0, 0};
    for (int64_t done = 0; done < count; done += MAX_STEPS) {
        ctck_field fields[MAX_STEPS];
        int part = min64(count - done, MAX_STEPS);
        for (int i = 0; i < part; i++)
            fields[i] = (ctck_field){words[done + i], strlen(words[done + i])};
        ctck_ngram_steps(model, &state, fields, part, scores + done);
    }
    return CTCK_OK;
}

void ctck_ngram_destroy(ctck_ngram_model *model) {
    if (!model)
        return;
    ctck_context allocator = model->allocator;
    for (int order = 2; order <= model->order; order++)
        ctck_release(&allocator, model->tables[order].block);
    ctck_words_release(&allocator, &model->words);
    ctck_release(&allocator, model);
}
