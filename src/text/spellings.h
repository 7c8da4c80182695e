/* The spellings of a word that a user lists: in a lexicon, as a hotword or to search for. */
#pragma once

#include "text/speller.h"

/* A list of words is read as Turkish unless its few Turkish ones are just foreign names. */
static inline bool is_turkish_list(int64_t turkish_words, int64_t words) {
    return 100 * turkish_words > words;
}

/* The ways to spell such a word are the sums of these. */
enum { IN_OTHER_FORM = 1, WITHOUT_DELIMITER = 2, SPELLINGS = 4 };

/* False where this spelling of the text cannot differ from the first. */
bool ctck_has_spelling(const ctck_vocabulary *vocabulary, ctck_text text, int spelling);

/* As ctck_symbols_of_word, but inner punctuation that the tokens lack is treated as in a text to
 * align: a dash, as in cold-hearted, is a delimiter or nothing. */
ctck_status ctck_symbols_of_entry(ctck_speller *speller, ctck_text word, int spelling);
