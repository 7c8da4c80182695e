/* The most that one label can do to the stream of symbols, from which a scorer's bounds follow. */
#pragma once

#include "text/vocabulary.h"

/* Whether a label can end a word. Those that can have bounds of their own. */
static inline bool can_end_word(const ctck_vocabulary *vocabulary, int64_t label) {
    ctck_symbol all = 0;
    for (ctck_symbols token = symbols_of(vocabulary, label); token.begin < token.end; token.begin++)
        all |= *token.begin;
    return all & (BOUNDARY | ALONE | BYTE);
}

/* It holds while no bytes wait. */
typedef struct {
    int64_t symbols, words;
    bool ends_within;   /* It can add to a word, and then end it. */
    bool begins_within; /* It can end a word, and then begin one. */
} ctck_label_limits;

ctck_label_limits ctck_label_limits_of(const ctck_vocabulary *vocabulary);

static inline double larger(double a, double b) { return a > b ? a : b; }
static inline double gain(double bonus) { return larger(bonus, 0); }
