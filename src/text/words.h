/* Where a text's words begin. Decoded and written texts both come by here, so they agree. */
#pragma once

#include "text/speller.h"

/* Punctuation and control characters, without those that are read aloud, such as % and &. */
bool ctck_is_silent(uint32_t code);

/* Beside Han or kana, where no space tells, silent characters and combining marks go with the word
 * that they follow. From an opening bracket or quotation mark on, they go with the next. That needs
 * a look ahead, so it mends BEGINS in a finished stream. */
void ctck_attach_punctuation(ctck_placed_symbol *symbols, int64_t count);
