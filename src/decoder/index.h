/* What a decoder builds from its vocabulary, its model and its lexicon. No weight enters it. */
#pragma once

#include "decoder/lexicon.h"
#include "decoder/literal.h"
#include "decoder/token_model.h"

typedef struct {
    const ctck_vocabulary *vocabulary;
    ctck_lm lm;
    int64_t lm_unit; /* A ctck_lm_unit, which the lexicon may have implied. */
    ctck_label_limits limits;
    /* A lexicon scores its own words, so it goes without `words`. */
    bool has_words, has_tokens, has_lexicon;
    ctck_word_model words;
    ctck_token_model tokens;
    ctck_lexicon lexicon;
    int64_t skipped_extra_words, first_skipped_extra_word;
    bool is_literal; /* Then `literal` stands for `words`, `tokens` and `lexicon`. */
    ctck_literal_index literal;
} ctck_index;

/* `index` starts zeroed, and is to be freed whatever happens. */
ctck_status ctck_build_index(ctck_index *index, ctck_speller *speller,
                             const ctck_decoder_options *options);
void ctck_free_index(ctck_index *index, const ctck_context *context);

/* Fills in the rest of `weights` from the three that a caller chooses, in constant time. */
void ctck_complete_weights(ctck_weights *weights, const ctck_index *index);
