#include "text/written.h"

#include <string.h>

#include "base/context.h"
#include "text/words.h"

enum { LEFT_QUOTE = 0x2018, RIGHT_QUOTE = 0x2019, MODIFIER_APOSTROPHE = 0x2BC };

typedef struct {
    ctck_speller *speller;
    int64_t delimiter, most_labels;
    ctck_written_words *words;
    int64_t first_label;    /* The text's. */
    bool after_space;       /* No label has come since the last white space. */
    bool quote_is_straight; /* The speller takes a right quotation mark for an apostrophe. */
    LIST_OF(char) kept;     /* The characters of a word that are to be spelled. */
    const char *stuck;
} writing;

/* Spells a part of a word, as the word's start or its rest, or else as the other. */
static ctck_status spell_part(ctck_speller *s, ctck_text part, bool starts_word) {
    TRY(ctck_spell(s, part, starts_word));
    return s->stuck && has_pieces(s->vocabulary) ? ctck_spell(s, part, !starts_word) : CTCK_OK;
}

/* The first label of a character, or -1. */
static ctck_status first_label_of(ctck_speller *s, ctck_text character, int32_t *label) {
    int64_t count = s->labels.count;
    TRY(spell_part(s, character, false));
    *label = s->labels.count > count ? s->labels.items[count] : -1;
    s->labels.count = count;
    return CTCK_OK;
}

static ctck_status keep(writing *w, ctck_text characters) {
    TRY_EXTEND(w->speller->context, w->kept, characters.begin, bytes_of(characters));
    return CTCK_OK;
}

static ctck_text kept(const writing *w) {
    return (ctck_text){w->kept.items, w->kept.items + w->kept.count};
}

static bool starts_with_letter(ctck_text text) {
    return !is_empty(text) && !ctck_is_silent(ctck_take_character(&text));
}

static bool is_closing_quote(const writing *w, uint32_t code, ctck_text rest) {
    return code == RIGHT_QUOTE && w->quote_is_straight && !starts_with_letter(rest);
}

/* Puts a delimiter before the labels from `place` on, if they follow others since `first`. */
static ctck_status delimit(const writing *w, int64_t first, int64_t place) {
    ctck_speller *s = w->speller;
    if (w->delimiter < 0 || place == first || place == s->labels.count ||
        (s->labels.items[place - 1] == CTCK_WILDCARD && s->labels.items[place] == CTCK_WILDCARD))
        return CTCK_OK;
    TRY(RESERVE(s->context, s->labels, 1));
    int32_t *at = s->labels.items + place;
    memmove(at + 1, at, (size_t)(s->labels.count++ - place) * sizeof *at);
    *at = (int32_t)w->delimiter;
    return CTCK_OK;
}

/* The speller is stuck in a copy. This is the same character in the word. */
static const char *stuck_in(const writing *w, ctck_text word) {
    uint32_t code = ctck_take_character(&(ctck_text){w->speller->stuck, kept(w).end});
    for (ctck_text rest = word; !is_empty(rest);) {
        const char *place = rest.begin;
        if (ctck_take_character(&rest) == code)
            return place;
    }
    return word.begin;
}

/* Spells what was kept of a word since its last dash. Its labels start at `first`. */
static ctck_status end_part(writing *w, ctck_text word, bool starts_word, int64_t first) {
    ctck_speller *s = w->speller;
    int64_t place = s->labels.count;
    TRY(spell_part(s, kept(w), starts_word));
    if (s->stuck) {
        w->stuck = w->stuck ? w->stuck : stuck_in(w, word);
        if (place == first || s->labels.items[place - 1] != CTCK_WILDCARD)
            TRY_APPEND(s->context, s->labels, CTCK_WILDCARD);
    }
    w->kept.count = 0;
    return delimit(w, first, place);
}

/* Leaves out the punctuation that the vocabulary lacks. A dash then parts what it joined. */
static ctck_status spell_in_parts(writing *w, ctck_text word, bool starts_word) {
    int64_t first = w->speller->labels.count;
    bool after_letter = false;
    /* A token like [laughter] keeps its brackets, though there are no tokens for them. */
    ctck_text core = core_of(w->speller->vocabulary, word);
    int32_t bracketed = -1;
    if (!is_empty(core) && *core.begin == '[')
        TRY(first_label_of(w->speller, core, &bracketed));
    w->kept.count = 0;
    for (ctck_text rest = word; !is_empty(rest);) {
        ctck_text character = rest;
        uint32_t code = ctck_take_character(&rest);
        character.end = rest.begin;
        if ((code == LEFT_QUOTE || code == RIGHT_QUOTE || code == MODIFIER_APOSTROPHE) &&
            after_letter && starts_with_letter(rest)) {
            code = '\'';
            character = ctck_text_of("'");
        }
        after_letter = !ctck_is_silent(code);
        int32_t label = -1;
        if (!after_letter && !is_closing_quote(w, code, rest))
            TRY(first_label_of(w->speller, character, &label));
        bool in_token = bracketed >= 0 && core.begin < rest.begin && rest.begin <= core.end;
        if (after_letter || label >= 0 || in_token)
            TRY(keep(w, character));
        else if (ctck_is_dash(code) || code == '/')
            TRY(end_part(w, word, starts_word, first));
    }
    return end_part(w, word, starts_word, first);
}

