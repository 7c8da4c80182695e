/* From a hypothesis to its text and the parts of its score, by going over its labels again. */
#include "decoder/transcribe.h"

#include <inttypes.h>

#include "base/context.h"
#include "simd/cpu.h"
#include "text/transcript.h"

ctck_status ctck_reserve_trace(const ctck_context *context, const ctck_decoder *d,
                               ctck_trace *trace) {
    /* Bytes that wait may add two symbols to a label's. */
    return RESERVE(context, trace->chosen,
                   d->index.lexicon.most_parses * (d->index.limits.symbols + MOST_SYMBOLS));
}

/* Its first entry stands for all that the history has. */
ctck_status ctck_start_trace(const ctck_context *context, ctck_trace *trace) {
    trace->position = 0;
    trace->chosen.count = 0;
    TRY_APPEND(context, trace->chosen, (ctck_chosen_entry){.begin = EARLIER_SYMBOL});
    return CTCK_OK;
}

/* Makes the parses refer to the next trace. */
static void leave_trace(ctck_parses *parses) {
    for (int64_t i = 0; i < parses->count; i++) {
        parses->items[i].history = parses->items[i].history != 0;
        parses->items[i].begin = EARLIER_SYMBOL;
    }
}

/* `last` gets the bonus for ending. */
static ctck_status go_over_labels(const ctck_decoder *d, ctck_history *history,
                                  ctck_speller *speller, bool ends_sentence,
                                  ctck_findings *findings, double *last) {
    TRY(ctck_start_trace(speller->context, &findings->trace));
    for (int64_t i = 0; i < speller->labels.count; i++) {
        TRY(ctck_reserve_trace(speller->context, d, &findings->trace));
        history->bonus += ctck_rescore_label(d, history->state, speller->labels.items[i], findings);
        if (history->bonus == -INFINITY)
            return FAIL(CTCK_ERROR_VALUE, "labels: the lexicon forbids position %" PRId64, i);
    }
    TRY(ctck_reserve_trace(speller->context, d, &findings->trace));
    history->lm = findings->lm;
    *last = ctck_rescore_end(d, history->state, ends_sentence, findings);
    if (!d->index.has_lexicon)
        return CTCK_OK;
    leave_trace(parses_of(history->state));
    if (*last == -INFINITY) {
        speller->symbols.count = 0;
        return CTCK_OK;
    }
    double before = findings->lm;
    TRY(ctck_rewrite_symbols(&d->index.lexicon, &findings->parse, &findings->trace, speller,
                             &findings->lm));
    history->lm += findings->lm - before;
    return CTCK_OK;
}

ctck_status ctck_transcribe_after(const ctck_decoder *decoder, ctck_history *history,
                                  ctck_speller *speller, double score, ctck_ending ending,
                                  ctck_transcript **transcript) {
    if (decoder->index.is_literal) /* It has no stream, and so no history. */
        return ctck_transcribe_literally(decoder, speller, score, ending == AT_END, transcript);
    speller->start = history->state->cursor;
    TRY(ctck_symbols_of_labels(speller));
    ctck_findings findings = {.lm = history->lm};
    double last = 0;
    ctck_status status =
        go_over_labels(decoder, history, speller, ending != BEFORE_MORE, &findings, &last);
    ctck_release(speller->context, findings.trace.chosen.items);
    TRY(status);
    TRY(ctck_write_transcript(speller, transcript));
    ctck_transcript *t = *transcript;
    t->cut_short = is_inside_word(&findings.parse) || last == -INFINITY;
    score += ending == BEFORE_MORE ? history->bonus : 0;
    t->score = ending == AT_END ? score + (t->cut_short ? CUT_SHORT_PENALTY : 0) : score + last;
    t->acoustic_score = (ending == AT_END ? t->score - last : score) - history->bonus;
    t->lm_score = findings.lm;
    return CTCK_OK;
}

static ctck_status transcribe(const ctck_decoder *d, ctck_history *history, ctck_speller *speller,
                              const ctck_array *labels, double score, bool ended,
                              ctck_transcript **transcript) {
    TRY(ctck_take_labels(speller, labels));
    history->state = ctck_allocate(speller->context, d->scorer.scorer.state_bytes);
    if (!history->state)
        return NO_MEMORY_FOR_TEXT();
    d->scorer.scorer.start(d->scorer.scorer.user, history->state);
    return ctck_transcribe_after(d, history, speller, score, ended ? AT_END : AS_IF_END,
                                 transcript);
}

ctck_status ctck_decoder_transcribe(const ctck_context *context, const ctck_decoder *decoder,
                                    const ctck_array *labels, double score, int32_t ended,
                                    ctck_transcript **transcript) {
    ctck_context ours;
    TRY(ctck_read_context(&ours, context));
    if (!decoder || !transcript)
        return FAIL(CTCK_ERROR_VALUE, "decoder or transcript is null");
    ctck_speller speller = {.context = &ours, .vocabulary = decoder->index.vocabulary};
    ctck_history history = {0};
    float_mode before = enter_float_mode();
    ctck_status status = transcribe(decoder, &history, &speller, labels, score, ended, transcript);
    leave_float_mode(before);
    ctck_release(&ours, history.state);
    ctck_free_speller(&speller);
    return status;
}
