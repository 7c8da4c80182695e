/* A text that does not match its recording: which words are spoken, and what else is. */
#pragma once

#include "aligner/timed_text.h"
#include "ctc/align/gaps.h"

typedef struct {
    /* A passage's labels run from those of its first word to those of the next passage's. */
    LIST_OF(ctck_passage) list;
    LIST_OF(int64_t) first_words;
    LIST_OF(int32_t) word_starts;
    LIST_OF(ctck_gap) gaps; /* Without their texts, which lie in a row, each with its zero. */
    LIST_OF(char) gap_texts;
} ctck_passages;

/* Finds the passages, marks the other words as unspoken, and keeps only the passages' labels. The
 * list stays empty and `whole` is true if the best path has no gap. */
ctck_status ctck_keep_spoken(ctck_timed_text *t, ctck_passages *p, bool *whole);

/* Brings the passages' labels up to date, after the words' have moved. */
void ctck_move_passages(const ctck_timed_text *t, ctck_passages *p);

/* Lists the speech between the passages, puts its best classes on the path, and adds their score.
 */
ctck_status ctck_hear_gaps(ctck_timed_text *t, ctck_passages *p, double *score);

void ctck_free_passages(const ctck_context *context, ctck_passages *p);
