/* What one label can do to the stream of symbols, from which a scorer's bounds follow.
 *
 * A label is apart if it cannot add to the word before it, as it starts with a boundary. All of
 * this holds while no bytes wait.
 */
#pragma once

#include "ctc/search/bounds.h"
#include "text/vocabulary.h"

/* Whether any label does these. */
typedef struct {
    int64_t symbols;    /* The most that one gives. */
    bool stops_in_word; /* Otherwise every label is apart. */
    bool has_joints;
    bool joins_letters; /* It starts with a joint that no Han or kana follows. */
    bool ends_within;   /* It is not apart, and has a boundary. */
    bool begins_apart;  /* It is apart, and begins a word. */
    /* It has a boundary or punctuation after its first character: if it is not apart, and if it is.
     */
    bool breaks_later[2];
} ctck_label_limits;

ctck_label_limits ctck_label_limits_of(const ctck_vocabulary *vocabulary);

/* A label in the stream, without the boundaries that it starts with. */
typedef struct {
    const ctck_symbol *begin, *end;
    bool apart;
    bool in_word; /* It was read with a word begun, and is not apart. */
} ctck_label_symbols;

/* Reads a label with the cursor at `after`. `buffer` has room for the limits' `symbols`. */
ctck_label_symbols ctck_read_label(const ctck_vocabulary *vocabulary,
                                   const ctck_label_limits *limits, int64_t label, uint8_t after,
                                   ctck_symbol *buffer);

/* How many letters it starts with, up to the two that have features. */
static inline int first_letters(ctck_label_symbols label) {
    int count = 0;
    while (count < 2 && label.begin + count < label.end && is_letter(label.begin[count]))
        count++;
    return count;
}

static inline double gain(double bonus) { return larger(bonus, 0); }

/* A term that is the same whatever the features. */
static inline ctck_bound plain_bound(double most) { return (ctck_bound){most, most, 0}; }

static inline void raise_bound(ctck_bound *bound, double by) {
    bound->unmatched += by;
    bound->matched += by;
}
