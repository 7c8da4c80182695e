/* The entry points of a decoder: making one, and reading a hypothesis with it. */
#include "decoder/decoder.h"

#include <inttypes.h>

#include "base/arguments.h"
#include "base/context.h"
#include "simd/cpu.h"
#include "text/transcript.h"

#define DEFAULT_LM_WEIGHT 0.4
#define DEFAULT_WORD_BONUS 1.0
#define DEFAULT_UNKNOWN_PENALTY (-0.75)

static ctck_status read_weight(double *weight, const double *given, double by_default, double least,
                               const char *name) {
    *weight = given ? *given : by_default;
    if (!(*weight >= least && *weight <= MAX_WEIGHT))
        return FAIL(CTCK_ERROR_VALUE, "%s is %g, and must be from %g to %g", name, *weight, least,
                    MAX_WEIGHT);
    return CTCK_OK;
}

static ctck_status read_options(ctck_decoder_options *ours, ctck_weights *weights,
                                const ctck_decoder_options *theirs) {
    TRY(ctck_read_struct(ours, sizeof *ours, theirs, "options"));
    TRY(read_weight(&weights->lm_weight, ours->lm_weight, DEFAULT_LM_WEIGHT, 0, "lm_weight"));
    TRY(read_weight(&weights->word_bonus, ours->word_bonus, DEFAULT_WORD_BONUS, -MAX_WEIGHT,
                    "word_bonus"));
    TRY(read_weight(&weights->unknown_penalty, ours->unknown_penalty, DEFAULT_UNKNOWN_PENALTY,
                    -MAX_WEIGHT, "unknown_penalty"));
    TRY(ctck_check_count(ours->lm_unit, "lm_unit", CTCK_LM_WORD, CTCK_LM_TOKEN));
    TRY(ctck_check_count(ours->hotword_count, "hotword_count", 0, MAX_LENGTH));
    if ((ours->hotword_count && !ours->hotwords) || (ours->lexicon_bytes && !ours->lexicon))
        return FAIL(CTCK_ERROR_VALUE, "hotwords or lexicon is null, and has a size");
    return CTCK_OK;
}

static ctck_status build(ctck_decoder *d, const ctck_decoder_options *o, ctck_speller *speller) {
    d->limits = ctck_label_limits_of(d->vocabulary);
    d->has_tokens = o->lm && o->lm_unit == CTCK_LM_TOKEN;
    d->has_words = o->lm && o->lm_unit == CTCK_LM_WORD;
    d->has_lexicon = o->lexicon != NULL;
    d->has_hotwords = o->hotword_count > 0;
    if (d->has_hotwords)
        TRY(ctck_build_hotwords(&d->hotwords, speller, &d->limits, o->hotwords, o->hotword_weights,
                                o->hotword_count));
    if (d->has_tokens)
        TRY(ctck_build_token_model(&d->tokens, &d->context, d->vocabulary, &d->weights));
    if (d->has_words)
        TRY(ctck_build_word_model(&d->words, speller, &d->weights, d->has_lexicon));
    if (d->has_lexicon) {
        ctck_text file = o->lexicon_bytes ? (ctck_text){o->lexicon, o->lexicon + o->lexicon_bytes}
                                          : ctck_text_of(o->lexicon);
        TRY(ctck_build_lexicon(&d->lexicon, speller, file, d->has_words ? &d->words : NULL,
                               &d->weights));
    }
    if (d->has_words && d->lexicon.symbols.count)
        TRY(ctck_check_has_lexicon_words(&d->words.coverage, o->lm));
    if (d->has_words && !d->lexicon.reaches_further)
        TRY(ctck_check_coverage(&d->words.coverage, o->lm, "word"));
    if (d->has_lexicon) {
        ctck_free_word_model(&d->words, &d->context);
        d->has_words = false;
    }
    d->scorer = ctck_scorer_for(d);
    return CTCK_OK;
}

