#include "text/unicode.h"

#include <string.h>

#include "text/unicode_tables.h"

#define MOST_SHOWN_BYTES 60

int ctck_shown_bytes(ctck_text text) {
    if (bytes_of(text) <= MOST_SHOWN_BYTES)
        return (int)bytes_of(text);
    int bytes = MOST_SHOWN_BYTES;
    while (bytes && !utf8_length((uint8_t)text.begin[bytes]))
        bytes--;
    return bytes;
}

ctck_text ctck_text_of(const char *string) { return (ctck_text){string, string + strlen(string)}; }

uint32_t ctck_take_character(ctck_text *text) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)text->begin++;
    int length = utf8_length(bytes[0]);
    if (length == 1)
        return bytes[0];
    if (!length || bytes_of(*text) < (size_t)length - 1)
        return NO_CHARACTER;
    uint32_t code = bytes[0] & (0x7FU >> length);
    for (int i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return NO_CHARACTER;
        code = code << 6 | (bytes[i] & 0x3F);
    }
    if (code < least[length] || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF))
        return NO_CHARACTER;
    text->begin += length - 1;
    return code;
}

bool ctck_is_utf8(ctck_text text) {
    while (!is_empty(text))
        if (ctck_take_character(&text) == NO_CHARACTER)
            return false;
    return true;
}

int64_t ctck_count_characters(ctck_text text) {
    int64_t count = 0;
    for (; !is_empty(text); count++)
        ctck_take_character(&text);
    return count;
}

int ctck_put_character(uint32_t code, char *to) {
    int length = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    for (int i = length - 1; i > 0; i--, code >>= 6)
        to[i] = (char)(0x80 | (code & 0x3F));
    to[0] = (char)(length == 1 ? code : 0xFF00U >> length | code);
    return length;
}

/* Takes off the leading run for which `is` gives `wanted`. */
static void skip(ctck_text *text, bool (*is)(uint32_t), bool wanted) {
    for (ctck_text rest = *text; !is_empty(rest) && is(ctck_take_character(&rest)) == wanted;)
        *text = rest;
}

ctck_text ctck_take_field(ctck_text *text) {
    skip(text, ctck_is_space, true);
    const char *begin = text->begin;
    skip(text, ctck_is_space, false);
    return (ctck_text){begin, text->begin};
}

ctck_text ctck_without_outer_punctuation(ctck_text word) {
    skip(&word, ctck_is_punctuation, true);
    ctck_text core = {word.begin, word.begin};
    while (!is_empty(word))
        if (!ctck_is_punctuation(ctck_take_character(&word)))
            core.end = word.begin;
    return core;
}

static int32_t value_in(const run *runs, size_t count, uint32_t code) {
    while (count > 1) {
        size_t half = count / 2;
        bool later = runs[half].first <= code;
        runs += later ? half : 0;
        count = later ? count - half : half;
    }
    bool within = code >= runs->first && code <= runs->last;
    return within && (code - runs->first) % runs->step == 0 ? runs->value : 0;
}

#define VALUE_IN(runs, code) value_in(runs, sizeof(runs) / sizeof(run), code)

/* Most text is made of these, which need no search. */
static bool is_small(uint32_t code) { return code - 'a' < 26; }
static bool is_capital(uint32_t code) { return code - 'A' < 26; }
static bool is_latin(uint32_t code) { return is_small(code) || is_capital(code); }

bool ctck_is_space(uint32_t code) { return !is_latin(code) && VALUE_IN(spaces, code); }
bool ctck_is_punctuation(uint32_t code) { return !is_latin(code) && VALUE_IN(punctuation, code); }
bool ctck_is_opening(uint32_t code) { return VALUE_IN(opening, code); }
bool ctck_is_dash(uint32_t code) { return VALUE_IN(dashes, code); }
bool ctck_is_control(uint32_t code) { return !is_latin(code) && VALUE_IN(controls, code); }
bool ctck_is_han_or_kana(uint32_t code) { return code >= 0x80 && VALUE_IN(han_and_kana, code); }
bool ctck_is_mark(uint32_t code) { return code >= 0x80 && VALUE_IN(combining_marks, code); }

uint32_t ctck_to_lower(uint32_t code) {
    return code + (code < 0x80 ? 32 * is_capital(code) : VALUE_IN(shifts_to_lower, code));
}

uint32_t ctck_to_upper(uint32_t code) {
    return code + (code < 0x80 ? -32 * is_small(code) : VALUE_IN(shifts_to_upper, code));
}

uint32_t ctck_fold_case(uint32_t code, bool turkish) {
    if (code == 'I' && turkish)
        return DOTLESS_SMALL_I;
    return ctck_to_lower(code == FINAL_SIGMA ? CAPITAL_SIGMA : code);
}

bool ctck_is_turkish(ctck_text text) {
    enum { DOT_ABOVE = 0x307 };
    for (uint32_t before = 0, code; !is_empty(text); before = code) {
        code = ctck_take_character(&text);
        if (code == DOTLESS_SMALL_I || code == DOTTED_CAPITAL_I ||
            (before == 'I' && code == DOT_ABOVE))
            return true;
    }
    return false;
}
