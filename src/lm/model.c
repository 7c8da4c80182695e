/* Asking a model of any kind. */
#include "lm/model.h"

#include <inttypes.h>
#include <string.h>

#include "base/arguments.h"
#include "base/sizes.h"
#include "base/status.h"
#include "base/workspace.h"
#include "os/mapping.h"

ctck_status ctck_ngram_create(const ctck_context *context, const ctck_ngram_kind *kind,
                              size_t bytes, ctck_ngram_model **model) {
    *model = ctck_allocate(context, bytes);
    if (!*model)
        return FAIL(CTCK_ERROR_MEMORY, "could not allocate a model");
    memset(*model, 0, bytes);
    (*model)->kind = kind;
    (*model)->allocator = (ctck_context){.size = sizeof *context,
                                         .user = context->user,
                                         .allocate = context->allocate,
                                         .release = context->release};
    return CTCK_OK;
}

ctck_status ctck_ngram_allocate(const ctck_context *context, size_t bytes, char **block) {
    *block = ctck_allocate(context, bytes);
    if (!*block)
        return FAIL(CTCK_ERROR_MEMORY, "could not allocate %zu bytes for n-grams", bytes);
    if (!context->allocate)
        ctck_ask_for_huge_pages(*block, bytes);
    return CTCK_OK;
}

void ctck_ngram_destroy(ctck_ngram_model *model) {
    if (!model)
        return;
    ctck_context allocator = model->allocator;
    model->kind->release(model);
    ctck_release(&allocator, model);
}

static ctck_field field_of(const char *text) { return (ctck_field){text, strlen(text)}; }

uint32_t ctck_ngram_find_either(const ctck_ngram_model *model, const char *lower, const char *upper,
                                uint32_t otherwise) {
    uint32_t words[2];
    model->kind->find(model, (ctck_field[]){field_of(lower), field_of(upper)}, 2, words);
    return words[0] != NO_WORD ? words[0] : words[1] != NO_WORD ? words[1] : otherwise;
}

void ctck_ngram_find_special_words(ctck_ngram_model *model) {
    ctck_ngram_summary *summary = &model->summary;
    summary->begin = ctck_ngram_find_either(model, "<s>", "<S>", summary->unknown);
    summary->end = ctck_ngram_find_either(model, "</s>", "</S>", summary->unknown);
}

uint32_t ctck_ngram_special_word(const ctck_ngram_model *model, ctck_field text) {
    return field_is(text, "<unk>")  ? model->summary.unknown
           : field_is(text, "<s>")  ? model->summary.begin
           : field_is(text, "</s>") ? model->summary.end
                                    : NO_WORD;
}

static void find_all(const ctck_ngram_model *model, const ctck_field *texts, int count,
                     uint32_t *words) {
    model->kind->find(model, texts, count, words);
    for (int i = 0; i < count; i++)
        if (words[i] == NO_WORD && (words[i] = ctck_ngram_special_word(model, texts[i])) == NO_WORD)
            words[i] = model->summary.unknown;
}

uint32_t ctck_ngram_find(const ctck_ngram_model *model, const char *text, size_t length) {
    uint32_t word;
    find_all(model, &(ctck_field){text, length}, 1, &word);
    return word;
}

const ctck_ngram_summary *ctck_ngram_summary_of(const ctck_ngram_model *model) {
    return &model->summary;
}

ctck_ngram_word ctck_ngram_word_at(const ctck_ngram_model *model, uint32_t word) {
    return model->kind->word_at(model, word);
}

float ctck_ngram_step(const ctck_ngram_model *model, ctck_ngram_state state, uint32_t word,
                      ctck_ngram_state *next) {
    return model->kind->step(model, state, word, next);
}

int32_t ctck_ngram_order(const ctck_ngram_model *model) { return model ? model->order : 0; }

int32_t ctck_ngram_contains(const ctck_ngram_model *model, const char *word) {
    return model && word && ctck_ngram_find(model, word, strlen(word)) != model->summary.unknown;
}

const char *ctck_ngram_word_text(const ctck_ngram_model *model, int64_t index) {
    bool listed =
        model && model->summary.has_word_list && index >= 0 && index < model->summary.words;
    return listed ? ctck_ngram_word_at(model, (uint32_t)index).text : NULL;
}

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
        ctck_field texts[MAX_STEPS];
        uint32_t numbers[MAX_STEPS];
        int part = min64(count - done, MAX_STEPS);
        for (int i = 0; i < part; i++)
            texts[i] = field_of(words[done + i]);
        find_all(model, texts, part, numbers);
        model->kind->steps(model, &state, numbers, part, scores + done);
    }
    return CTCK_OK;
}

ctck_status ctck_ngram_write(const ctck_ngram_model *model, ctck_writer *write, void *sink) {
    if (!model || !write)
        return FAIL(CTCK_ERROR_VALUE, "%s is null", model ? "write" : "model");
    return model->kind->write(model, write, sink) ? CTCK_OK
                                                  : FAIL(CTCK_ERROR_VALUE, "writing failed");
}
