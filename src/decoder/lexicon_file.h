/* Reading a lexicon's lines: a word, and perhaps the tokens that spell it. */
#pragma once

#include "text/speller.h"

typedef struct {
    ctck_speller *speller;
    ctck_trie tokens; /* From a token's own text to its class. */
    ctck_text rest;
    bool has_spellings;

    /* Of the latest line. If it is `spelled`, the speller holds the labels. */
    int64_t line;
    ctck_text text, word; /* Empty at the end of the file. */
    bool spelled;
    bool recased; /* Its tokens are in another letter case than the vocabulary's. */
    /* Among tokens, the first field that is none, unless it is just a character. Else empty. */
    ctck_text stray;
} ctck_lexicon_file;

/* Its `tokens` are to be freed, whatever happens. */
ctck_status ctck_open_lexicon(ctck_lexicon_file *file, ctck_speller *speller, ctck_text text);

/* Skips empty lines. */
ctck_status ctck_read_lexicon_line(ctck_lexicon_file *file);

/* Whether the line seems to be laid out otherwise: with commas, with the word last, or in other
 * tokens. `usable` tells whether its word could be spelled. */
bool ctck_is_malformed(const ctck_lexicon_file *file, bool usable, bool respelled);

/* Fails with a message about such a line. */
ctck_status ctck_refuse_lexicon_line(const ctck_lexicon_file *file);
