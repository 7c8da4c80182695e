/* Labels as a stream of marks: characters, and the bounds between words.
 *
 * The text, the language model, the lexicon and the hotwords all read this one stream, so they
 * agree on what a word is.
 */
#pragma once

#include "text/unicode.h"

/* A character in the low bits, and flags. */
typedef uint32_t ctck_mark;

enum {
    CODE = 0x1FFFFF,
    PUNCTUATION = 1 << 21,
    ALONE = 1 << 22,  /* Han or kana. */
    INNER = 1 << 23,  /* Not the first of its token. */
    BEGINS = 1 << 24, /* The first of its word. */
    JOINT = 1 << 25,  /* A bound that is not written. */
    SPACE = 1 << 26,  /* A bound that is. It may follow a joint, and no other bound follows one. */
    BOUND = JOINT | SPACE,
    JOINED = 1 << 27, /* It was made of byte tokens, of which the first came earlier. */
    BROKEN = 1 << 28, /* So was it, and the last came earlier too. */

    /* Only in a token, before it is read. */
    BYTE = 1 << 29,
    IMPLIED = 1 << 30, /* Of a space: WordPiece's, which gives way to a joint. */
    TRAILING = 1 << 30 /* Of punctuation: after Han or kana, it stays with that word. */
};

/* All zeros is the state at the start. */
typedef struct {
    char bytes[4]; /* Of a character that is not yet whole. */
    uint8_t count;
    uint8_t after; /* One of the below. */
} ctck_cursor;

enum { AFTER_SPACE, AFTER_JOINT, IN_WORD };

/* The most marks that one of a token's can give. */
#define MOST_MARKS 6

/* `by_token`: each token is a word. */
ctck_mark ctck_mark_of(uint32_t code, bool by_token);

/* A mark that is not a byte, when no bytes wait. */
static inline int read_whole_mark(ctck_cursor *cursor, ctck_mark mark, ctck_mark *to) {
    int count = 0;
    if (mark & BOUND) {
        bool space = (mark & (SPACE | IMPLIED)) == SPACE;
        if (cursor->after == IN_WORD || (cursor->after == AFTER_JOINT && space)) {
            to[count++] = mark;
            cursor->after = mark & SPACE ? AFTER_SPACE : AFTER_JOINT;
        }
    } else if (mark & ALONE) {
        if (cursor->after == IN_WORD)
            to[count++] = JOINT;
        to[count++] = mark | BEGINS;
        to[count++] = JOINT;
        cursor->after = AFTER_JOINT;
    } else if (mark & TRAILING && cursor->after == AFTER_JOINT) {
        to[count++] = mark;
        to[count++] = JOINT;
    } else {
        to[count++] = cursor->after == IN_WORD ? mark : mark | BEGINS;
        cursor->after = IN_WORD;
    }
    return count;
}

/* A byte may carry JOINT, which then follows its character. */
int ctck_read_mark_with_bytes(ctck_cursor *cursor, ctck_mark mark, ctck_mark *to);

/* Reads one of a token's marks. Fills `to` with the stream's, and returns their number. */
static inline int read_mark(ctck_cursor *cursor, ctck_mark mark, ctck_mark to[MOST_MARKS]) {
    return cursor->count || mark & BYTE ? ctck_read_mark_with_bytes(cursor, mark, to)
                                        : read_whole_mark(cursor, mark, to);
}

/* What a text is taken to end in. */
#define LAST_MARK (SPACE | ' ')
