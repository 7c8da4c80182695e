/* N-gram models: states and ceilings, the three sources, and what a context brings. */
#include <locale.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "check.h"
#include "lm/arpa/fields.h"
#include "lm/ngram.h"

static const char SMALL[] = "\xef\xbb\xbf\\data\\\r\nngram 1=5\r\nngram 2=2\r\nngram 3=1\r\n\r\n"
                            "\\1-grams:\r\n-99 <s> -0.5\r\n-1 </s>\r\n-2 a 0.25\r\n-3 b\r\n-4 c\r\n"
                            "\\2-grams:\r\n-0.75 <s> a\r\n-0.5 b c -1\r\n"
                            "\\3-grams:\r\n-0.125 a b c\r\n\\end\\";

static void check_small(ctck_ngram_model *model) {
    const char *words[] = {"<s>", "a", "b", "c", "d", "</s>"};
    double scores[6], expected[] = {-99, -0.75, 0.25 - 3, -0.125, -1 - 100, -1};
    CHECK(ctck_ngram_order(model) == 3, "order");
    CHECK_OK(ctck_ngram_score(model, words, 6, scores));
    for (int i = 0; i < 6; i++)
        CHECK(scores[i] == expected[i], "%s: %g", words[i], scores[i]);
    ctck_ngram_destroy(model);
}

static void check_refused(ctck_status status, const char *cause) {
    CHECK(status == CTCK_ERROR_VALUE && strstr(ctck_error_message(), cause), "%s: %s", cause,
          ctck_error_message());
}

typedef struct {
    const char *at;
    int64_t at_the_end;
} trickle;

static int64_t read_a_byte(void *source, void *buffer, size_t capacity) {
    trickle *from = source;
    CHECK(capacity > 0, "no room");
    if (!*from->at)
        return from->at_the_end;
    *(char *)buffer = *from->at++;
    return 1;
}

static void sources(void) {
    ctck_ngram_model *model;
    char *exact = memcpy(guarded(sizeof SMALL - 1), SMALL, sizeof SMALL - 1);
    CHECK_OK(ctck_ngram_load_memory(NULL, exact, sizeof SMALL - 1, &model));
    free_guarded();
    check_small(model);

    CHECK_OK(ctck_ngram_read(NULL, read_a_byte, &(trickle){SMALL, 0}, &model));
    check_small(model);
    check_refused(ctck_ngram_read(NULL, read_a_byte, &(trickle){SMALL, -1}, &model),
                  "line 17: reading failed");

    char path[] = "/tmp/ctckit-XXXXXX";
    int file = mkstemp(path);
    CHECK(write(file, SMALL, sizeof SMALL - 1) == sizeof SMALL - 1 && !close(file), "writing");
    CHECK_OK(ctck_ngram_load(NULL, path, &model));
    check_small(model);
    unlink(path);
    check_refused(ctck_ngram_load(NULL, path, &model), "could not open /tmp/ctckit-");
    check_refused(ctck_ngram_load(NULL, "/tmp", &model), "could not read /tmp");
}

static void null_arguments(void) {
    ctck_ngram_model *model;
    double score;
    check_refused(ctck_ngram_load(NULL, NULL, &model), "path is null");
    check_refused(ctck_ngram_load_memory(NULL, NULL, 1, &model), "text is null");
    check_refused(ctck_ngram_load_memory(NULL, NULL, 0, &model), "the file is empty");
    check_refused(ctck_ngram_load_memory(NULL, SMALL, 1, NULL), "model is null");
    check_refused(ctck_ngram_read(NULL, NULL, NULL, &model), "read is null");
    check_refused(ctck_ngram_score(NULL, NULL, 0, NULL), "model is null");
    CHECK_OK(ctck_ngram_load_memory(NULL, SMALL, sizeof SMALL - 1, &model));
    CHECK_OK(ctck_ngram_score(model, NULL, 0, NULL));
    check_refused(ctck_ngram_score(model, (const char *[]){NULL}, 1, &score), "words[0] is null");
    check_refused(ctck_ngram_score(model, NULL, -1, NULL), "count is -1");
    ctck_ngram_destroy(model);
    ctck_ngram_destroy(NULL);
}

static ctck_ngram_state state_after(const ctck_ngram_model *model, const char *letters) {
    ctck_ngram_state state = ctck_ngram_summary_of(model)->start;
    for (; *letters; letters++) {
        uint32_t word = ctck_ngram_find(model, letters, 1);
        float score = ctck_ngram_step(model, state, word, &state);
        CHECK(score <= ctck_ngram_word_at(model, word).ceiling, "%s: %g", letters, score);
    }
    return state;
}

