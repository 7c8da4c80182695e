/* The ways to read a stream of symbols as words of a lexicon.
 *
 * There can be several: where boundaries are not written, a word may end or go on, and punctuation
 * may be outer or part of a spelling. Parses that reach the end of a word together merge into the
 * best one.
 */
#pragma once

#include "decoder/lexicon.h"

#define IN_LAST_PUNCTUATION (-2)

/* A position among the labels that came before those of a trace. */
#define EARLIER_SYMBOL (-1)

typedef struct {
    double score; /* Of its finished words, less what the search has been told. */
    ctck_ngram_state context;
    int32_t node;    /* 0 between words. */
    int32_t begun;   /* Words of the stream since its last entry. */
    int32_t history; /* Not 0 once it has an entry: in a trace, 1 + the last one's place. */
    int32_t begin;   /* In a trace: a symbol of its word, the first in the trie if any. */
} ctck_parse;

/* It has begun a word with punctuation, and no entry yet. */
static inline bool is_in_first_punctuation(const ctck_parse *parse) {
    return !parse->node && parse->begun;
}

static inline bool is_inside_word(const ctck_parse *parse) {
    return parse->node > 0 || is_in_first_punctuation(parse);
}

/* The oldest comes first. There is room for the lexicon's `most_parses`. */
typedef struct {
    int64_t count;
    ctck_parse items[];
} ctck_parses;

/* An entry that a parse chose, for the symbols from `begin` to `end`. */
typedef struct {
    int32_t entry, begin, end, history;
    double lm;
} ctck_chosen_entry;

/* For going over a finished labelling. `chosen` has room for one for each parse at each symbol. */
typedef struct {
    int32_t position;
    LIST_OF(ctck_chosen_entry) chosen;
} ctck_trace;

/* `trace` may be null. */
void ctck_step_parses(const ctck_lexicon *lexicon, const ctck_weights *weights, ctck_parses *parses,
                      ctck_symbol symbol, ctck_trace *trace);

/* Returns the best parse's score with its look-ahead, or -inf, and takes that from each. */
double ctck_rebase_parses(const ctck_lexicon *lexicon, const ctck_weights *weights,
                          ctck_parses *parses);

/* The terms of a prefix, and of a label, in the bound on what that returns after one more label.
 * The label's takes weights in the best context, and `scratch` with room for `most_parses`. */
void ctck_bound_parses(const ctck_lexicon *lexicon, const ctck_weights *weights,
                       const ctck_label_limits *limits, const ctck_parses *parses, bool in_word,
                       ctck_bound terms[2]);
ctck_bound ctck_lexicon_term(const ctck_lexicon *lexicon, const ctck_weights *weights,
                             ctck_label_symbols label, ctck_parses *scratch);

/* The best parse if the stream ends here, which may be one that stops inside a word after whole
 * ones. Its score is -inf if there is none. */
ctck_parse ctck_last_parse(const ctck_lexicon *lexicon, const ctck_weights *weights,
                           const ctck_parses *parses, ctck_trace *trace);

/* Replaces the speller's symbols with what a parse writes, and adds its words' scores to `lm`. */
ctck_status ctck_rewrite_symbols(const ctck_lexicon *lexicon, const ctck_parse *parse,
                                 ctck_trace *trace, ctck_speller *speller, double *lm);
