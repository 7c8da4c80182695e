/* Vocabularies, through the public interface. */
#include "failures.h"

enum { TOKENS = 6 };

typedef struct {
    const char *tokens[TOKENS], *text, *written;
    ctck_vocabulary_options options;
} example;

#define OPTIONS(...) {sizeof(ctck_vocabulary_options), __VA_ARGS__}

static const example examples[] = {
    {{"", "|", "a", "b", "'", "<unk>"},
     "A'B a'b a'b a'b a'b 'a a'b",
     "a'b a'b a'b a'b a'b 'a a'b",
     OPTIONS(.blank = NULL)},
    {{"", "|", "e", "\u0301", "s", "\u00f1"},
     "\u00e9\u00df n\u0303",
     "e\u0301ss \u00f1",
     OPTIONS(.other_spellings = "\u00e9 \u00c9 e\u0301\r\n\nn\u0303 \u00f1\n\u00e9 s",
             .substitutes = "\u00df ss\ns e\n")},
    {{"<ctc>", "h", "ou", "o", "u", "|"}, "h-ou o-u", "h-ou o-u", OPTIONS(.separator = "-")},
    {{"", "\u0120a", "\u00c3", "\u00a9", "\u00a9\u0120", "b"},
     "a\u00e9 b\u00e9",
     "a\u00e9 b\u00e9",
     OPTIONS(.byte_level = CTCK_BYTES_GPT2)},
};

static ctck_status encode_and_decode(const ctck_context *context, const void *which) {
    const example *e = which;
    ctck_vocabulary *vocabulary = NULL;
    ctck_transcript *transcript = NULL;
    int32_t labels[40];
    int64_t count = 0;
    ctck_status status =
        ctck_vocabulary_create(context, &e->options, e->tokens, TOKENS, &vocabulary);
    if (status == CTCK_OK)
        status = ctck_vocabulary_encode(context, vocabulary, e->text, labels, 40, &count);
    ctck_array array = ctck_array_1d(labels, CTCK_INT32, count);
    if (status == CTCK_OK)
        status = ctck_vocabulary_decode(context, vocabulary, &array, &transcript);
    if (status == CTCK_OK)
        CHECK(!strcmp(transcript->text, e->written), "%s", transcript->text);
    ctck_transcript_destroy(transcript);
    ctck_vocabulary_destroy(vocabulary);
    return status;
}

static void vocabularies_are_checked(void) {
    ctck_vocabulary *vocabulary;
    const char *tokens[] = {"a", "<blk>", "<space>", "#0", "\xed\xa0\x80"};
    CHECK_REFUSED(ctck_vocabulary_create(NULL, NULL, tokens, 5, &vocabulary), "token 4");
    CHECK_OK(ctck_vocabulary_create(NULL, NULL, tokens, 4, &vocabulary));
    ctck_vocabulary_info info = CTCK_INIT(ctck_vocabulary_info);
    CHECK_OK(ctck_vocabulary_get_info(vocabulary, &info));
    CHECK(info.classes == 4 && info.least_classes == 3 && info.blank == 1 && info.delimiter == 2,
          "the info");
    int32_t *labels = guarded(2 * sizeof *labels);
    int64_t count;
    CHECK_OK(ctck_vocabulary_encode(NULL, vocabulary, "a aa", labels, 2, &count));
    CHECK(count == 4 && labels[0] == 0 && labels[1] == 2, "a text that is cut short");
    CHECK_REFUSED(ctck_vocabulary_encode(NULL, vocabulary, "a\xc3", labels, 2, &count), "UTF-8");
    ctck_vocabulary_destroy(vocabulary);
    free_guarded();
}

static void options_are_checked(void) {
    ctck_vocabulary *vocabulary;
    const char *tokens[] = {"", "a", "\u4e2d", "END"};
    const ctck_vocabulary_options bad[] = {OPTIONS(.separator = "\xc3"),
                                           OPTIONS(.other_spellings = "\xc3"),
                                           OPTIONS(.substitutes = "\xc3"), OPTIONS(.byte_level = 3),
                                           OPTIONS(.byte_level = CTCK_BYTES_ICEFALL)};
    const char *causes[] = {"separator", "other_spellings", "substitutes", "byte_level", "U+4E2D"};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        CHECK_REFUSED(ctck_vocabulary_create(NULL, &bad[i], tokens, 4, &vocabulary), causes[i]);

    ctck_vocabulary_options options = OPTIONS(.special = (const uint8_t[]){0, 1, 0, 1});
    CHECK_OK(ctck_vocabulary_create(NULL, &options, tokens, 4, &vocabulary));
    ctck_vocabulary_info info = CTCK_INIT(ctck_vocabulary_info);
    CHECK_OK(ctck_vocabulary_get_info(vocabulary, &info));
    CHECK(info.least_classes == 3, "scores may omit the special tokens at the end");
    int64_t count;
    CHECK_REFUSED(ctck_vocabulary_encode(NULL, vocabulary, "a", NULL, 0, &count), "cannot spell");
    ctck_vocabulary_destroy(vocabulary);
}

int main(void) {
    start_test();
    for (size_t i = 0; i < sizeof examples / sizeof *examples; i++)
        fail_each_allocation(encode_and_decode, &examples[i]);
    options_are_checked();
    vocabularies_are_checked();
    return 0;
}
