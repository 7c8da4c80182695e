/* Reading the ARPA format:
 *
 *   any text
 *   \data\
 *   ngram 1=COUNT                      for each order
 *   \1-grams:                          for each order
 *   PROBABILITY WORD... [BACKOFF]      COUNT times
 *   \end\
 */
#include "lm/arpa/read.h"

#include <stdio.h>
#include <string.h>

#include "lm/arpa/build.h"
#include "lm/arpa/fields.h"
#include "lm/arpa/lines.h"

typedef struct {
    ctck_lines lines;
    const char *line; /* The one at hand. */
    ctck_builder builder;
} reader;

#define FAIL_HERE(r, ...) FAIL_AT((r)->lines.number, __VA_ARGS__)

static ctck_status refuse_other_formats(const ctck_lines *lines) {
    static const struct {
        const char *start, *what;
    } formats[] = {
        {"version https://git-lfs", "only a Git LFS pointer: fetch the model with git lfs pull"},
        {"Trie Language Model", "a Sphinx binary: convert it with sphinx_lm_convert"},
        {"SRILM_BINARY", "a SRILM binary: convert it with ngram -write-lm"},
        {"blmt", "an IRSTLM binary: convert it with compile-lm --text=yes"},
        {"iARPA", "in IRSTLM's intermediate format: convert it with compile-lm --text=yes"},
        {"qARPA", "in IRSTLM's quantised format: give the ARPA file that it was made from"},
        {"\x1f\x8b", "compressed with gzip: decompress it"},
        {"BZh", "compressed with bzip2: decompress it"},
        {"\3757zXZ", "compressed with xz: decompress it"},
        {"\xff\xfe", "in UTF-16: save it as UTF-8"},
        {"\xfe\xff", "in UTF-16: save it as UTF-8"},
    };
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        size_t length = strlen(formats[i].start);
        if ((size_t)(lines->end - lines->at) >= length &&
            !memcmp(lines->at, formats[i].start, length))
            return FAIL(CTCK_ERROR_VALUE, "the file is %s", formats[i].what);
    }
    return CTCK_OK;
}

static bool line_is(const char *line, const char *mark) {
    return field_is(next_field(&line), mark) && !next_field(&line).length;
}

static ctck_field whole(const char *line) {
    const char *end = line;
    while (*end != '\n')
        end++;
    return (ctck_field){line, (size_t)(end - line)};
}

/* Only the last mark may go without a line end: any other line may have lost some of itself. */
static ctck_status advance(reader *r) {
    if (!lines_will_stay(&r->lines))
        TRY(ctck_build_drain(&r->builder));
    TRY(ctck_lines_next(&r->lines, &r->line));
    if (!r->line || (r->lines.unfinished && !line_is(r->line, "\\end\\")))
        return FAIL_HERE(r, "the file is cut short: it ends before \\end\\");
    return CTCK_OK;
}

static ctck_status find_data(reader *r) {
    do {
        TRY(ctck_lines_next(&r->lines, &r->line));
        if (!r->line && !r->lines.number)
            return FAIL(CTCK_ERROR_VALUE, "the file is empty");
        if (!r->line)
            return FAIL_HERE(r, "the file ends with no \\data\\ line, so it is no ARPA model");
    } while (!line_is(r->line, "\\data\\"));
    return CTCK_OK;
}

/* Digits, with any spaces around them. -1 without any, and above MAX_NGRAMS if they are. */
static int64_t take_count(const char **line) {
    const char *at = past_spaces(*line);
    int64_t count = is_digit(*at) ? 0 : -1;
    for (; is_digit(*at); at++)
        if (count <= MAX_NGRAMS)
            count = count * 10 + (*at - '0');
    *line = past_spaces(at);
    return count;
}

static ctck_status read_count(reader *r, int order) {
    const char *at = r->line;
    bool named = field_is(next_field(&at), "ngram") && take_count(&at) == order && *at++ == '=';
    int64_t count = named ? take_count(&at) : -1;
    if (count < 0 || *at != '\n')
        return FAIL_HERE(r, "expected \"ngram %d=COUNT\", and found \"%.*s\"", order,
                         QUOTED(whole(r->line)));
    if (order > MAX_ORDER)
        return FAIL_HERE(r, "the order is past the limit of %d", MAX_ORDER);
    if (count > MAX_NGRAMS)
        return FAIL_HERE(r, "\"%.*s\" is past the limit of %" PRId64 " n-grams of one order",
                         QUOTED(whole(r->line)), MAX_NGRAMS);
    if (order == 1 && !count)
        return FAIL_HERE(r, "the model has no words");
    r->builder.claimed[order] = count;
    return CTCK_OK;
}

