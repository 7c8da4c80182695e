/* Making a decoder, from its options or from another decoder. */
#include "decoder/decoder.h"

#include <stdatomic.h>
#include <string.h>

#include "base/arguments.h"
#include "base/context.h"
#include "simd/cpu.h"

static const ctck_weights default_weights = {
    .lm_weight = 0.4, .word_bonus = 1.0, .unknown_penalty = -0.75};

struct ctck_owners {
    ctck_context context; /* For the allocator of this, and of the part that they own. */
    atomic_int_fast64_t count;
};

static ctck_status own(ctck_owners **owners, const ctck_context *context) {
    *owners = ctck_allocate(context, sizeof **owners);
    if (!*owners)
        return NO_MEMORY_FOR_TEXT();
    **owners = (ctck_owners){*context, 1};
    return CTCK_OK;
}

static ctck_owners *join(ctck_owners *owners) {
    if (owners)
        owners->count++;
    return owners;
}

/* True for the last owner, who must free the part with `context`. */
static bool leave(ctck_owners *owners, ctck_context *context) {
    if (!owners || --owners->count)
        return false;
    *context = owners->context;
    ctck_release(context, owners);
    return true;
}

static ctck_status read_weight(double *weight, const double *given, double least, double most,
                               const char *name) {
    *weight = given ? *given : *weight;
    return ctck_check_real(*weight, name, least, most);
}

static ctck_status set_hotwords(ctck_decoder *d, const ctck_decoder_options *o,
                                const ctck_decoder *base, ctck_speller *speller) {
    TRY(ctck_check_count(o->hotword_count, "hotword_count", 0, MAX_LENGTH));
    if (o->hotword_count && !o->hotwords)
        return FAIL(CTCK_ERROR_VALUE, "hotwords is null, and has a size");
    if (base && !o->hotwords) {
        d->hotwords = base->hotwords;
        d->hotword_owners = join(base->hotword_owners);
    }
    if (!o->hotword_count)
        return CTCK_OK;
    TRY(own(&d->hotword_owners, &d->context));
    return ctck_build_hotwords(&d->hotwords, speller, o->hotwords, o->hotword_weights,
                               o->hotword_count);
}

static ctck_status build(ctck_decoder *d, const ctck_decoder_options *o, const ctck_decoder *base,
                         ctck_speller *speller) {
    d->weights = base ? base->weights : default_weights;
    TRY(read_weight(&d->weights.lm_weight, o->lm_weight, 0, MAX_WEIGHT, "lm_weight"));
    TRY(read_weight(&d->weights.word_bonus, o->word_bonus, -MAX_WEIGHT, MAX_WEIGHT, "word_bonus"));
    TRY(read_weight(&d->weights.unknown_penalty, o->unknown_penalty, -MAX_WEIGHT, MAX_WEIGHT,
                    "unknown_penalty"));
    TRY(read_weight(&d->weights.partial_word_penalty, o->partial_word_penalty, -MAX_WEIGHT, 0,
                    "partial_word_penalty"));
    TRY(ctck_check_count(o->confidence, "confidence", 0, CTCK_CONFIDENCE_BEAM));
    d->confidence = base && !o->confidence ? base->confidence : o->confidence;
    if (base) {
        d->index = base->index;
        d->index_owners = join(base->index_owners);
    } else {
        TRY(own(&d->index_owners, &d->context));
        TRY(ctck_build_index(&d->index, speller, o));
    }
    if (d->index.is_literal && o->hotword_count)
        return FAIL(CTCK_ERROR_VALUE, "a literal decoder takes no hotwords");
    if (d->index.is_literal && d->confidence == CTCK_CONFIDENCE_BEAM)
        return FAIL(CTCK_ERROR_VALUE, "a literal decoder has only the labels' confidence");
    TRY(set_hotwords(d, o, base, speller));
    ctck_complete_weights(&d->weights, &d->index);
    if (d->index.is_literal)
        return ctck_make_literal_scorer(d);
    d->scorer.scorer = ctck_scorer_for(d);
    return ctck_bound_decoder(d);
}

