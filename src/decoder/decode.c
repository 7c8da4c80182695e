/* One call from scores to words with their times. */
#include <inttypes.h>

#include "base/context.h"
#include "ctc/search/search.h"
#include "ctc/search/step.h"
#include "decoder/results.h"
#include "text/scores.h"

typedef struct {
    const ctck_decoder *decoder;
    int64_t top_paths;
    ctck_transcript **transcripts;
} decoding;

static ctck_status read_best(ctck_results *results, ctck_team *team, int64_t most,
                             ctck_transcript **to) {
    const ctck_beam *beam = results->beam;
    ctck_ranking ranking;
    TRY(ctck_rank_results(results, true, &ranking));
    double score = INFINITY;
    for (int64_t i = 0; i < min64(most, ranking.sorted_count); i++) {
        if (i && ctck_team_poll(team))
            break;
        int32_t slot = slot_of(ranking.sorted[i]);
        /* Tied scores may differ in their last bits, and are not to rise down the list. */
        score = fmin(score, beam->offset + beam->spare[slot]);
        TRY(ctck_read_result(results, slot, INT64_MAX, score, AT_END, 0, &to[i]));
        if (to[i]->cut_short != to[0]->cut_short) {
            ctck_transcript_destroy(to[i]);
            to[i] = NULL;
            break;
        }
    }
    return CTCK_OK;
}

static void decode_item(void *user, ctck_beam *beam, const ctck_reader *reader, ctck_team *team,
                        int64_t item, ctck_search_faults *faults) {
    const decoding *d = user;
    ctck_results results;
    ctck_status status = ctck_init_results(&results, d->decoder, beam);
    if (status == CTCK_OK) {
        ctck_start_beam(beam);
        if (ctck_feed_beam(beam, reader, team, item, faults))
            status = read_best(&results, team, d->top_paths, d->transcripts + item * d->top_paths);
    }
    if (status != CTCK_OK)
        faults->out_of_memory = true;
    ctck_free_results(&results);
}

ctck_status ctck_decoder_decode_batch(const ctck_context *context,
                                      const ctck_search_options *options,
                                      const ctck_decoder *decoder, const ctck_array *scores,
                                      const ctck_array *input_lengths, int64_t top_paths,
                                      ctck_transcript **transcripts) {
    ctck_context ours;
    ctck_search_options own_options;
    ctck_search_settings settings;
    ctck_batch batch;
    TRY(ctck_read_context(&ours, context));
    if (!decoder || !transcripts)
        return FAIL(CTCK_ERROR_VALUE, "decoder or transcripts is null");
    TRY(ctck_options_for_decoder(&own_options, options, decoder));
    TRY(ctck_check_scores(&batch, scores, input_lengths, 0, CTCK_LOGITS));
    TRY(ctck_check_classes(decoder->index.vocabulary, batch.classes));
    TRY(ctck_read_search_options(&settings, &own_options, batch.classes));
    TRY(ctck_check_count(top_paths, "top_paths", 1, MAX_BEAM_WIDTH));
    batch.kind = settings.kind;
    for (int64_t i = 0; i < batch.items * top_paths; i++)
        transcripts[i] = NULL;
    ctck_status status = ctck_search_items(&ours, &settings, &batch, decode_item,
                                           &(decoding){decoder, top_paths, transcripts});
    for (int64_t i = 0; status != CTCK_OK && i < batch.items * top_paths; i++) {
        ctck_transcript_destroy(transcripts[i]);
        transcripts[i] = NULL;
    }
    return status;
}

ctck_status ctck_decoder_decode(const ctck_context *context, const ctck_search_options *options,
                                const ctck_decoder *decoder, const ctck_array *scores,
                                ctck_transcript **transcript) {
    ctck_context ours;
    TRY(ctck_read_context(&ours, context));
    if (!decoder || !transcript)
        return FAIL(CTCK_ERROR_VALUE, "decoder or transcript is null");
    ctck_array batch;
    TRY(ctck_batch_of_one(decoder->index.vocabulary, scores, &batch));
    ctck_transcript *best;
    TRY(ctck_decoder_decode_batch(context, options, decoder, &batch, NULL, 1, &best));
    if (!best)
        return ctck_empty_transcript(&ours, -INFINITY, transcript);
    *transcript = best;
    return CTCK_OK;
}
