/* For libFuzzer. Any bytes are refused with a message, or give a model whose scores are finite,
 * within their ceilings, and the same once it has been written and read again. */
#include <math.h>
#include <string.h>

#include "draw.h"
#include "lm/ngram.h"

typedef struct {
    char text[1 << 20];
    size_t bytes;
} written;

static int append(void *sink, const void *text, size_t bytes) {
    written *to = sink;
    if (bytes > sizeof to->text - to->bytes)
        return 1;
    memcpy(to->text + to->bytes, text, bytes);
    to->bytes += bytes;
    return 0;
}

static void compare(const ctck_ngram_model *model, const ctck_ngram_model *again,
                    const uint8_t *choices, size_t count) {
    const ctck_ngram_summary *summary = ctck_ngram_summary_of(model);
    ctck_ngram_state state = summary->start, other = ctck_ngram_summary_of(again)->start;
    for (size_t i = 0; i < count; i++) {
        uint32_t number = choices[i] % summary->words;
        ctck_ngram_word word = ctck_ngram_word_at(model, number);
        REQUIRE(ctck_ngram_find(again, word.text, word.length) == number);
        float score = ctck_ngram_step(model, state, number, &state);
        REQUIRE(isfinite(score) && score <= word.ceiling);
        REQUIRE(score == ctck_ngram_step(again, other, number, &other));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    ctck_ngram_model *model, *again;
    ctck_status status = ctck_ngram_load_memory(NULL, data, size, &model);
    if (status != CTCK_OK) {
        const char *message = ctck_error_message();
        REQUIRE(status == CTCK_ERROR_VALUE);
        REQUIRE(strstr(message, "line ") == message || strstr(message, "the file is ") == message);
        return 0;
    }
    static written copy;
    copy.bytes = 0;
    if (ctck_ngram_write(model, append, &copy) == CTCK_OK) {
        REQUIRE(ctck_ngram_load_memory(NULL, copy.text, copy.bytes, &again) == CTCK_OK);
        compare(model, again, data, size);
        ctck_ngram_destroy(again);
    }
    ctck_ngram_destroy(model);
    return 0;
}