ctck_status ctck_decoder_create(const ctck_context *context, const ctck_decoder_options *options,
                                const ctck_vocabulary *vocabulary, ctck_decoder **decoder) {
    ctck_context ours;
    ctck_decoder_options settings;
    ctck_weights weights = {0};
    TRY(ctck_read_context(&ours, context));
    TRY(read_options(&settings, &weights, options));
    if (!vocabulary || !decoder)
        return FAIL(CTCK_ERROR_VALUE, "vocabulary or decoder is null");
    ctck_decoder *made = ctck_allocate(&ours, sizeof *made);
    if (!made)
        return NO_MEMORY_FOR_TEXT();
    *made = (ctck_decoder){.context = ours, .vocabulary = vocabulary};
    if (settings.lm) {
        made->weights = weights;
        made->weights.model = settings.lm;
        made->weights.unknown = ctck_ngram_summary_of(settings.lm)->unknown;
    }
    ctck_speller speller = {.context = &ours, .vocabulary = vocabulary};
    float_mode before = enter_float_mode();
    ctck_status status = build(made, &settings, &speller);
    leave_float_mode(before);
    ctck_free_speller(&speller);
    if (status == CTCK_OK)
        *decoder = made;
    else
        ctck_decoder_destroy(made);
    return status;
}

void ctck_decoder_destroy(ctck_decoder *decoder) {
    if (!decoder)
        return;
    ctck_context context = decoder->context;
    ctck_free_word_model(&decoder->words, &context);
    ctck_release(&context, decoder->tokens.terms.items);
    ctck_free_lexicon(&decoder->lexicon, &context);
    ctck_free_hotwords(&decoder->hotwords, &context);
    ctck_release(&context, decoder);
}

const ctck_scorer *ctck_decoder_scorer(const ctck_decoder *decoder) {
    bool adds =
        decoder && (decoder->weights.model || decoder->has_lexicon || decoder->has_hotwords);
    return adds ? &decoder->scorer : NULL;
}

typedef struct {
    const ctck_decoder *decoder;
    ctck_speller speller;
    ctck_decoder_state *state;
    ctck_account account;
    double running, ending; /* The bonuses of the labels, and of the end. */
} replay;

static ctck_status go_over_labels(replay *r) {
    const ctck_decoder *d = r->decoder;
    const ctck_context *context = r->speller.context;
    /* Bytes that wait may add two symbols to a label's. */
    int64_t most_taken = d->lexicon.most_parses * (d->limits.symbols + MOST_SYMBOLS);
    r->state = ctck_allocate(context, d->scorer.state_bytes);
    if (!r->state)
        return NO_MEMORY_FOR_TEXT();
    d->scorer.start(d->scorer.user, r->state);
    for (int64_t i = 0; i < r->speller.labels.count; i++) {
        TRY(RESERVE(context, r->account.trace.taken, most_taken));
        r->running += ctck_account_for_label(d, r->state, r->speller.labels.items[i], &r->account);
        if (r->running == -INFINITY)
            return FAIL(CTCK_ERROR_VALUE, "labels: the lexicon forbids position %" PRId64, i);
    }
    TRY(RESERVE(context, r->account.trace.taken, most_taken));
    r->ending = ctck_account_for_end(d, r->state, &r->account);
    if (!d->has_lexicon)
        return CTCK_OK;
    if (r->ending == -INFINITY) {
        r->speller.symbols.count = 0;
        return CTCK_OK;
    }
    return ctck_rewrite_symbols(&d->lexicon, &r->account.parse, &r->account.trace, &r->speller,
                                &r->account.lm);
}

static ctck_status transcribe(replay *r, const ctck_array *labels, double score, bool ended,
                              ctck_transcript **transcript) {
    TRY(ctck_take_labels(&r->speller, labels));
    TRY(ctck_symbols_of_labels(&r->speller));
    TRY(go_over_labels(r));
    TRY(ctck_write_transcript(&r->speller, transcript));
    ctck_transcript *t = *transcript;
    t->cut_short = is_inside_word(&r->account.parse) || r->ending == -INFINITY;
    t->score = ended ? score + (t->cut_short ? CUT_SHORT_PENALTY : 0) : score + r->ending;
    t->acoustic_score = (ended ? t->score - r->ending : score) - r->running;
    t->lm_score = r->account.lm;
    return CTCK_OK;
}

ctck_status ctck_decoder_transcribe(const ctck_context *context, const ctck_decoder *decoder,
                                    const ctck_array *labels, double score, int32_t ended,
                                    ctck_transcript **transcript) {
    ctck_context ours;
    TRY(ctck_read_context(&ours, context));
    if (!decoder || !transcript)
        return FAIL(CTCK_ERROR_VALUE, "decoder or transcript is null");
    replay r = {decoder, .speller = {.context = &ours, .vocabulary = decoder->vocabulary}};
    float_mode before = enter_float_mode();
    ctck_status status = transcribe(&r, labels, score, ended, transcript);
    leave_float_mode(before);
    ctck_release(&ours, r.state);
    ctck_release(&ours, r.account.trace.taken.items);
    ctck_free_speller(&r.speller);
    return status;
}
