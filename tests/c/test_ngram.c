/* N-gram models: states and ceilings, the three sources, KenLM's binaries, and what a context
 * brings. It runs in the repository's root. */
#include <locale.h>
#include <math.h>
#include <string.h>

#include "failures.h"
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

typedef struct {
    const char *at;
    size_t left;
    int64_t at_the_end;
} trickle;

static int64_t read_a_byte(void *source, void *buffer, size_t capacity) {
    trickle *from = source;
    CHECK(capacity > 0, "no room");
    if (!from->left--)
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

    CHECK_OK(ctck_ngram_read(NULL, read_a_byte, &(trickle){SMALL, sizeof SMALL - 1, 0}, &model));
    check_small(model);
    CHECK_REFUSED(
        ctck_ngram_read(NULL, read_a_byte, &(trickle){SMALL, sizeof SMALL - 1, -1}, &model),
        "line 17: reading failed");

    CHECK_REFUSED(ctck_ngram_load(NULL, "tests/absent", &model), "could not open tests/absent");
    CHECK_REFUSED(ctck_ngram_load(NULL, "tests", &model), "tests: Is a directory");
}

static void null_arguments(void) {
    ctck_ngram_model *model;
    double score;
    CHECK_REFUSED(ctck_ngram_load(NULL, NULL, &model), "path is null");
    CHECK_REFUSED(ctck_ngram_load_memory(NULL, NULL, 1, &model), "text is null");
    CHECK_REFUSED(ctck_ngram_load_memory(NULL, NULL, 0, &model), "the file is empty");
    CHECK_REFUSED(ctck_ngram_load_memory(NULL, SMALL, 1, NULL), "model is null");
    CHECK_REFUSED(ctck_ngram_read(NULL, NULL, NULL, &model), "read is null");
    CHECK_REFUSED(ctck_ngram_score(NULL, NULL, 0, NULL), "model is null");
    CHECK_OK(ctck_ngram_load_memory(NULL, SMALL, sizeof SMALL - 1, &model));
    CHECK_OK(ctck_ngram_score(model, NULL, 0, NULL));
    CHECK_REFUSED(ctck_ngram_score(model, (const char *[]){NULL}, 1, &score), "words[0] is null");
    CHECK_REFUSED(ctck_ngram_write(model, NULL, NULL), "write is null");
    CHECK_REFUSED(ctck_ngram_write(NULL, NULL, NULL), "model is null");
    CHECK(!ctck_ngram_contains(model, NULL) && !ctck_ngram_contains(NULL, "a"), "contains");
    CHECK(!ctck_ngram_word_text(NULL, 0) && !ctck_ngram_word_text(model, -1), "words");
    CHECK_REFUSED(ctck_ngram_score(model, NULL, -1, NULL), "count is -1");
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
    float highest = -INFINITY;
    for (uint32_t word = 0; word < ctck_ngram_summary_of(model)->words; word++)
        highest = fmaxf(highest, ctck_ngram_word_at(model, word).ceiling);
    CHECK(highest == 0.25 - 0.125, "ceiling");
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

/* 3-grams with none of their 2-grams, so that every table grows, also under a higher one. */
enum { WORDS = 150, TRIGRAMS = WORDS * WORDS };

static char *sparse_model(int64_t claimed) {
    char *text = malloc((size_t)80 * TRIGRAMS), *to = text;
    to += sprintf(to, "\\data\\\nngram 1=%d\nngram 2=0\nngram 3=%" PRId64 "\n\\1-grams:\n", WORDS,
                  claimed);
    for (int i = 0; i < WORDS; i++)
        to += sprintf(to, "-1 word-number-%d\n", i);
    to += sprintf(to, "\\2-grams:\n\\3-grams:\n");
    for (int i = 0; i < TRIGRAMS; i++)
        to += sprintf(to, "-%d word-number-%d word-number-%d word-number-%d\n", i, i / WORDS,
                      i % WORDS, i * 7 % WORDS);
    (void)sprintf(to, "\\end\\\n");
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

static ctck_status load_sparse(const ctck_context *context, const void *text) {
    ctck_ngram_model *model = NULL;
    ctck_status status = ctck_ngram_load_memory(context, text, strlen(text), &model);
    CHECK(!model == (status != CTCK_OK), "%s", ctck_error_message());
    if (model)
        check_sparse(model);
    ctck_ngram_destroy(model);
    return status;
}

static void each_allocation_fails_in_turn(void) {
    char *text = sparse_model(TRIGRAMS);
    fail_each_allocation(load_sparse, text);
    free(text);
}

static void cancelling_and_lying(void) {
    char *text = sparse_model(INT32_MAX);
    ledger l = {.cancelling = 3};
    ctck_context context = context_of(&l);
    CHECK(load_sparse(&context, text) == CTCK_ERROR_CANCELLED && !l.live, "cancelling");
    CHECK_REFUSED(load_sparse(&context, text), "end after 22500, and the header claims 2147483647");
    CHECK(!l.live && l.largest < 8 << 20, "%zu bytes at once", (size_t)l.largest);
    free(text);
}

typedef struct {
    char path[64], data[16384];
    size_t bytes;
} small_file;

static int append(void *sink, const void *data, size_t bytes) {
    small_file *to = sink;
    if (bytes > sizeof to->data - to->bytes)
        return 1;
    memcpy(to->data + to->bytes, data, bytes);
    to->bytes += bytes;
    return 0;
}

/* A walk through both models, with each word by its number and by its text. */
static void check_alike(const ctck_ngram_model *arpa, const ctck_ngram_model *binary) {
    enum { STEPS = 2000 };
    static const char *texts[STEPS];
    static double expected[STEPS], scores[STEPS];
    const ctck_ngram_summary *summary = ctck_ngram_summary_of(binary);
    CHECK(summary->words == ctck_ngram_summary_of(arpa)->words, "words");
    CHECK(!ctck_ngram_word_text(binary, summary->has_word_list ? summary->words : 0), "the end");
    ctck_ngram_state state = {0, 0}, other = {0, 0};
    for (int i = 0; i < STEPS; i++) {
        uint32_t theirs = random_below(summary->words);
        ctck_ngram_word word = ctck_ngram_word_at(arpa, theirs);
        uint32_t ours = ctck_ngram_find(binary, texts[i] = word.text, word.length);
        CHECK(ctck_ngram_contains(binary, word.text) == (ours != summary->unknown), "%s",
              word.text);
        CHECK(ctck_ngram_word_at(binary, ours).unigram == word.unigram, "%s", word.text);
        CHECK(!summary->has_word_list || !strcmp(ctck_ngram_word_text(binary, ours), word.text),
              "%s", word.text);
        expected[i] = ctck_ngram_step(arpa, other, theirs, &other);
        CHECK(ctck_ngram_step(binary, state, ours, &state) == expected[i], "step %d", i);
        CHECK(other.low || !state.low, "step %d keeps a context that cannot count", i);
    }
    CHECK_OK(ctck_ngram_score(binary, texts, STEPS, scores));
    for (int i = 0; i < STEPS; i++)
        CHECK(scores[i] == expected[i], "word %d", i);
}

static ctck_status open_from(int source, ledger *l, const small_file *file,
                             ctck_ngram_model **model) {
    ctck_context context = context_of(l);
    if (source == 0)
        return ctck_ngram_load(&context, file->path, model);
    if (source == 1)
        return ctck_ngram_load_memory(&context, file->data, file->bytes, model);
    return ctck_ngram_read(&context, read_a_byte, &(trickle){file->data, file->bytes, 0}, model);
}

static void binary_from_each_source(const ctck_ngram_model *arpa, const small_file *file) {
    static small_file written;
    for (int source = 0; source < 3; source++) {
        ctck_ngram_model *model = NULL;
        ledger l;
        for (int64_t failing = 1; !model; failing++) {
            l = (ledger){.failing = failing};
            ctck_status status = open_from(source, &l, file, &model);
            CHECK(l.allocations < failing ? status == CTCK_OK
                                          : status == CTCK_ERROR_MEMORY && !model && !l.live,
                  "%s", ctck_error_message());
        }
        CHECK(source || l.largest < file->bytes || l.largest < 2048, "a mapped file was copied");
        check_alike(arpa, model);
        written.bytes = 0;
        CHECK_OK(ctck_ngram_write(model, append, &written));
        CHECK(written.bytes == file->bytes && !memcmp(written.data, file->data, file->bytes),
              "the bytes written");
        written.bytes = sizeof written.data;
        CHECK_REFUSED(ctck_ngram_write(model, append, &written), "writing failed");
        ctck_ngram_destroy(model);
        CHECK(!l.live, "a leak");
    }
    ctck_ngram_model *model;
    ledger l = {.cancelling = 3};
    CHECK(open_from(2, &l, file, &model) == CTCK_ERROR_CANCELLED && !l.live, "cancelling");
    CHECK_REFUSED(ctck_ngram_read(NULL, read_a_byte, &(trickle){file->data, 99, -1}, &model),
                  "reading failed");
}

static void binaries(void) {
    const char *names[] = {"probing",    "rest_probing",         "trie",    "quantised_trie",
                           "array_trie", "quantised_array_trie", "no_words"};
    ctck_ngram_model *arpa, *model;
    CHECK_OK(ctck_ngram_load(NULL, "tests/kenlm/model.arpa", &arpa));
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        static small_file file;
        (void)snprintf(file.path, sizeof file.path, "tests/kenlm/%s.bin", names[i]);
        FILE *stream = fopen(file.path, "rb");
        CHECK(stream, "%s", file.path);
        file.bytes = fread(file.data, 1, sizeof file.data, stream);
        (void)fclose(stream);
        binary_from_each_source(arpa, &file);
        for (size_t cut = strlen("mmap lm "); cut < file.bytes; cut++)
            CHECK_REFUSED(ctck_ngram_load_memory(NULL, file.data, cut, &model), "is cut short");
    }
    ctck_ngram_destroy(arpa);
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
    binaries();
    return 0;
}
