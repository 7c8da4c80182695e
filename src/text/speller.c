#include "text/speller.h"

#include <inttypes.h>
#include <string.h>

#include "base/arguments.h"
#include "base/array.h"
#include "base/context.h"
#include "text/forms.h"

/* Steps that are not one token. */
enum { AS_BYTES = -2, AS_NOTHING = -3 };

/* Takes off the vocabulary's separator, unless that is white space, which parts words. */
static bool take_separator(ctck_form_reader *reader) {
    ctck_text separator = reader->vocabulary->separator, rest = separator;
    bool found = !is_empty(separator) && !reader->pending_count &&
                 bytes_of(reader->rest) >= bytes_of(separator) &&
                 !memcmp(reader->rest.begin, separator.begin, bytes_of(separator)) &&
                 !is_empty(ctck_take_field(&rest));
    reader->rest.begin += found ? bytes_of(separator) : 0;
    return found;
}

static bool is_dropped(const ctck_speller *s, uint32_t code) {
    const ctck_alphabet *alphabet = &s->vocabulary->alphabet;
    return s->drops_marks && ctck_is_mark(code) && !ctck_holds(alphabet, code) &&
           !ctck_has_bytes_for(alphabet, code);
}

/* White space becomes one boundary between words, and pieces have one before the first. */
static ctck_status list_letters(ctck_speller *s, ctck_text text, bool starts_word,
                                bool other_forms) {
    const ctck_vocabulary *v = s->vocabulary;
    ctck_form_reader reader = {v, text, .turkish = s->turkish || ctck_is_turkish(text),
                               .other_forms = other_forms};
    bool spaced = false, after_han = false;
    s->letters.count = 0;
    for (uint32_t code, keys[4]; ctck_take_written(&reader, &code);) {
        int32_t source = (int32_t)(reader.source - text.begin);
        spaced |= ctck_is_space(code);
        if (ctck_is_space(code) || is_dropped(s, code))
            continue;
        bool han = !v->verbatim && ctck_is_han_or_kana(code), first = !s->letters.count;
        /* icefall trains on text with a space on each side of a Han character. */
        bool unwritten = !spaced && (han || after_han) && v->byte_level == CTCK_BYTES_ICEFALL;
        if (first ? starts_word && has_pieces(v)
                  : spaced || unwritten || (after_han && v->boundaries == BY_WORDPIECE))
            TRY_APPEND(s->context, s->letters,
                       (ctck_letter){' ', source,
                                     first || han || after_han || v->boundaries == BY_TOKEN,
                                     .attached = (first && han) || unwritten});
        for (int i = 0, count = ctck_keys_of(&v->alphabet, code, keys); i < count; i++)
            TRY_APPEND(s->context, s->letters, (ctck_letter){.code = keys[i], .source = source});
        if (take_separator(&reader)) /* No token runs across it. */
            TRY_APPEND(s->context, s->letters,
                       (ctck_letter){NO_CHARACTER, source, .optional = true});
        spaced = false;
        after_han = han;
    }
    TRY(RESERVE(s->context, s->letters, 1));
    s->letters.items[s->letters.count] = (ctck_letter){0};
    return CTCK_OK;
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
    if (!at->length && !at[1].dead &&
        (at->optional || ctck_has_bytes_for(&v->alphabet, at->code))) {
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
        TRY_APPEND(s->context, s->labels, s->vocabulary->alphabet.byte_classes[(uint8_t)bytes[i]]);
    return CTCK_OK;
}

static ctck_status spell_in_one_form(ctck_speller *s, ctck_text text, bool starts_word,
                                     bool other_forms) {
    TRY(list_letters(s, text, starts_word, other_forms));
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

ctck_status ctck_spell(ctck_speller *s, ctck_text text, bool starts_word) {
    TRY(spell_in_one_form(s, text, starts_word, s->other_forms));
    const char *stuck = s->stuck;
    /* Tokens may hold all the characters of a form, and yet only in other company. */
    if (stuck && s->vocabulary->has_other_forms && !s->other_forms) {
        TRY(spell_in_one_form(s, text, starts_word, true));
        s->stuck = s->stuck ? stuck : NULL;
    }
    return CTCK_OK;
}

ctck_status ctck_report_stuck(const ctck_speller *s, const char *name, ctck_text text) {
    int64_t position = ctck_count_characters((ctck_text){text.begin, s->stuck});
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
    ctck_cursor cursor = s->start;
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

bool ctck_take_word(ctck_placed_symbols *rest, ctck_placed_symbols *word) {
    const ctck_placed_symbol *at = rest->begin;
    while (at < rest->end && at->symbol & (BOUNDARY | PUNCTUATION))
        at++;
    for (*word = (ctck_placed_symbols){at, at}; at < rest->end && !(at->symbol & BOUNDARY); at++)
        if (!(at->symbol & PUNCTUATION))
            word->end = at + 1;
    rest->begin = at;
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
