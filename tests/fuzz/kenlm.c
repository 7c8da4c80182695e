/* For libFuzzer. Any bytes are refused with a message, or give a model whose scores are finite and
 * the same word by word as at once, and which a decoder takes or refuses. */
#include <math.h>
#include <string.h>

#include "draw.h"
#include "lm/ngram.h"

/* The same for each input, so that a finding can be run again. */
static uint32_t next_below(uint32_t *seed, uint32_t count) {
    *seed = *seed * 1664525 + 1013904223;
    return (uint64_t)*seed * count >> 32;
}

static void ask(const ctck_ngram_model *model) {
    enum { STEPS = 300 };
    const char *known[] = {"a", "ba", "bé", "abba", "<s>", "</s>", "none"}, *texts[STEPS];
    const ctck_ngram_summary *summary = ctck_ngram_summary_of(model);
    ctck_ngram_state by_number = summary->start, by_text = {0, 0};
    double expected[STEPS], scores[STEPS];
    for (uint32_t i = 0, seed = 0; i < STEPS; i++) {
        uint32_t number = next_below(&seed, summary->words);
        ctck_ngram_word word = ctck_ngram_word_at(model, number);
        REQUIRE(strlen(word.text) == word.length && isfinite(word.unigram) && word.unigram <= 0);
        REQUIRE(isfinite(ctck_ngram_step(model, by_number, number, &by_number)));
        texts[i] = word.length ? word.text : known[number % (sizeof known / sizeof *known)];
        number = ctck_ngram_find(model, texts[i], strlen(texts[i]));
        REQUIRE(number < summary->words);
        expected[i] = ctck_ngram_step(model, by_text, number, &by_text);
    }
    REQUIRE(ctck_ngram_score(model, texts, STEPS, scores) == CTCK_OK);
    for (int i = 0; i < STEPS; i++)
        REQUIRE(isfinite(scores[i]) && scores[i] == expected[i]);
}

static void decode(const ctck_decoder_options *options) {
    enum { FRAMES = 24, CLASSES = 5 };
    const char *tokens[CLASSES] = {"<pad>", " ", "a", "b", "é"};
    float logits[FRAMES * CLASSES];
    for (uint32_t i = 0, seed = 0; i < FRAMES * CLASSES; i++)
        logits[i] = (float)next_below(&seed, 6);
    ctck_array scores = ctck_array_2d(logits, CTCK_FLOAT32, FRAMES, CLASSES);
    ctck_search_options search = {.size = sizeof search, .beam_width = 8};
    ctck_vocabulary *vocabulary;
    ctck_decoder *decoder;
    ctck_transcript *transcript;
    REQUIRE(ctck_vocabulary_create(NULL, NULL, tokens, CLASSES, &vocabulary) == CTCK_OK);
    ctck_status status = ctck_decoder_create(NULL, options, vocabulary, &decoder);
    REQUIRE(status == CTCK_OK || status == CTCK_ERROR_VALUE);
    if (status == CTCK_OK) {
        REQUIRE(ctck_decoder_decode(NULL, &search, decoder, &scores, &transcript) == CTCK_OK);
        REQUIRE(!isnan(transcript->score) && !isnan(transcript->lm_score));
        ctck_transcript_destroy(transcript);
        ctck_decoder_destroy(decoder);
    }
    ctck_vocabulary_destroy(vocabulary);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    ctck_ngram_model *model;
    ctck_status status = ctck_ngram_load_memory(NULL, data, size, &model);
    if (status != CTCK_OK) {
        REQUIRE(status == CTCK_ERROR_VALUE && *ctck_error_message());
        return 0;
    }
    ask(model);
    size_t bytes = sizeof(ctck_decoder_options);
    decode(&(ctck_decoder_options){bytes, .lm = model});
    decode(&(ctck_decoder_options){bytes, .lm = model, .lm_unit = CTCK_LM_TOKEN});
    decode(&(ctck_decoder_options){bytes, .lm = model, .lexicon = "a\nba\nabba\nbab\n"});
    ctck_ngram_destroy(model);
    return 0;
}
