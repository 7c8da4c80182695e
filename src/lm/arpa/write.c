#include "lm/arpa/write.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lm/arpa/model.h"

typedef struct {
    ctck_writer *write;
    void *sink;
    bool failed;
    size_t used;
    char buffer[16384];
} writer;

static void flush(writer *w) {
    w->failed = w->failed || w->write(w->sink, w->buffer, w->used);
    w->used = 0;
}

static void put(writer *w, const char *text) {
    for (; *text; text++) {
        if (w->used == sizeof w->buffer)
            flush(w);
        w->buffer[w->used++] = *text;
    }
}

static void put_integer(writer *w, int64_t value) {
    char text[24], *at = text + sizeof text;
    *--at = 0;
    for (int64_t left = llabs(value); left || !*at; left /= 10)
        *--at = (char)('0' + left % 10);
    if (value < 0)
        *--at = '-';
    put(w, at);
}

/* Nine digits tell any two floats apart. printf's decimal point would depend on the locale. */
static void put_weight(writer *w, float weight) {
    double digits = weight;
    int exponent = 0;
    for (; digits != 0 && fabs(digits) < 1e8; exponent--)
        digits *= 10;
    for (; fabs(digits) >= 1e18; exponent++)
        digits /= 10;
    put_integer(w, (int64_t)digits);
    put(w, "e");
    put_integer(w, exponent);
}

static int64_t slots_of(const ctck_arpa *model, int order) {
    return order == 1 ? model->words.count : table_slots(&model->tables[order]);
}

static bool is_listed(const ctck_arpa *model, int order, uint32_t slot) {
    return order == 1 || (table_holds(&model->tables[order], slot) &&
                          !isnan(weights_of(model, order, slot)[PROBABILITY]));
}

static void put_ngram(writer *w, const ctck_arpa *model, int order, uint32_t slot) {
    const float *weights = weights_of(model, order, slot);
    uint32_t words[MAX_ORDER];
    words_of(model, order, slot, words);
    put_weight(w, weights[PROBABILITY]);
    for (int i = 0; i < order; i++) {
        put(w, i ? " " : "\t");
        put(w, word_text(&model->words, words[i]));
    }
    if (order < model->base.order && weights[BACKOFF] != 0) {
        put(w, "\t");
        put_weight(w, weights[BACKOFF]);
    }
    put(w, "\n");
}

bool ctck_arpa_write(const ctck_ngram_model *base, ctck_writer *write, void *sink) {
    const ctck_arpa *model = as_arpa(base);
    writer w = {.write = write, .sink = sink};
    char line[64];
    put(&w, "\\data\\\n");
    for (int order = 1; order <= model->base.order; order++) {
        int64_t count = 0;
        for (uint32_t slot = 0; slot < slots_of(model, order); slot++)
            count += is_listed(model, order, slot);
        (void)snprintf(line, sizeof line, "ngram %d=%" PRId64 "\n", order, count);
        put(&w, line);
    }
    for (int order = 1; order <= model->base.order; order++) {
        (void)snprintf(line, sizeof line, "\n\\%d-grams:\n", order);
        put(&w, line);
        for (uint32_t slot = 0; slot < slots_of(model, order) && !w.failed; slot++)
            if (is_listed(model, order, slot))
                put_ngram(&w, model, order, slot);
    }
    put(&w, "\n\\end\\\n");
    flush(&w);
    return !w.failed;
}
