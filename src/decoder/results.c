#include "decoder/results.h"

#include <string.h>

#include "ctc/search/paths.h"
#include "ctc/search/utterance.h"
#include "text/transcript.h"

#define DEFAULT_BEAM_WIDTH 100
#define DEFAULT_BEAM_THRESHOLD 12

ctck_status ctck_options_for_decoder(ctck_search_options *ours, const ctck_search_options *theirs,
                                     const ctck_decoder *decoder) {
    TRY(ctck_read_struct(ours, sizeof *ours, theirs, "options"));
    /* Commits and shares take every slot for a hypothesis, and recombining leaves dead ones. */
    if (ours->recombine && !decoder->index.is_literal)
        return FAIL(CTCK_ERROR_VALUE, "recombine needs a literal decoder");
    ours->blank = decoder->index.vocabulary->blank;
    ours->scorer = ctck_decoder_scorer(decoder);
    ours->timestamps = true;
    if (!ours->beam_width)
        ours->beam_width = DEFAULT_BEAM_WIDTH;
    if (ours->beam_threshold == 0)
        ours->beam_threshold = DEFAULT_BEAM_THRESHOLD;
    return CTCK_OK;
}

static bool has_shares(const ctck_results *r) {
    return r->decoder->confidence == CTCK_CONFIDENCE_BEAM;
}

ctck_status ctck_init_results(ctck_results *r, const ctck_decoder *decoder, ctck_beam *beam) {
    *r = (ctck_results){
        decoder, beam, beam->context,
        .speller = {.context = &r->context, .vocabulary = decoder->index.vocabulary}};
    r->context.cancelled = NULL; /* Workers poll through their team, and a stream outlives it. */
    r->history.state = ctck_allocate(&r->context, decoder->scorer.scorer.state_bytes);
    r->after.state = ctck_allocate(&r->context, decoder->scorer.scorer.state_bytes);
    if (!r->history.state || !r->after.state)
        return NO_MEMORY_FOR_TEXT();
    ctck_clear_history(r);
    return has_shares(r) ? ctck_keep_shares(&r->shares, beam, decoder->index.vocabulary) : CTCK_OK;
}

void ctck_free_results(ctck_results *r) {
    ctck_release(&r->context, r->history.state);
    ctck_release(&r->context, r->after.state);
    ctck_free_shares(&r->shares, &r->context);
    ctck_free_speller(&r->speller);
    ctck_release(&r->context, r->labelling.items);
    ctck_release(&r->context, r->spans.items);
    ctck_release(&r->context, r->confidences.items);
}

void ctck_clear_history(ctck_results *r) {
    const ctck_scorer *scorer = &r->decoder->scorer.scorer;
    r->history = (ctck_history){.state = r->history.state};
    scorer->start(scorer->user, r->history.state);
}

ctck_status ctck_rank_results(ctck_results *r, bool ended, ctck_ranking *ranking) {
    *ranking = ctck_rank_hypotheses(r->beam, ended);
    return has_shares(r) ? ctck_count_shares(&r->shares, r->beam->spare) : CTCK_OK;
}

/* Fills the speller's labels, the spans and the confidences from the labelling. */
static ctck_status unpack(ctck_results *r, int64_t count, int64_t first_frame) {
    r->speller.labels.count = 0;
    TRY(RESERVE(&r->context, r->speller.labels, count));
    TRY(RESERVE(&r->context, r->spans, 2 * count));
    TRY(RESERVE(&r->context, r->confidences, count));
    r->speller.labels.count = count;
    for (int64_t i = 0; i < count; i++) {
        ctck_timed_label it = r->labelling.items[i];
        r->speller.labels.items[i] = it.label;
        r->spans.items[2 * i] = first_frame + it.begin;
        r->spans.items[2 * i + 1] = first_frame + it.end;
        r->confidences.items[i] = it.mass / (it.end - it.begin);
    }
    return CTCK_OK;
}

ctck_status ctck_read_result(ctck_results *r, int64_t slot, int64_t most, double score,
                             ctck_ending ending, int64_t first_frame,
                             ctck_transcript **transcript) {
    TRY(ctck_read_labelling(r->beam, slot, best_path(&r->beam->now.paths[slot]), &r->labelling));
    int64_t count = min64(most, r->labelling.count);
    TRY(unpack(r, count, first_frame));
    r->after = (ctck_history){
        memcpy(r->after.state, r->history.state, r->decoder->scorer.scorer.state_bytes),
        r->history.bonus, r->history.lm};
    ctck_transcript *t;
    TRY(ctck_transcribe_after(r->decoder, &r->after, &r->speller, score, ending, &t));
    ctck_status status = ctck_transcript_set_times(t, r->spans.items, r->confidences.items, count);
    if (status == CTCK_OK && has_shares(r))
        status = ctck_apply_shares(&r->shares, slot, &r->labelling, t);
    if (status == CTCK_OK)
        *transcript = t;
    else
        ctck_transcript_destroy(t);
    return status;
}

ctck_status ctck_empty_transcript(const ctck_context *context, double score,
                                  ctck_transcript **transcript) {
    ctck_transcript_draft draft;
    TRY(ctck_draft_transcript(context, NULL, 0, 0, 0, 0, 1, &draft));
    *draft.text = 0;
    draft.transcript->score = draft.transcript->acoustic_score = score;
    *transcript = draft.transcript;
    return ctck_transcript_set_times(draft.transcript, NULL, NULL, 0);
}
