#include "decoder/index.h"

#include "base/arguments.h"

#define LEAST_UNKNOWN_LOG10 (-7.0)

static ctck_lm lm_of(const ctck_decoder_options *o) {
    const ctck_ngram_summary *summary = ctck_ngram_summary_of(o->lm);
    bool per_word = o->literal || o->unknown_unit == CTCK_UNKNOWN_WORD;
    return (ctck_lm){.model = o->lm,
                     .unknown = summary->unknown,
                     .per_word = per_word,
                     .checked = !o->skip_lm_check,
                     .scores_end = !o->no_sentence_boundaries,
                     .least_unknown = per_word ? -INFINITY : LEAST_UNKNOWN_LOG10,
                     .start = o->no_sentence_boundaries ? (ctck_ngram_state){0} : summary->start};
}

static ctck_status build_model(ctck_index *index, ctck_speller *speller,
                               const ctck_decoder_options *o, ctck_extra_words *extra) {
    index->lm = lm_of(o);
    if (index->lm.checked && index->lm_unit != CTCK_LM_NEMO)
        TRY(ctck_check_not_nemo(o->lm, index->vocabulary));
    if (index->lm_unit != CTCK_LM_WORD) {
        if (o->unigrams)
            return FAIL(CTCK_ERROR_VALUE,
                        "unigrams is for a model over words, and lm is over tokens");
        index->has_tokens = true;
        return ctck_build_token_model(&index->tokens, speller, &index->lm,
                                      index->lm_unit == CTCK_LM_NEMO);
    }
    index->has_words = o->unigrams || ctck_ngram_summary_of(o->lm)->has_word_list;
    if (!index->has_words && !index->has_lexicon)
        return FAIL(CTCK_ERROR_VALUE,
                    "lm is a KenLM binary without its word list, as a DeepSpeech .scorer is. It "
                    "needs its words, as unigrams or a lexicon");
    ctck_text unigrams =
        o->unigrams ? ctck_option_text(o->unigrams, o->unigrams_bytes) : (ctck_text){0};
    return ctck_build_word_model(&index->words, speller, &index->lm, o->unigrams ? &unigrams : NULL,
                                 extra, index->has_lexicon);
}

static ctck_status build(ctck_index *index, ctck_speller *speller, const ctck_decoder_options *o,
                         ctck_lexicon_file *file) {
    index->vocabulary = speller->vocabulary;
    index->limits = ctck_label_limits_of(index->vocabulary);
    if (o->lexicon)
        TRY(ctck_open_lexicon(file, speller, ctck_option_text(o->lexicon, o->lexicon_bytes)));
    index->has_lexicon = o->lexicon && !file->lists_tokens;
    index->lm_unit = file->lists_tokens && o->lm_unit == CTCK_LM_WORD ? CTCK_LM_TOKEN : o->lm_unit;
    ctck_text extra_words =
        ctck_option_text(o->extra_words ? o->extra_words : "", o->extra_words_bytes);
    ctck_extra_words extra = {.rest = extra_words};
    if (!ctck_is_utf8(extra_words))
        return FAIL(CTCK_ERROR_VALUE, "extra_words is not UTF-8");
    if (o->lm)
        TRY(build_model(index, speller, o, &extra));
    if (index->has_lexicon) {
        extra = (ctck_extra_words){.rest = extra_words}; /* It decides which can be written. */
        TRY(ctck_build_lexicon(&index->lexicon, file, &index->words,
                               o->lm && !index->has_tokens ? &index->lm : NULL, &extra));
    }
    index->skipped_extra_words = extra.skipped;
    index->first_skipped_extra_word = extra.first_skipped;
    bool checks = index->has_words && index->lm.checked;
    if (checks && index->lexicon.symbols.count)
        TRY(ctck_check_has_lexicon_words(&index->words.coverage, o->lm));
    if (checks && !index->lexicon.spells_more_words)
        TRY(ctck_check_coverage(&index->words.coverage, o->lm, "word"));
    if (index->has_lexicon) {
        ctck_free_word_model(&index->words, speller->context);
        index->has_words = false;
    }
    if (index->has_words && index->limits.symbols > 1)
        TRY(ctck_find_features(&index->words.features, speller->context, &index->words.trie));
    if (index->has_lexicon && index->limits.symbols > 1)
        TRY(ctck_find_features(&index->lexicon.features, speller->context, &index->lexicon.trie));
    return CTCK_OK;
}

static ctck_status build_literally(ctck_index *index, const ctck_speller *speller,
                                   const ctck_decoder_options *o) {
    if (o->unigrams || o->extra_words)
        return FAIL(CTCK_ERROR_VALUE, "a literal decoder takes no unigrams or extra_words");
    index->vocabulary = speller->vocabulary;
    index->is_literal = true;
    index->has_lexicon = o->lexicon;
    index->lm_unit = o->lexicon ? CTCK_LM_WORD : CTCK_LM_TOKEN;
    if (o->lm)
        index->lm = lm_of(o);
    TRY(ctck_build_literal_index(&index->literal, speller, &index->lm, o));
    index->lexicon.used = index->literal.entries;
    return CTCK_OK;
}

static ctck_status check_text(const char *text, size_t bytes, const char *name) {
    return bytes && !text ? FAIL(CTCK_ERROR_VALUE, "%s is null, and has a size", name) : CTCK_OK;
}

ctck_status ctck_build_index(ctck_index *index, ctck_speller *speller,
                             const ctck_decoder_options *o) {
    TRY(ctck_check_count(o->lm_unit, "lm_unit", CTCK_LM_WORD, CTCK_LM_NEMO));
    TRY(ctck_check_count(o->unknown_unit, "unknown_unit", CTCK_UNKNOWN_CHARACTER,
                         CTCK_UNKNOWN_WORD));
    TRY(check_text(o->lexicon, o->lexicon_bytes, "lexicon"));
    TRY(check_text(o->unigrams, o->unigrams_bytes, "unigrams"));
    TRY(check_text(o->extra_words, o->extra_words_bytes, "extra_words"));
    if ((o->optional_delimiter || o->fragment_word) && !(o->literal && o->lexicon))
        return FAIL(CTCK_ERROR_VALUE,
                    "optional_delimiter and fragment_word need literal and a lexicon");
    if (o->literal)
        return build_literally(index, speller, o);
    ctck_lexicon_file file = {0};
    ctck_status status = build(index, speller, o, &file);
    ctck_free_trie(&file.tokens, speller->context);
    return status;
}

void ctck_free_index(ctck_index *index, const ctck_context *context) {
    ctck_free_word_model(&index->words, context);
    ctck_free_token_model(&index->tokens, context);
    ctck_free_lexicon(&index->lexicon, context);
    ctck_free_literal_index(&index->literal, context);
}

/* A look-ahead is rounded to a float, and so may pass the score that it stands for. */
static double or_rounded(double score) { return larger(score, (float)score); }

void ctck_complete_weights(ctck_weights *w, const ctck_index *index) {
    if (!index->lm.model) {
        bool has_bonus = index->is_literal && index->has_lexicon;
        *w = (ctck_weights){.word_bonus = has_bonus ? w->word_bonus : 0};
        return;
    }
    w->lm = index->lm;
    w->letter_penalty = w->lm.per_word ? 0 : w->unknown_penalty;
    w->most_unknown = weigh(w, ceiling_of(&w->lm, w->lm.unknown), 0);
    w->most_word = or_rounded(weigh(w, index->words.ceiling, 0));
    if (index->has_lexicon && !index->is_literal)
        w->most_entry = or_rounded(best_in_hull(&index->lexicon.ceiling, 0, w));
}
