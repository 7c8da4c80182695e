#include "decoder/index.h"

#include "base/arguments.h"

ctck_status ctck_build_index(ctck_index *index, ctck_speller *speller,
                             const ctck_decoder_options *o) {
    TRY(ctck_check_count(o->lm_unit, "lm_unit", CTCK_LM_WORD, CTCK_LM_TOKEN));
    if (o->lexicon_bytes && !o->lexicon)
        return FAIL(CTCK_ERROR_VALUE, "lexicon is null, and has a size");
    index->vocabulary = speller->vocabulary;
    index->limits = ctck_label_limits_of(index->vocabulary);
    if (o->lm)
        index->lm = (ctck_lm){o->lm, ctck_ngram_summary_of(o->lm)->unknown};
    index->has_tokens = o->lm && o->lm_unit == CTCK_LM_TOKEN;
    index->has_words = o->lm && o->lm_unit == CTCK_LM_WORD;
    index->has_lexicon = o->lexicon != NULL;
    if (index->has_tokens)
        TRY(ctck_build_token_model(&index->tokens, speller->context, index->vocabulary,
                                   &index->lm));
    if (index->has_words)
        TRY(ctck_build_word_model(&index->words, speller, &index->lm, index->has_lexicon));
    if (index->has_lexicon) {
        ctck_text file = o->lexicon_bytes ? (ctck_text){o->lexicon, o->lexicon + o->lexicon_bytes}
                                          : ctck_text_of(o->lexicon);
        TRY(ctck_build_lexicon(&index->lexicon, speller, file,
                               index->has_words ? &index->words : NULL, &index->lm));
    }
    if (index->has_words && index->lexicon.symbols.count)
        TRY(ctck_check_has_lexicon_words(&index->words.coverage, o->lm));
    if (index->has_words && !index->lexicon.spells_more_words)
        TRY(ctck_check_coverage(&index->words.coverage, o->lm, "word"));
    if (index->has_lexicon) {
        ctck_free_word_model(&index->words, speller->context);
        index->has_words = false;
    }
    return CTCK_OK;
}

void ctck_free_index(ctck_index *index, const ctck_context *context) {
    ctck_free_word_model(&index->words, context);
    ctck_free_token_model(&index->tokens, context);
    ctck_free_lexicon(&index->lexicon, context);
}

/* A look-ahead is rounded to a float, and so may pass the score that it stands for. */
static double or_rounded(double score) { return larger(score, (float)score); }

void ctck_complete_weights(ctck_weights *w, const ctck_index *index) {
    if (!index->lm.model) {
        *w = (ctck_weights){0};
        return;
    }
    w->lm = index->lm;
    w->most_unknown = weigh(w, ceiling_of(&w->lm, w->lm.unknown), 0);
    w->most_word = or_rounded(weigh(w, index->words.ceiling, 0));
    if (index->has_tokens)
        w->most_token = best_in_hull(&index->tokens.ceiling, 0, w);
    if (index->has_lexicon)
        w->most_entry = or_rounded(best_in_hull(&index->lexicon.ceiling, 0, w));
}
