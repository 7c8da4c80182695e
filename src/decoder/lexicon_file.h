/* Reading a lexicon's lines: a word, and perhaps the tokens that spell it. */
#pragma once

#include "decoder/matching.h"

typedef struct {
    ctck_speller *speller;
    ctck_trie tokens; /* From a token's own text to its class. */
    ctck_text rest;
    int64_t next_line;

    /* Of the whole file. */
    bool has_spellings;
    bool has_probabilities; /* A number follows each word, as in Kaldi's lexiconp.txt. */
    bool has_affixes;       /* Many words have a slash, as Hunspell's have before their flags. */
    bool turkish;
    bool lists_tokens; /* It maps each token to itself, and so allows any text. */

    /* Of the latest line. If it is `spelled`, the speller holds the labels. */
    int64_t line;
    ctck_text text, word; /* Empty at the end of the file. */
    ctck_text fields;     /* After the word and its probability, and before a comment. */
    bool spelled;
    bool recased; /* Its tokens are in another letter case than the vocabulary's. */
    /* Among tokens, the first field that is none, unless it is just a character. Else empty. */
    ctck_text stray;
} ctck_lexicon_file;

/* Its `tokens` are to be freed, whatever happens. */
ctck_status ctck_open_lexicon(ctck_lexicon_file *file, ctck_speller *speller, ctck_text text);

/* Skips empty lines and comments. */
ctck_status ctck_read_lexicon_line(ctck_lexicon_file *file);

/* Whether the line's word ends in Hunspell's flags, as word/SM does. */
bool ctck_has_affix_flags(const ctck_lexicon_file *file);

/* Counts the fields of a line that are further words, and no spelling or count. It overwrites the
 * speller's labels and symbols. */
ctck_status ctck_count_further_words(ctck_lexicon_file *file, int64_t *count);

/* Whether the line seems to be laid out otherwise: with commas, with the word last, or in other
 * tokens. `usable` tells whether its word could be spelled. */
bool ctck_is_malformed(const ctck_lexicon_file *file, bool usable, bool respelled);

/* Fails with a message about such a line. */
ctck_status ctck_refuse_lexicon_line(const ctck_lexicon_file *file);
