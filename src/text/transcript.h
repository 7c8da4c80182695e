/* Making transcripts: text, words and their times. */
#pragma once

#include "text/speller.h"

/* A transcript whose maker has yet to write its words, lines, gaps and text. */
typedef struct {
    ctck_transcript *transcript;
    ctck_word *words;
    ctck_line *lines;
    ctck_gap *gaps;
    char *text; /* The whole text comes first, and the words' own may follow it. */
} ctck_transcript_draft;

/* It copies the labels, has scores of 0, and has room for times. `text_bytes` counts the zeros.
 *
 * A word may have no labels. It then takes no frames and has confidence 1, or 0 if it is not
 * spoken. It lies at the end of the word before it, or else at the start of its `first_label`. */
ctck_status ctck_draft_transcript(const ctck_context *context, const int32_t *labels,
                                  int64_t label_count, int64_t word_count, int64_t line_count,
                                  int64_t gap_count, size_t text_bytes,
                                  ctck_transcript_draft *draft);

/* Of the speller's labels and symbols. */
ctck_status ctck_write_transcript(ctck_speller *speller, ctck_transcript **transcript);
