/* The lines of an aligned text: their words, their times and how well each fits. */
#pragma once

#include "aligner/timed_text.h"
#include "text/transcript.h"

bool ctck_starts_line(const ctck_written_word *words, int64_t i);

/* Of the lines that hold a word. */
int64_t ctck_count_lines(const ctck_written_words *words);

/* Fills the draft's lines, once its words and gaps have their times. The lines' texts go to `text`,
 * where they take as many bytes as the whole text does. It overwrites what was heard. */
ctck_status ctck_write_lines(ctck_timed_text *t, const ctck_transcript_draft *draft, char *text);
