#include "text/speller.h"

#include <inttypes.h>
#include <string.h>

#include "base/arguments.h"
#include "base/array.h"
#include "base/context.h"

/* Steps that are not one token. */
enum { AS_BYTES = -2, AS_NOTHING = -3 };

/* White space becomes one boundary between words, and pieces have one before the first. */
static ctck_status list_letters(ctck_speller *s, ctck_text text, bool starts_word) {
    const ctck_vocabulary *v = s->vocabulary;
    bool spaced = false, after_han = false;
    s->letters.count = 0;
    TRY(RESERVE(s->context, s->letters, size_add(size_times(bytes_of(text), 2), 1)));
    for (ctck_text rest = text; !is_empty(rest);) {
        int32_t source = (int32_t)(rest.begin - text.begin);
        uint32_t code = ctck_take_character(&rest);
        if (ctck_is_space(code)) {
            spaced = true;
            continue;
        }
        bool han = ctck_is_han_or_kana(code), first = !s->letters.count;
        if (first ? starts_word && has_pieces(v)
                  : spaced || (after_han && v->boundaries == BY_WORDPIECE))
            s->letters.items[s->letters.count++] =
                (ctck_letter){' ', source, first || han || after_han || v->boundaries == BY_TOKEN,
                              .attached = first && han};
        s->letters.items[s->letters.count++] =
            (ctck_letter){.code = ctck_in_case_of(v, code), .source = source};
        spaced = false;
        after_han = han;
    }
    s->letters.items[s->letters.count] = (ctck_letter){0};
    return CTCK_OK;
}

static bool has_bytes_for(const ctck_vocabulary *v, uint32_t code) {
    char bytes[4];
    bool has = code && code != NO_CHARACTER;
    for (int i = 0, count = has ? ctck_put_character(code, bytes) : 0; i < count; i++)
        has &= v->byte_classes[(uint8_t)bytes[i]] != NO_VALUE;
    return has;
}

/* The longest token that does not lead to a dead end, else bytes, else nothing. */
static void choose_step(const ctck_vocabulary *v, ctck_letter *at, int64_t left) {
    at->length = 0;
    for (int32_t length = 1, node = 0; length <= left && node != NO_NODE; length++) {
        node = trie_child(&v->spellings, node, at[length - 1].code);
        if (trie_value(&v->spellings, node) != NO_VALUE && !at[length].dead &&
            (length > 1 || !at->attached)) {
            at->label = trie_value(&v->spellings, node);
            at->length = length;
        }
    }
    if (!at->length && !at[1].dead && (at->optional || has_bytes_for(v, at->code))) {
        at->label = at->optional ? AS_NOTHING : AS_BYTES;
        at->length = 1;
    }
}

static ctck_status append_step(ctck_speller *s, const ctck_letter *at) {
    char bytes[4];
    if (at->label >= 0)
        TRY_APPEND(s->context, s->labels, at->label);
    for (int i = 0, count = at->label == AS_BYTES ? ctck_put_character(at->code, bytes) : 0;
         i < count; i++)
        TRY_APPEND(s->context, s->labels, s->vocabulary->byte_classes[(uint8_t)bytes[i]]);
    return CTCK_OK;
}

ctck_status ctck_spell(ctck_speller *s, ctck_text text, bool starts_word) {
    TRY(list_letters(s, text, starts_word));
    ctck_letter *letters = s->letters.items;
    s->stuck = NULL;
    for (int32_t at = 0, furthest = 0; at < s->letters.count;) {
        furthest = at > furthest ? at : furthest;
        choose_step(s->vocabulary, letters + at, s->letters.count - at);
        if (letters[at].length) {
            letters[at + letters[at].length].before = at;
            at += letters[at].length;
        } else if (at) {
            letters[at].dead = true;
            at = letters[at].before;
        } else {
            s->stuck = text.begin + letters[furthest].source;
            return CTCK_OK;
        }
    }
    for (int32_t at = 0; at < s->letters.count; at += letters[at].length)
        TRY(append_step(s, letters + at));
    return CTCK_OK;
}

ctck_status ctck_report_stuck(const ctck_speller *s, const char *name, ctck_text text) {
    int64_t position = 0;
    for (ctck_text before = {text.begin, s->stuck}; !is_empty(before); position++)
        ctck_take_character(&before);
    ctck_text rest = {s->stuck, text.end};
    uint32_t code = ctck_take_character(&rest);
    ctck_text character = {s->stuck, rest.begin};
    return FAIL(CTCK_ERROR_VALUE,
                "%s \"%.*s\" has \"%.*s\" (U+%04" PRIX32 ") at position %" PRId64
                ", which the vocabulary cannot spell",
                name, SHOWN(text), SHOWN(character), code, position);
}

