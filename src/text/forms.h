/* Reading any text in the Unicode form and the letter case that a vocabulary's tokens have.
 *
 * Texts to spell, and the words of models, lexicons and hotwords, are all read this way, so any
 * two of them match whatever forms they came in.
 */
#pragma once

#include "text/vocabulary.h"

/* Set the first four fields, and zero the rest. */
typedef struct {
    const ctck_vocabulary *vocabulary;
    ctck_text rest;
    bool turkish;     /* I is the capital of the dotless i, and the dotted I that of i. */
    bool other_forms; /* Where the tokens can write the form given and another, take the other. */

    const char *source;      /* Where in the text the last character came from. */
    uint32_t previous;       /* That character. */
    const uint32_t *pending; /* What is left of a replacement. */
    int32_t pending_count;
} ctck_form_reader;

/* False at the text's end. */
bool ctck_take_written(ctck_form_reader *reader, uint32_t *code);