static ctck_status spell_word(writing *w, ctck_text word) {
    bool has_han = false;
    ctck_text piece = word;
    w->kept.count = 0;
    for (ctck_text rest = word; !is_empty(rest);) {
        piece.end = rest.begin;
        uint32_t code = ctck_take_character(&rest);
        has_han |= ctck_is_han_or_kana(code);
        if (is_closing_quote(w, code, rest)) {
            TRY(keep(w, piece));
            piece.begin = rest.begin;
        }
    }
    TRY(keep(w, (ctck_text){piece.begin, word.end}));
    bool starts_word = w->after_space || !has_han;
    TRY(spell_part(w->speller, kept(w), starts_word));
    return w->speller->stuck ? spell_in_parts(w, word, starts_word) : CTCK_OK;
}

static bool is_full(const writing *w) { return w->speller->labels.count > w->most_labels; }

static ctck_status add_word(writing *w, ctck_text word) {
    ctck_speller *s = w->speller;
    if (is_full(w))
        return CTCK_OK;
    int64_t place = s->labels.count;
    TRY(spell_word(w, word));
    int64_t count = s->labels.count - place;
    if (count && w->after_space) {
        TRY(delimit(w, w->first_label, place));
        w->after_space = false;
    }
    if (w->words)
        TRY_APPEND(s->context, *w->words,
                   (ctck_written_word){word, {s->labels.count - count, s->labels.count}, false});
    return CTCK_OK;
}

static bool holds_han(ctck_text text) {
    while (!is_empty(text))
        if (ctck_is_han_or_kana(ctck_take_character(&text)))
            return true;
    return false;
}

/* Splits a text without white space as its labels would be split. Here a symbol's `first_label` is
 * its place in bytes. */
static ctck_status add_words(writing *w, ctck_text field) {
    ctck_speller *s = w->speller;
    ctck_cursor cursor = {0};
    s->symbols.count = 0;
    for (ctck_text rest = field; !is_empty(rest);) {
        int32_t place = (int32_t)(rest.begin - field.begin);
        ctck_symbol symbols[MOST_SYMBOLS], read = ctck_symbol_of(ctck_take_character(&rest), false);
        for (int i = 0, count = read_whole_symbol(&cursor, read, symbols); i < count; i++)
            TRY_APPEND(s->context, s->symbols, (ctck_placed_symbol){symbols[i], place, place});
    }
    ctck_attach_punctuation(s->symbols.items, s->symbols.count);
    ctck_text word = field;
    for (int64_t i = 1; i < s->symbols.count; i++) {
        if (s->symbols.items[i].symbol & BEGINS) {
            word.end = field.begin + s->symbols.items[i].first_label;
            TRY(add_word(w, word));
            word = (ctck_text){word.end, field.end};
        }
    }
    return add_word(w, word);
}

static ctck_status add_text(writing *w, ctck_text text) {
    int32_t curly, straight;
    TRY(first_label_of(w->speller, ctck_text_of("\xE2\x80\x99"), &curly));
    TRY(first_label_of(w->speller, ctck_text_of("'"), &straight));
    w->quote_is_straight = curly == straight;
    for (ctck_text field = ctck_take_field(&text); !is_empty(field) && !is_full(w);
         field = ctck_take_field(&text)) {
        TRY(ctck_poll(w->speller->context));
        w->after_space = true;
        bool splits = !w->speller->vocabulary->verbatim && holds_han(field);
        TRY(splits ? add_words(w, field) : add_word(w, field));
    }
    return CTCK_OK;
}

ctck_status ctck_spell_written(ctck_speller *speller, ctck_text text, int64_t delimiter,
                               int64_t most_labels, ctck_written_words *words) {
    writing w = {speller, delimiter, most_labels, words, .first_label = speller->labels.count};
    ctck_status status = add_text(&w, text);
    ctck_release(speller->context, w.kept.items);
    speller->stuck = w.stuck;
    return status;
}
