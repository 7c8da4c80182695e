/* Labels as a stream of symbols: characters, and the boundaries between words.
 *
 * The text, the language model, the lexicon and the hotwords all read this one stream, so they
 * agree on what a word is.
 */
#pragma once

#include "text/unicode.h"

/* A character in the low bits, and flags. */
typedef uint32_t ctck_symbol;

enum {
    CODE = 0x1FFFFF,
    PUNCTUATION = 1 << 21,
    ALONE = 1 << 22,  /* Han or kana. */
    INNER = 1 << 23,  /* Not the first of its token. */
    BEGINS = 1 << 24, /* The first of its word. */
    JOINT = 1 << 25,  /* A boundary that is not written. */
    /* A boundary that is. It may follow a joint, and no other boundary follows one. */
    SPACE = 1 << 26,
    BOUNDARY = JOINT | SPACE,
    JOINED = 1 << 27, /* It was made of byte tokens, of which the first came earlier. */
    BROKEN = 1 << 28, /* So was it, and the last came earlier too. */

    /* Only in a token, before it is read. */
    BYTE = 1 << 29,
    IMPLIED = 1 << 30, /* Of a space: WordPiece's, which gives way to a joint. */
    TRAILING = 1 << 30 /* Of punctuation: after Han or kana, it stays with that word. */
};

static inline bool is_letter(ctck_symbol symbol) { return !(symbol & (BOUNDARY | PUNCTUATION)); }

/* All zeros is the state at the start. */
typedef struct {
    char bytes[4]; /* Of a character that is not yet whole. */
    uint8_t count;
    uint8_t after; /* One of the below. */
} ctck_cursor;

enum { AFTER_SPACE, AFTER_JOINT, IN_WORD };

/* The most symbols that one of a token's can give. */
#define MOST_SYMBOLS 6

/* `by_token`: each token is a word. */
ctck_symbol ctck_symbol_of(uint32_t code, bool by_token);

/* A symbol that is not a byte, when no bytes wait. */
static inline int read_whole_symbol(ctck_cursor *cursor, ctck_symbol symbol, ctck_symbol *to) {
    int count = 0;
    if (symbol & BOUNDARY) {
        bool space = (symbol & (SPACE | IMPLIED)) == SPACE;
        if (cursor->after == IN_WORD || (cursor->after == AFTER_JOINT && space)) {
            to[count++] = symbol;
            cursor->after = symbol & SPACE ? AFTER_SPACE : AFTER_JOINT;
        }
    } else if (symbol & ALONE) {
        if (cursor->after == IN_WORD)
            to[count++] = JOINT;
        to[count++] = symbol | BEGINS;
        to[count++] = JOINT;
        cursor->after = AFTER_JOINT;
    } else if (symbol & TRAILING && cursor->after == AFTER_JOINT) {
        to[count++] = symbol;
        to[count++] = JOINT;
    } else {
        to[count++] = cursor->after == IN_WORD ? symbol : symbol | BEGINS;
        cursor->after = IN_WORD;
    }
    return count;
}

/* A byte may carry JOINT, which then follows its character. */
int ctck_read_symbol_with_bytes(ctck_cursor *cursor, ctck_symbol symbol, ctck_symbol *to);

/* Reads one of a token's symbols. Fills `to` with the stream's, and returns their number. */
static inline int read_symbol(ctck_cursor *cursor, ctck_symbol symbol,
                              ctck_symbol to[MOST_SYMBOLS]) {
    return cursor->count || symbol & BYTE ? ctck_read_symbol_with_bytes(cursor, symbol, to)
                                          : read_whole_symbol(cursor, symbol, to);
}

/* What a text is taken to end in. */
#define LAST_SYMBOL (SPACE | ' ')
