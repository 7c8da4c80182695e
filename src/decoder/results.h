/* A decoder's search, and the transcripts of its hypotheses. */
#pragma once

#include "decoder/shares.h"
#include "decoder/transcribe.h"

/* The caller's options, with the decoder's scorer, its blank and its defaults. */
ctck_status ctck_options_for_decoder(ctck_search_options *ours, const ctck_search_options *theirs,
                                     const ctck_decoder *decoder);

typedef struct {
    const ctck_decoder *decoder;
    ctck_beam *beam;
    ctck_context context; /* For its allocator. */
    ctck_history history; /* Of the labels that were cut off the beam. */
    ctck_history after;   /* The last transcript. */
    ctck_shares shares;   /* With the beam's confidence. */
    /* Scratch. */
    ctck_speller speller;
    ctck_labelling labelling;
    LIST_OF(int64_t) spans;
    LIST_OF(double) confidences;
} ctck_results;

/* For a beam that has not started. `results` must stay where it is, and is to be freed whatever
 * happens. */
ctck_status ctck_init_results(ctck_results *results, const ctck_decoder *decoder, ctck_beam *beam);
void ctck_free_results(ctck_results *results);

/* For the next utterance. */
void ctck_clear_history(ctck_results *results);

/* Ranks the hypotheses as ctck_rank_hypotheses does, for the transcripts that follow. */
ctck_status ctck_rank_results(ctck_results *results, bool ended, ctck_ranking *ranking);

/* The timed transcript of a slot's first `most` labels. Spans count from `first_frame`. */
ctck_status ctck_read_result(ctck_results *results, int64_t slot, int64_t most, double score,
                             ctck_ending ending, int64_t first_frame, ctck_transcript **transcript);

/* A transcript without labels. `score` is also its acoustic score. */
ctck_status ctck_empty_transcript(const ctck_context *context, double score,
                                  ctck_transcript **transcript);
