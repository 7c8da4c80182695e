/* From scores to words and their frames, with a language model and a hotword. */
#include <ctckit.h>
#include <stdio.h>

int main(void) {
    const char *tokens[] = {"<blank>", " ", "a", "c", "o", "t"}, *hotwords[] = {"taco"};
    const char arpa[] = "\\data\\\nngram 1=4\n\\1-grams:\n-9 <s>\n-1 </s>\n-1 a\n-1 cat\n\\end\\\n";
    /* By themselves, these say "a cot". */
    float p[5][6] = {{[2] = 1}, {[1] = 1}, {[3] = 1}, {[2] = 0.4F, [4] = 0.6F}, {[5] = 1}};
    ctck_array scores = ctck_array_2d(p, CTCK_FLOAT32, 5, 6);
    ctck_search_options search = {sizeof search, .kind = CTCK_PROBS};
    ctck_decoder_options options = {sizeof options, .hotwords = hotwords, .hotword_count = 1};

    ctck_vocabulary *vocabulary = NULL;
    ctck_ngram_model *model = NULL;
    ctck_decoder *decoder = NULL;
    ctck_transcript *t = NULL;
    int failed = ctck_vocabulary_create(NULL, NULL, tokens, 6, &vocabulary) ||
                 ctck_ngram_load_memory(NULL, arpa, sizeof arpa - 1, &model);
    options.lm = model;
    if (failed || ctck_decoder_create(NULL, &options, vocabulary, &decoder) ||
        ctck_decoder_decode(NULL, &search, decoder, &scores, &t)) {
        fprintf(stderr, "%s\n", ctck_error_message());
        return 1;
    }
    printf("%s: acoustic %.3f, lm %.3f\n", t->text, t->acoustic_score, t->lm_score);
    for (int64_t i = 0; i < t->word_count; i++)
        printf("%s from %d to %d, confidence %.2f\n", t->words[i].text, (int)t->word_spans[i].start,
               (int)t->word_spans[i].end, t->word_confidences[i]);

    ctck_transcript_destroy(t);
    ctck_decoder_destroy(decoder);
    ctck_ngram_destroy(model);
    ctck_vocabulary_destroy(vocabulary);
    return 0;
}
