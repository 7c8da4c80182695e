/* A decoder: the parts of the score, and the state that each prefix keeps for them. */
#pragma once

#include "decoder/hotwords.h"
#include "decoder/parses.h"
#include "decoder/token_model.h"

struct ctck_decoder {
    ctck_context context; /* For its allocator. */
    const ctck_vocabulary *vocabulary;
    ctck_label_limits limits;
    ctck_weights weights;
    /* A lexicon scores its own words, so it goes without `words`. */
    bool has_words, has_tokens, has_lexicon, has_hotwords;
    ctck_word_model words;
    ctck_token_model tokens;
    ctck_lexicon lexicon;
    ctck_hotwords hotwords;
    ctck_scorer scorer;
};

/* With a lexicon, its parses follow. */
typedef struct {
    _Alignas(8) ctck_ngram_state context;
    ctck_word_state word;
    ctck_hot_state hot;
    ctck_cursor cursor;
} ctck_decoder_state;

static inline ctck_parses *parses_of(const ctck_decoder_state *state) {
    return (ctck_parses *)(state + 1);
}

/* Of a decoder whose parts are built. */
ctck_scorer ctck_scorer_for(ctck_decoder *decoder);

/* What going over a labelling finds, beside its bonuses. */
typedef struct {
    double lm;
    ctck_trace trace;
    ctck_parse parse; /* The last, with a lexicon. */
} ctck_account;

/* Advances `state`, and returns the label's bonus. */
double ctck_account_for_label(const ctck_decoder *decoder, ctck_decoder_state *state, int32_t label,
                              ctck_account *account);

/* The bonus for ending, without CUT_SHORT_PENALTY. */
double ctck_account_for_end(const ctck_decoder *decoder, const ctck_decoder_state *state,
                            ctck_account *account);

/* A hypothesis that stops inside a lexicon's word ranks behind any that does not. */
#define CUT_SHORT_PENALTY 65536.0
