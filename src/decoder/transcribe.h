/* Transcribing an utterance in parts. */
#pragma once

#include "decoder/decoder.h"

/* Where the earlier labels of an utterance left the decoder. */
typedef struct {
    ctck_decoder_state *state;
    double bonus, lm; /* Their sums. */
} ctck_history;

typedef enum {
    AT_END,     /* The score has the bonus for ending. */
    AS_IF_END,  /* It lacks that. */
    BEFORE_MORE /* The last word is whole, and the sentence goes on. The score is acoustic. */
} ctck_ending;

/* Makes room in `trace` for what one label can add. */
ctck_status ctck_reserve_trace(const ctck_context *context, const ctck_decoder *decoder,
                               ctck_trace *trace);

/* Empties `trace` for the labels that follow a history. */
ctck_status ctck_start_trace(const ctck_context *context, ctck_trace *trace);

/* The transcript of the speller's labels, with the scores of the utterance so far. `history` goes
 * from before them to after them, and is spoiled by a failure. */
ctck_status ctck_transcribe_after(const ctck_decoder *decoder, ctck_history *history,
                                  ctck_speller *speller, double score, ctck_ending ending,
                                  ctck_transcript **transcript);
