#include "aligner/optional_labels.h"

#include <string.h>

static bool is_apostrophe(const ctck_timed_text *t, int32_t label) {
    return label != CTCK_WILDCARD &&
           !strcmp(text_of_token(t->speller.vocabulary, label).begin, "'");
}

/* A delimiter inside a word stands for a dash or slash that the vocabulary lacks. An apostrophe
 * that is not between letters may be a quotation mark. */
static bool is_optional(const ctck_timed_text *t, ctck_range word, int64_t at) {
    const int32_t *labels = t->speller.labels.items;
    if (!is_apostrophe(t, labels[at]))
        return labels[at] == t->delimiter;
    return at == word.begin || at == word.end - 1 || labels[at - 1] == t->delimiter ||
           labels[at + 1] == t->delimiter || labels[at - 1] == labels[at] ||
           labels[at + 1] == labels[at];
}

bool ctck_has_optional_labels(const ctck_timed_text *t) {
    for (int64_t i = 0; i < t->words.count; i++)
        for (int64_t at = t->words.items[i].labels.begin; at < t->words.items[i].labels.end; at++)
            if (is_optional(t, t->words.items[i].labels, at))
                return true;
    return false;
}

/* Whether a label is the best class on any of its frames. */
static ctck_status is_emitted(ctck_text_call *call, int64_t label, bool *emitted) {
    ctck_timed_text *t = &call->t;
    *emitted = false;
    if (call->score == -INFINITY)
        return CTCK_OK;
    TRY(ctck_hear(t, t->spans.items[label]));
    for (int64_t i = 0; i < t->heard.labels.count; i++)
        *emitted |= t->heard.labels.items[i] == t->speller.labels.items[label];
    return CTCK_OK;
}

ctck_status ctck_drop_silent_labels(ctck_text_call *call) {
    ctck_timed_text *t = &call->t;
    int32_t *labels = t->speller.labels.items;
    int64_t from = 0, to = 0, last = -1; /* The last word that keeps a label. */
    for (int64_t i = 0; i < t->words.count; i++) {
        ctck_range *word = &t->words.items[i].labels, was = *word;
        while (from < was.begin)
            labels[to++] = labels[from++];
        for (word->begin = to; from < was.end; from++) {
            bool stays = true;
            if (is_optional(t, was, from))
                TRY(is_emitted(call, from, &stays));
            if (stays)
                labels[to++] = labels[from];
        }
        word->end = to;
        if (length_of(*word))
            last = i;
        /* A quotation mark that stood alone takes one of the delimiters around it along. */
        if (length_of(*word) || !length_of(was))
            continue;
        if (from < call->own.end)
            from += labels[from] == t->delimiter;
        else if (last >= 0 && labels[to - 1] == t->delimiter)
            for (to--; ++last <= i;)
                t->words.items[last].labels = (ctck_range){to, to};
    }
    call->own.end -= from - to;
    while (from < t->speller.labels.count)
        labels[to++] = labels[from++];
    t->speller.labels.count = to;
    return CTCK_OK;
}