/* `base` may be null. */
static ctck_status make(const ctck_context *context, const ctck_decoder_options *options,
                        const ctck_vocabulary *vocabulary, const ctck_decoder *base,
                        ctck_decoder **decoder) {
    ctck_context ours;
    TRY(ctck_read_context(&ours, context));
    ctck_decoder *made = ctck_allocate(&ours, sizeof *made);
    if (!made)
        return NO_MEMORY_FOR_TEXT();
    *made = (ctck_decoder){.context = ours};
    ctck_speller speller = {.context = &ours, .vocabulary = vocabulary};
    float_mode before = enter_float_mode();
    ctck_status status = build(made, options, base, &speller);
    leave_float_mode(before);
    ctck_free_speller(&speller);
    if (status == CTCK_OK)
        *decoder = made;
    else
        ctck_decoder_destroy(made);
    return status;
}

ctck_status ctck_decoder_create(const ctck_context *context, const ctck_decoder_options *options,
                                const ctck_vocabulary *vocabulary, ctck_decoder **decoder) {
    ctck_decoder_options ours;
    TRY(ctck_read_struct(&ours, sizeof ours, options, "options"));
    if (!vocabulary || !decoder)
        return FAIL(CTCK_ERROR_VALUE, "vocabulary or decoder is null");
    return make(context, &ours, vocabulary, NULL, decoder);
}

ctck_status ctck_decoder_derive(const ctck_context *context, const ctck_decoder_options *options,
                                const ctck_decoder *base, ctck_decoder **decoder) {
    ctck_decoder_options ours;
    TRY(ctck_read_struct(&ours, sizeof ours, options, "options"));
    if (!base || !decoder)
        return FAIL(CTCK_ERROR_VALUE, "base or decoder is null");
    ctck_decoder_options allowed = {.size = ours.size,
                                    .lm_weight = ours.lm_weight,
                                    .word_bonus = ours.word_bonus,
                                    .unknown_penalty = ours.unknown_penalty,
                                    .hotwords = ours.hotwords,
                                    .hotword_count = ours.hotword_count,
                                    .hotword_weights = ours.hotword_weights,
                                    .partial_word_penalty = ours.partial_word_penalty,
                                    .confidence = ours.confidence};
    if (memcmp(&ours, &allowed, sizeof ours) != 0 || (ours.hotword_weights && !ours.hotwords))
        return FAIL(CTCK_ERROR_VALUE,
                    "options: a derived decoder can change only the weights, the list of "
                    "hotwords and the confidence. For the rest, use ctck_decoder_create");
    return make(context, &ours, base->index.vocabulary, base, decoder);
}

void ctck_decoder_destroy(ctck_decoder *decoder) {
    if (!decoder)
        return;
    ctck_context context;
    if (leave(decoder->index_owners, &context))
        ctck_free_index(&decoder->index, &context);
    if (leave(decoder->hotword_owners, &context))
        ctck_free_hotwords(&decoder->hotwords, &context);
    context = decoder->context;
    ctck_release(&context, decoder->label_terms);
    ctck_release(&context, decoder);
}

ctck_status ctck_decoder_get_info(const ctck_decoder *decoder, ctck_decoder_info *info) {
    ctck_decoder_info ours;
    TRY(ctck_read_struct(&ours, sizeof ours, info, "info"));
    if (!decoder || !info)
        return FAIL(CTCK_ERROR_VALUE, "decoder or info is null");
    const ctck_lexicon *lexicon = &decoder->index.lexicon;
    ours = (ctck_decoder_info){info->size,
                               decoder->index.lm_unit,
                               lexicon->used + lexicon->skipped,
                               lexicon->skipped,
                               lexicon->first_skipped_line,
                               decoder->index.skipped_extra_words,
                               decoder->index.first_skipped_extra_word};
    ctck_write_struct(info, &ours, sizeof ours);
    return CTCK_OK;
}

const ctck_scorer *ctck_decoder_scorer(const ctck_decoder *d) {
    bool adds = d && (d->index.lm.model || d->index.has_lexicon || has_hotwords(d));
    return adds ? &d->scorer.scorer : NULL;
}
