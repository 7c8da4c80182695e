/* Text as people write it, turned into words and labels. */
#pragma once

#include "text/speller.h"

/* A word that is only punctuation has no labels. */
typedef struct {
    ctck_text text;
    ctck_range labels;
    bool unspoken; /* An alignment passed over it, and took its labels away. */
} ctck_written_word;

typedef LIST_OF(ctck_written_word) ctck_written_words;

/* Appends a text's labels to the speller's, and its words to `words` unless that is null.
 *
 * Punctuation that the vocabulary lacks is left out, but such a dash or slash inside a word becomes
 * `delimiter`, unless that is -1. What still cannot be spelled becomes CTCK_WILDCARD, and `stuck`
 * is then the first character at fault. There is no delimiter at the ends, nor between two
 * wildcards, where it could match anywhere. It overwrites the speller's symbols.
 *
 * It leaves out the words that come once the speller has more than `most_labels`. */
ctck_status ctck_spell_written(ctck_speller *speller, ctck_text text, int64_t delimiter,
                               int64_t most_labels, ctck_written_words *words);
