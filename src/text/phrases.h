/* A list of phrases as a trie of characters, for hotwords and for keyword search.
 *
 * A phrase is a boundary, and then each word without its outer punctuation, with a boundary after
 * it. So only whole words match. The key of a boundary is a space.
 */
#pragma once

#include "text/spellings.h"

/* The node of the first boundary. */
#define PHRASE_START 1

/* Starts a zeroed trie, checks that the phrases are UTF-8, and tells the speller if they are
 * Turkish. `name` is what a message calls a phrase. */
ctck_status ctck_start_phrases(ctck_trie *trie, ctck_speller *speller, const char *name,
                               const char *const *phrases, int64_t count);

typedef struct {
    int32_t node;   /* Of its last boundary, or NO_NODE if the phrase has no such spelling. */
    int64_t labels; /* With the delimiters between its words. */
} ctck_phrase_end;

/* Adds one of a phrase's SPELLINGS. It is an error if the first cannot be spelled. */
ctck_status ctck_add_phrase(ctck_trie *trie, ctck_speller *speller, const char *name,
                            ctck_text phrase, int spelling, ctck_phrase_end *end);
