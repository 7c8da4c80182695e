/* The ways to read a stream of marks as words of a lexicon.
 *
 * There can be several: where bounds are not written, a word may end or go on, and punctuation may
 * be outer or part of a spelling. Readings that reach the end of a word together merge into the
 * best one.
 */
#pragma once

#include "text/lexicon.h"

#define IN_LAST_PUNCTUATION (-2)

typedef struct {
    double score; /* Of its finished words, less what the search has been told. */
    ctck_ngram_state context;
    int32_t node;    /* 0 between words. */
    int32_t begun;   /* Words of the stream since its last entry. */
    int32_t history; /* Not 0 once it has an entry: in a trace, 1 + the last one's place. */
    int32_t begin;   /* In a trace: a mark of its word, the first in the trie if any. */
} ctck_reading;

/* It has begun a word with punctuation, and no entry yet. */
static inline bool is_in_first_punctuation(const ctck_reading *reading) {
    return !reading->node && reading->begun;
}

static inline bool is_inside_word(const ctck_reading *reading) {
    return reading->node > 0 || is_in_first_punctuation(reading);
}

/* The oldest comes first. There is room for the lexicon's `most_readings`. */
typedef struct {
    int64_t count;
    ctck_reading items[];
} ctck_readings;

/* An entry that a reading took, for the marks from `begin` to `end`. */
typedef struct {
    int32_t entry, begin, end, history;
    double lm;
} ctck_taken;

/* For going over a finished labelling. `taken` has room for one for each reading at each mark. */
typedef struct {
    int32_t position;
    LIST_OF(ctck_taken) taken;
} ctck_trace;

/* `trace` may be null. */
void ctck_step_readings(const ctck_lexicon *lexicon, const ctck_weights *weights,
                        ctck_readings *readings, ctck_mark mark, ctck_trace *trace);

/* Returns the best reading's score with its look-ahead, or -inf, and takes that from each. */
double ctck_settle_readings(const ctck_lexicon *lexicon, const ctck_weights *weights,
                            ctck_readings *readings);

/* No less than what that returns after one more label that can end a word, or that cannot. */
double ctck_bound_readings(const ctck_lexicon *lexicon, const ctck_weights *weights,
                           const ctck_reach *reach, const ctck_readings *readings, bool can_end);

/* The best reading if the stream ends here, which may be one that stops inside a word after whole
 * ones. Its score is -inf if there is none. */
ctck_reading ctck_last_reading(const ctck_lexicon *lexicon, const ctck_weights *weights,
                               const ctck_readings *readings, ctck_trace *trace);

/* Replaces the speller's marks with what a reading writes, and adds its words' scores to `lm`. */
ctck_status ctck_rewrite_marks(const ctck_lexicon *lexicon, const ctck_reading *reading,
                               ctck_trace *trace, ctck_speller *speller, double *lm);
