/* Vocabularies, through the public interface. */
#include "failures.h"

static ctck_status encode_and_decode(const ctck_context *context, const void *text) {
    const char *tokens[] = {"", "|", "a", "b", "'", "<unk>"};
    ctck_vocabulary *vocabulary = NULL;
    ctck_transcript *transcript = NULL;
    int32_t labels[40];
    int64_t count = 0;
    ctck_status status = ctck_vocabulary_create(context, NULL, tokens, 6, &vocabulary);
    if (status == CTCK_OK)
        status = ctck_vocabulary_encode(context, vocabulary, text, labels, 40, &count);
    ctck_array array = ctck_array_1d(labels, CTCK_INT32, count);
    if (status == CTCK_OK)
        status = ctck_vocabulary_decode(context, vocabulary, &array, &transcript);
    if (status == CTCK_OK)
        CHECK(!strcmp(transcript->text, "a'b a'b a'b a'b a'b 'a a'b"), "%s", transcript->text);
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

int main(void) {
    start_test();
    fail_each_allocation(encode_and_decode, "A'B a'b a'b a'b a'b 'a a'b");
    vocabularies_are_checked();
    return 0;
}
