/* A decoder: the parts of the score, and the state that each prefix keeps for them. */
#pragma once

#include "decoder/hotwords.h"
#include "decoder/index.h"
#include "decoder/parses.h"

/* Counts the decoders that share a part. */
typedef struct ctck_owners ctck_owners;

/* Decoders that share a part each hold a copy of its struct, whose arrays are the same. That spares
 * the scorer a pointer to follow. */
struct ctck_decoder {
    ctck_bounded_scorer scorer; /* It is first, so that its `user` is the decoder too. */
    void *label_terms;          /* The memory of its bounds. */
    ctck_context context;       /* For its allocator. */
    ctck_index index;
    ctck_hotwords hotwords;
    ctck_owners *index_owners, *hotword_owners;
    ctck_weights weights;
    int64_t confidence; /* A ctck_confidence. */
};

static inline bool has_hotwords(const ctck_decoder *decoder) { return decoder->hotword_owners; }

/* With a lexicon, its parses follow. */
typedef struct {
    _Alignas(8) ctck_ngram_state context;
    ctck_word_state word;
    ctck_hotword_state hot;
    ctck_cursor cursor;
} ctck_decoder_state;

static inline ctck_parses *parses_of(const ctck_decoder_state *state) {
    return (ctck_parses *)(state + 1);
}

/* Of a decoder whose parts are built. It has no bounds yet. */
ctck_scorer ctck_scorer_for(ctck_decoder *decoder);

/* Gives bounds to the `scorer` of a decoder whose other fields are filled. `label_terms` is to be
 * released whatever happens. */
ctck_status ctck_bound_decoder(ctck_decoder *decoder);

/* For the `classes` and the `parts` of the decoder's scorer. */
ctck_status ctck_allocate_label_terms(ctck_decoder *decoder);

/* A bound and its bonus are summed in different orders, with weights up to MAX_WEIGHT. */
#define ROUNDING_MARGIN 1e-6

/* A literal decoder has a scorer with a state of its own. The speller holds the labels, and the
 * rest is as in ctck_decoder_transcribe. */
ctck_status ctck_make_literal_scorer(ctck_decoder *decoder);
ctck_status ctck_transcribe_literally(const ctck_decoder *decoder, ctck_speller *speller,
                                      double score, bool ended, ctck_transcript **transcript);

/* What going over a labelling finds, beside its bonuses. */
typedef struct {
    double lm;
    ctck_trace trace;
    ctck_parse parse; /* The last, with a lexicon. */
} ctck_findings;

/* Advances `state`, and returns the label's bonus. */
double ctck_rescore_label(const ctck_decoder *decoder, ctck_decoder_state *state, int32_t label,
                          ctck_findings *findings);

/* The bonus for ending the word, and perhaps the sentence, without CUT_SHORT_PENALTY. */
double ctck_rescore_end(const ctck_decoder *decoder, const ctck_decoder_state *state,
                        bool ends_sentence, ctck_findings *findings);

/* A hypothesis that stops inside a lexicon's word ranks behind any that does not. */
#define CUT_SHORT_PENALTY 65536.0