ctck_status ctck_symbols_of_labels(ctck_speller *s) {
    static const ctck_symbol last = LAST_SYMBOL;
    ctck_cursor cursor = {0};
    ctck_range bytes = {0}; /* The labels of those that wait. */
    s->symbols.count = 0;
    TRY(ctck_poll(s->context)); /* Each word of a model, a lexicon or a hotword comes by here. */
    TRY(RESERVE(s->context, s->symbols, s->labels.count));
    for (int32_t i = 0; i <= s->labels.count; i++) {
        ctck_symbols token = i < s->labels.count ? symbols_of(s->vocabulary, s->labels.items[i])
                                                 : (ctck_symbols){&last, &last + 1};
        for (; token.begin < token.end; token.begin++) {
            ctck_symbol symbols[MOST_SYMBOLS];
            for (int m = 0, count = read_symbol(&cursor, *token.begin, symbols); m < count; m++)
                TRY_APPEND(s->context, s->symbols,
                           (ctck_placed_symbol){symbols[m], symbols[m] & JOINED ? bytes.begin : i,
                                                symbols[m] & BROKEN ? bytes.end : i + 1});
            bytes = (ctck_range){cursor.count == 1 ? i : bytes.begin, i + 1};
        }
    }
    return CTCK_OK;
}

ctck_status ctck_symbols_of_word(ctck_speller *s, ctck_text word) {
    s->labels.count = 0;
    TRY(ctck_spell(s, word, true));
    return ctck_symbols_of_labels(s);
}

bool ctck_take_word(ctck_passage *passage, ctck_passage *word) {
    const ctck_placed_symbol *at = passage->begin;
    while (at < passage->end && at->symbol & (BOUNDARY | PUNCTUATION))
        at++;
    for (*word = (ctck_passage){at, at}; at < passage->end && !(at->symbol & BOUNDARY); at++)
        if (!(at->symbol & PUNCTUATION))
            word->end = at + 1;
    passage->begin = at;
    return word->begin < word->end;
}

ctck_status ctck_take_labels(ctck_speller *s, const ctck_array *labels) {
    TRY(ctck_check_array(labels, "labels", 1, INTEGER_TYPES));
    if (labels->shape[0] >= MAX_LENGTH)
        return FAIL(CTCK_ERROR_VALUE, "labels has %" PRId64 " labels, past the limit of %" PRId64,
                    labels->shape[0], MAX_LENGTH - 1);
    s->labels.count = 0;
    for (int64_t i = 0; i < labels->shape[0]; i++) {
        int64_t label = integer_at(labels, i * labels->strides[0]);
        if (label < 0 || label >= s->vocabulary->classes)
            return FAIL(
                CTCK_ERROR_VALUE,
                "labels: position %" PRId64 " is %s, and the vocabulary has %" PRId64 " tokens", i,
                ctck_integer_text(labels, i * labels->strides[0]).text, s->vocabulary->classes);
        TRY_APPEND(s->context, s->labels, (int32_t)label);
    }
    return CTCK_OK;
}

void ctck_free_speller(ctck_speller *s) {
    ctck_release(s->context, s->letters.items);
    ctck_release(s->context, s->labels.items);
    ctck_release(s->context, s->symbols.items);
}

ctck_status ctck_vocabulary_encode(const ctck_context *context, const ctck_vocabulary *vocabulary,
                                   const char *text, int32_t *labels, int64_t capacity,
                                   int64_t *count) {
    ctck_context ours;
    TRY(ctck_read_context(&ours, context));
    if (!vocabulary || !text || !count || (!labels && capacity > 0))
        return FAIL(CTCK_ERROR_VALUE, "vocabulary, text, labels or count is null");
    TRY(ctck_check_count(capacity, "capacity", 0, INT64_MAX));
    ctck_text whole = ctck_text_of(text);
    if (!ctck_is_utf8(whole))
        return FAIL(CTCK_ERROR_VALUE, "text is not UTF-8");
    ctck_speller s = {.context = &ours, .vocabulary = vocabulary};
    ctck_status status = ctck_spell(&s, whole, true);
    if (status == CTCK_OK && s.stuck)
        status = ctck_report_stuck(&s, "text", whole);
    if (status == CTCK_OK) {
        *count = s.labels.count;
        for (int64_t i = 0; i < min64(capacity, s.labels.count); i++)
            labels[i] = s.labels.items[i];
    }
    ctck_free_speller(&s);
    return status;
}
