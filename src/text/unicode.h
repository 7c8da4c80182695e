/* UTF-8, and the few properties of characters that words depend on. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define NO_CHARACTER UINT32_MAX
#define REPLACEMENT_CHARACTER 0xFFFD
#define DOTTED_CAPITAL_I 0x130
#define DOTLESS_SMALL_I 0x131
#define CAPITAL_SIGMA 0x3A3
#define FINAL_SIGMA 0x3C2
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Bytes that need not end in a zero. */
typedef struct {
    const char *begin, *end;
} ctck_text;

static inline size_t bytes_of(ctck_text text) { return (size_t)(text.end - text.begin); }
static inline bool is_empty(ctck_text text) { return text.begin == text.end; }

static inline bool are_equal(ctck_text one, ctck_text other) {
    return bytes_of(one) == bytes_of(other) && !memcmp(one.begin, other.begin, bytes_of(one));
}

static inline bool starts_with(ctck_text text, const char *start) {
    return bytes_of(text) >= strlen(start) && !memcmp(text.begin, start, strlen(start));
}

static inline ctck_text without_byte_order_mark(ctck_text text) {
    text.begin += starts_with(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    return text;
}

/* Returns the end of the copy. */
static inline char *put_text(ctck_text text, char *to) {
    return (char *)memcpy(to, text.begin, bytes_of(text)) + bytes_of(text);
}

/* For "%.*s" in a message: no more than a screen's worth, and whole characters. */
int ctck_shown_bytes(ctck_text text);
#define SHOWN(text) ctck_shown_bytes(text), (text).begin

ctck_text ctck_text_of(const char *string);

/* The length of the character that starts with this byte, or 0 if none can. */
static inline int utf8_length(uint8_t lead) {
    return lead < 0x80   ? 1
           : lead < 0xC2 ? 0
           : lead < 0xE0 ? 2
           : lead < 0xF0 ? 3
                         : 4 * (lead < 0xF5);
}

/* Takes the first character off a text that is not empty, or one byte if that is not UTF-8. */
uint32_t ctck_take_character(ctck_text *text);

bool ctck_is_utf8(ctck_text text);
int64_t ctck_count_characters(ctck_text text);

/* Writes up to 4 bytes, and returns their number. */
int ctck_put_character(uint32_t code, char *to);

/* Takes off white space and then a run of anything else, which it returns. */
ctck_text ctck_take_field(ctck_text *text);

ctck_text ctck_without_outer_punctuation(ctck_text word);

bool ctck_is_space(uint32_t code);
bool ctck_is_punctuation(uint32_t code);
bool ctck_is_opening(uint32_t code); /* A bracket or a quotation mark. */
bool ctck_is_dash(uint32_t code);
bool ctck_is_control(uint32_t code); /* Or one for formatting, such as a soft hyphen. */
bool ctck_is_han_or_kana(uint32_t code);
bool ctck_is_mark(uint32_t code); /* A combining one, such as an accent or a vowel sign. */

/* A character with no single one in that case stays as it is. */
uint32_t ctck_to_lower(uint32_t code);
uint32_t ctck_to_upper(uint32_t code);

/* The one character that stands for all cases of a letter. */
uint32_t ctck_fold_case(uint32_t code, bool turkish);

/* Whether it holds a dotless small i or a dotted capital I. */
bool ctck_is_turkish(ctck_text text);