static ctck_status read_weight(const reader *r, ctck_field field, const char *name, float *weight) {
    double number = ctck_field_number(field);
    if (!(number <= LARGEST_WEIGHT))
        return FAIL_HERE(r, "expected the %s of a %d-gram, and found \"%.*s\"", name,
                         r->builder.order, QUOTED(field));
    *weight = number < -LARGEST_WEIGHT ? LOG_ZERO : (float)number;
    return CTCK_OK;
}

static ctck_status read_ngram(reader *r) {
    int order = r->builder.order;
    const char *at = r->line;
    ctck_listing ngram = {.line = r->lines.number};
    TRY(read_weight(r, next_field(&at), "log10 probability", &ngram.weights[PROBABILITY]));
    /* IRSTLM's rounding can leave a probability above 1. */
    if (ngram.weights[PROBABILITY] > 0)
        ngram.weights[PROBABILITY] = 0;

    ctck_field words[MAX_ORDER];
    for (int i = 0; i < order; i++) {
        words[i] = next_field(&at);
        if (!words[i].length)
            return FAIL_HERE(r, "a %d-gram has too few words: %d", order, i);
    }
    ctck_field backoff = next_field(&at);
    if (backoff.length)
        TRY(read_weight(r, backoff, "back-off or the end", &ngram.weights[BACKOFF]));
    if (*past_spaces(at) != '\n')
        return FAIL_HERE(r, "a %d-gram has too many fields", order);

    if (order == 1 && memchr(words[0].text, 0, words[0].length))
        return FAIL_HERE(r, "a word holds a zero byte");
    return ctck_build_ngram(&r->builder, words, ngram);
}

static ctck_status expect_mark(const reader *r, const char *mark) {
    if (!line_is(r->line, mark))
        return FAIL_HERE(r, "expected %s, and found \"%.*s\"", mark, QUOTED(whole(r->line)));
    return CTCK_OK;
}

static ctck_status read_section(reader *r, int order) {
    char mark[32];
    (void)snprintf(mark, sizeof mark, "\\%d-grams:", order);
    TRY(expect_mark(r, mark));
    int64_t claimed = r->builder.claimed[order], count = 0;
    for (;; count++) {
        TRY(advance(r));
        if (*r->line == '\\')
            break;
        if (count == claimed)
            return FAIL_HERE(r, "there are more %d-grams than the header's %" PRId64, order,
                             claimed);
        TRY(read_ngram(r));
    }
    if (count < claimed)
        return FAIL_HERE(r, "the %d-grams end after %" PRId64 ", and the header claims %" PRId64,
                         order, count, claimed);
    return ctck_build_next_order(&r->builder);
}

static ctck_status read_model(reader *r) {
    TRY(ctck_lines_open(&r->lines));
    TRY(refuse_other_formats(&r->lines));
    TRY(find_data(r));
    TRY(advance(r));
    int orders = 0;
    do {
        TRY(read_count(r, ++orders));
        TRY(advance(r));
    } while (*r->line != '\\');
    TRY(ctck_build_start(r->lines.context, orders, &r->builder));
    for (int order = 1; order <= orders; order++)
        TRY(read_section(r, order));
    TRY(expect_mark(r, "\\end\\"));
    /* Reading to the end also lets a decompressor check its sum. */
    TRY(ctck_lines_next(&r->lines, &r->line));
    return r->line ? FAIL_HERE(r, "there is text after \\end\\") : CTCK_OK;
}

ctck_status ctck_arpa_read(const ctck_context *context, ctck_byte_source *read, void *source,
                           ctck_ngram_model **model) {
    reader r = {.lines = {.context = context, .read = read, .source = source}};
    ctck_status status = read_model(&r);
    ctck_lines_close(&r.lines);
    if (status == CTCK_OK)
        *model = &r.builder.model->base;
    else
        ctck_ngram_destroy((ctck_ngram_model *)r.builder.model);
    return status;
}
