/* From a hypothesis to its text and the parts of its score, by going over its labels again. */
#include <inttypes.h>

#include "base/context.h"
#include "decoder/decoder.h"
#include "simd/cpu.h"
#include "text/transcript.h"

typedef struct {
    const ctck_decoder *decoder;
    ctck_speller speller;
    ctck_decoder_state *state;
    ctck_findings findings;
    double running, ending; /* The bonuses of the labels, and of the end. */
} replay;

static ctck_status go_over_labels(replay *r) {
    const ctck_decoder *d = r->decoder;
    const ctck_context *context = r->speller.context;
    /* Bytes that wait may add two symbols to a label's. */
    int64_t most_chosen = d->index.lexicon.most_parses * (d->index.limits.symbols + MOST_SYMBOLS);
    r->state = ctck_allocate(context, d->scorer.scorer.state_bytes);
    if (!r->state)
        return NO_MEMORY_FOR_TEXT();
    d->scorer.scorer.start(d->scorer.scorer.user, r->state);
    for (int64_t i = 0; i < r->speller.labels.count; i++) {
        TRY(RESERVE(context, r->findings.trace.chosen, most_chosen));
        r->running += ctck_rescore_label(d, r->state, r->speller.labels.items[i], &r->findings);
        if (r->running == -INFINITY)
            return FAIL(CTCK_ERROR_VALUE, "labels: the lexicon forbids position %" PRId64, i);
    }
    TRY(RESERVE(context, r->findings.trace.chosen, most_chosen));
    r->ending = ctck_rescore_end(d, r->state, &r->findings);
    if (!d->index.has_lexicon)
        return CTCK_OK;
    if (r->ending == -INFINITY) {
        r->speller.symbols.count = 0;
        return CTCK_OK;
    }
    return ctck_rewrite_symbols(&d->index.lexicon, &r->findings.parse, &r->findings.trace,
                                &r->speller, &r->findings.lm);
}

static ctck_status transcribe(replay *r, const ctck_array *labels, double score, bool ended,
                              ctck_transcript **transcript) {
    TRY(ctck_take_labels(&r->speller, labels));
    if (r->decoder->index.is_literal)
        return ctck_transcribe_literally(r->decoder, &r->speller, score, ended, transcript);
    TRY(ctck_symbols_of_labels(&r->speller));
    TRY(go_over_labels(r));
    TRY(ctck_write_transcript(&r->speller, transcript));
    ctck_transcript *t = *transcript;
    t->cut_short = is_inside_word(&r->findings.parse) || r->ending == -INFINITY;
    t->score = ended ? score + (t->cut_short ? CUT_SHORT_PENALTY : 0) : score + r->ending;
    t->acoustic_score = (ended ? t->score - r->ending : score) - r->running;
    t->lm_score = r->findings.lm;
    return CTCK_OK;
}

ctck_status ctck_decoder_transcribe(const ctck_context *context, const ctck_decoder *decoder,
                                    const ctck_array *labels, double score, int32_t ended,
                                    ctck_transcript **transcript) {
    ctck_context ours;
    TRY(ctck_read_context(&ours, context));
    if (!decoder || !transcript)
        return FAIL(CTCK_ERROR_VALUE, "decoder or transcript is null");
    replay r = {decoder, .speller = {.context = &ours, .vocabulary = decoder->index.vocabulary}};
    float_mode before = enter_float_mode();
    ctck_status status = transcribe(&r, labels, score, ended, transcript);
    leave_float_mode(before);
    ctck_release(&ours, r.state);
    ctck_release(&ours, r.findings.trace.chosen.items);
    ctck_free_speller(&r.speller);
    return status;
}
