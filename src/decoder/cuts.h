/* Where a hypothesis may be cut, so that its two parts have the words of the whole whatever labels
 * follow. */
#pragma once

#include "ctc/search/labelling.h"
#include "decoder/transcribe.h"

/* The place before a label. */
typedef struct {
    bool clean;      /* It may be cut there. */
    bool after_text; /* The label before it wrote a character. */
    uint8_t after;   /* What the cursor had read. */
    bool leaning;    /* After punctuation that may belong to the next word. */
    int32_t symbol;  /* The number of symbols before it. */
} ctck_cut;

typedef struct {
    LIST_OF(ctck_cut) places;
    /* Scratch, with a lexicon. */
    ctck_decoder_state *state;
    ctck_findings findings;
    LIST_OF(bool) inside; /* By symbol: an entry has it, and began before. */
} ctck_cuts;

/* Fills the places before each of `count` labels that follow `state`. `cuts` starts zeroed. */
ctck_status ctck_find_cuts(ctck_cuts *cuts, const ctck_context *context,
                           const ctck_decoder *decoder, const ctck_decoder_state *state,
                           const ctck_timed_label *labels, int64_t count);
void ctck_free_cuts(ctck_cuts *cuts, const ctck_context *context);
