/* From scores to words and their frames, with a language model and a hotword. */
#include <ctckit.h>
#include <stdio.h>
#include <stdlib.h>

enum { FRAMES = 6, CLASSES = 6 };

static void check(ctck_status status) {
    if (status != CTCK_OK) {
        fprintf(stderr, "%s\n", ctck_error_message());
        exit(1);
    }
}

int main(void) {
    const char *tokens[CLASSES] = {"<blank>", " ", "a", "c", "o", "t"}, *hotwords[] = {"taco"};
    const char arpa[] = "\\data\\\nngram 1=4\n\\1-grams:\n-9 <s>\n-1 </s>\n-1 a\n-1 cat\n\\end\\\n";
    /* By themselves, these say "a cot". */
    float p[FRAMES][CLASSES] = {{0, 0, 1, 0, 0, 0},       {0, 1, 0, 0, 0, 0}, {0, 0, 0, 1, 0, 0},
                                {0, 0, 0.4F, 0, 0.6F, 0}, {0, 0, 0, 0, 0, 1}, {1, 0, 0, 0, 0, 0}};
    ctck_vocabulary *vocabulary;
    ctck_ngram_model *model;
    ctck_decoder *decoder;
    check(ctck_vocabulary_create(NULL, NULL, tokens, CLASSES, &vocabulary));
    check(ctck_ngram_load_memory(NULL, arpa, sizeof arpa - 1, &model));
    ctck_decoder_options options = CTCK_INIT(ctck_decoder_options);
    options.lm = model;
    options.hotwords = hotwords;
    options.hotword_count = 1;
    check(ctck_decoder_create(NULL, &options, vocabulary, &decoder));

    int32_t labels[FRAMES] = {0}, length = 0;
    int64_t spans[FRAMES][2] = {{0}};
    double score = 0;
    ctck_array scores = ctck_array_3d(p, CTCK_FLOAT32, 1, FRAMES, CLASSES),
               label_array = ctck_array_3d(labels, CTCK_INT32, 1, 1, FRAMES),
               length_array = ctck_array_2d(&length, CTCK_INT32, 1, 1),
               score_array = ctck_array_2d(&score, CTCK_FLOAT64, 1, 1),
               span_array = ctck_array_4d(spans, CTCK_INT64, 1, 1, FRAMES, 2);
    ctck_hypotheses best = {sizeof best, &label_array, &length_array, &score_array,
                            &span_array, NULL,         NULL};
    ctck_search_options search = CTCK_INIT(ctck_search_options);
    search.kind = CTCK_PROBS;
    search.beam_width = 100;
    search.beam_threshold = 12;
    search.timestamps = 1;
    search.scorer = ctck_decoder_scorer(decoder);
    check(ctck_beam_search(NULL, &search, &scores, NULL, &best));

    ctck_transcript *transcript;
    ctck_array found = ctck_array_1d(labels, CTCK_INT32, length);
    check(ctck_decoder_transcribe(NULL, decoder, &found, score, 1, &transcript));
    printf("%s: acoustic %.3f, lm %.3f\n", transcript->text, transcript->acoustic_score,
           transcript->lm_score);
    for (int64_t i = 0; i < transcript->word_count; i++) {
        const ctck_word *word = &transcript->words[i];
        printf("%s from %d to %d\n", word->text, (int)spans[word->first_label][0],
               (int)spans[word->end_label - 1][1]);
    }
    ctck_transcript_destroy(transcript);
    ctck_decoder_destroy(decoder);
    ctck_ngram_destroy(model);
    ctck_vocabulary_destroy(vocabulary);
    return 0;
}
