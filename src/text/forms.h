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

/* For a reader that is not at its end. It leaves `previous` to the caller. */
uint32_t ctck_take_in_any_form(ctck_form_reader *reader);

/* False at the text's end. */
static inline bool ctck_take_written(ctck_form_reader *r, uint32_t *code) {
    if (!r->pending_count && is_empty(r->rest))
        return false;
    const ctck_alphabet *alphabet = &r->vocabulary->alphabet;
    if (r->pending_count || r->turkish || alphabet->replaces_ascii || !starts_in_ascii(r->rest)) {
        *code = r->previous = ctck_take_in_any_form(r);
    } else {
        r->source = r->rest.begin++;
        *code = r->previous = alphabet->held_ascii[(uint8_t)*r->source];
    }
    return true;
}