static void states_keep_only_what_counts(void) {
    ctck_ngram_model *model;
    CHECK_OK(ctck_ngram_load_memory(NULL, SMALL, sizeof SMALL - 1, &model));
    const char *texts[] = {"", "a", "ab", "b", "abc", "c", "ad", "aa"};
    uint32_t lengths[] = {1, 1, 2, 1, 2, 0, 0, 1};
    for (int i = 0; i < 8; i++)
        CHECK(state_after(model, texts[i]).low == lengths[i], "after \"%s\"", texts[i]);
    CHECK(state_after(model, "abc").high == state_after(model, "cbc").high, "equal contexts");
    CHECK(state_after(model, "ac").high == 0, "the empty context");
    CHECK(ctck_ngram_summary_of(model)->ceiling == 0.25 - 0.125, "ceiling");
    ctck_ngram_destroy(model);
}

static void numbers(void) {
    for (int i = 0; i < 100000; i++) {
        char text[80];
        double value = random_normal() * pow(10, (double)random_below(60) - 40);
        int length = snprintf(text, sizeof text, i % 2 ? "%.*g" : "%.*f", 1 + i % 25, value);
        double ours = ctck_field_number((ctck_field){text, length}), theirs = strtod(text, NULL);
        CHECK(fabs(ours - theirs) <= 1e-15 * fabs(theirs), "%s is %.17g", text, ours);
    }
}

typedef struct {
    int64_t calls, failing, live, polls_left;
    size_t largest;
} ledger;

static void *allocate(void *user, size_t bytes) {
    ledger *l = user;
    l->largest = bytes > l->largest ? bytes : l->largest;
    if (++l->calls == l->failing)
        return NULL;
    l->live++;
    return malloc(bytes);
}

static void release(void *user, void *memory) {
    ((ledger *)user)->live--;
    free(memory);
}

static int cancelled(void *user) { return --((ledger *)user)->polls_left == 0; }

static ctck_status load_with(ledger *l, const char *text, ctck_ngram_model **model) {
    ctck_context context = {sizeof context, l, .allocate = allocate, .release = release,
                            .cancelled = cancelled};
    return ctck_ngram_load_memory(&context, text, strlen(text), model);
}

/* 3-grams with none of their 2-grams, so that every table grows, also under a higher one. */
enum { WORDS = 150, TRIGRAMS = WORDS * WORDS };

static char *sparse_model(int64_t claimed) {
    char *text;
    size_t bytes;
    FILE *to = open_memstream(&text, &bytes);
    (void)fprintf(to, "\\data\\\nngram 1=%d\nngram 2=0\nngram 3=%" PRId64 "\n\\1-grams:\n", WORDS,
                  claimed);
    for (int i = 0; i < WORDS; i++)
        (void)fprintf(to, "-1 word-number-%d\n", i);
    (void)fprintf(to, "\\2-grams:\n\\3-grams:\n");
    for (int i = 0; i < TRIGRAMS; i++)
        (void)fprintf(to, "-%d word-number-%d word-number-%d word-number-%d\n", i, i / WORDS,
                      i % WORDS, i * 7 % WORDS);
    (void)fprintf(to, "\\end\\\n");
    (void)fclose(to);
    return text;
}

static void check_sparse(const ctck_ngram_model *model) {
    for (int i = 0; i < TRIGRAMS; i++) {
        ctck_ngram_state state = {0, 0};
        ctck_ngram_step(model, state, i / WORDS, &state);
        CHECK(ctck_ngram_step(model, state, i % WORDS, &state) == -1, "2-gram %d", i);
        CHECK(ctck_ngram_step(model, state, i * 7 % WORDS, &state) == (float)-i, "3-gram %d", i);
    }
}

static void each_allocation_fails_in_turn(void) {
    char *text = sparse_model(TRIGRAMS);
    for (int64_t failing = 1;; failing++) {
        ledger l = {.failing = failing};
        ctck_ngram_model *model = NULL;
        ctck_status status = load_with(&l, text, &model);
        bool reached = l.calls >= failing;
        CHECK(status == (reached ? CTCK_ERROR_MEMORY : CTCK_OK) && !model == reached, "%s",
              ctck_error_message());
        if (model)
            check_sparse(model);
        ctck_ngram_destroy(model);
        CHECK(!l.live, "a leak when allocation %" PRId64 " fails", failing);
        if (!reached)
            break;
    }
    free(text);
}

static void cancelling_and_lying(void) {
    char *text = sparse_model(INT32_MAX);
    ctck_ngram_model *model;
    ledger l = {.polls_left = 3};
    CHECK(load_with(&l, text, &model) == CTCK_ERROR_CANCELLED && !l.live, "cancelling");
    check_refused(load_with(&l, text, &model), "end after 22500, and the header claims 2147483647");
    CHECK(!l.live && l.largest < 8 << 20, "%zu bytes at once", l.largest);
    free(text);
}

int main(void) {
    start_test();
    numbers();
    /* The environment's locale may have a decimal comma. */
    (void)setlocale(LC_ALL, "");
    sources();
    null_arguments();
    states_keep_only_what_counts();
    each_allocation_fails_in_turn();
    cancelling_and_lying();
    return 0;
}
