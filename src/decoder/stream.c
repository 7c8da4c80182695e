/* The entry points of a decoder's stream. */
#include "ctc/search/stream.h"

#include <inttypes.h>

#include "decoder/commit.h"
#include "simd/cpu.h"
#include "text/scores.h"

typedef struct {
    double score, acoustic, lm;
} scores;

struct ctck_decoder_stream {
    ctck_beam_stream *search;
    int64_t max_delay; /* Or -1. */
    ctck_results results;
    ctck_commit commit;
    scores committed; /* The sums of this utterance's commits. */
};

ctck_status ctck_decoder_stream_create(const ctck_context *context,
                                       const ctck_search_options *options,
                                       const ctck_decoder *decoder, int64_t classes,
                                       int64_t max_delay, ctck_decoder_stream **stream) {
    if (!decoder || !stream)
        return FAIL(CTCK_ERROR_VALUE, "decoder or stream is null");
    if (decoder->index.is_literal)
        return FAIL(CTCK_ERROR_VALUE, "a literal decoder has no stream: use ctck_beam_stream");
    ctck_search_options ours;
    TRY(ctck_options_for_decoder(&ours, options, decoder));
    TRY(ctck_check_classes(decoder->index.vocabulary, classes));
    if (max_delay < 0 && max_delay != CTCK_NO_MAX_DELAY)
        return FAIL(CTCK_ERROR_VALUE, "max_delay is %" PRId64 ", and must be at least 0",
                    max_delay);
    ctck_beam_stream *search;
    TRY(ctck_beam_stream_create(context, &ours, classes, &search));
    ctck_decoder_stream *made = ctck_allocate(&search->beam.context, sizeof *made);
    if (!made) {
        ctck_beam_stream_destroy(search);
        return NO_MEMORY_FOR_TEXT();
    }
    *made = (ctck_decoder_stream){.search = search, .max_delay = max_delay};
    ctck_status status = ctck_init_results(&made->results, decoder, &search->beam);
    if (status != CTCK_OK) {
        ctck_decoder_stream_destroy(made);
        return status;
    }
    ctck_restart_stream(search);
    *stream = made;
    return CTCK_OK;
}

void ctck_decoder_stream_destroy(ctck_decoder_stream *stream) {
    if (!stream)
        return;
    ctck_context context = stream->results.context;
    ctck_free_commit(&stream->commit, &context);
    ctck_free_results(&stream->results);
    ctck_beam_stream_destroy(stream->search);
    ctck_release(&context, stream);
}

ctck_status ctck_decoder_stream_push(const ctck_context *context, ctck_decoder_stream *stream,
                                     const ctck_array *frames) {
    return ctck_beam_stream_push(context, stream ? stream->search : NULL, frames);
}

static void take_off(ctck_transcript *t, scores committed) {
    t->score -= committed.score;
    t->acoustic_score -= committed.acoustic;
    t->lm_score -= committed.lm;
}

static ctck_status read_best(ctck_decoder_stream *s, bool ended, ctck_transcript **transcript) {
    const ctck_beam *beam = &s->search->beam;
    ctck_ranking ranking;
    TRY(ctck_rank_results(&s->results, ended, &ranking));
    if (!ranking.sorted_count)
        return ctck_empty_transcript(&s->results.context, -INFINITY, transcript);
    int32_t slot = slot_of(ranking.sorted[0]);
    TRY(ctck_read_result(&s->results, slot, INT64_MAX, beam->offset + beam->spare[slot],
                         ended ? AT_END : AS_IF_END, s->search->first_frame, transcript));
    take_off(*transcript, s->committed);
    return CTCK_OK;
}

static ctck_status best(ctck_decoder_stream *s, ctck_transcript **transcript) {
    return read_best(s, false, transcript);
}

static ctck_status finish(ctck_decoder_stream *s, ctck_transcript **transcript) {
    TRY(read_best(s, true, transcript));
    ctck_restart_stream(s->search);
    ctck_clear_history(&s->results);
    s->committed = (scores){0};
    return CTCK_OK;
}

/* All that can fail comes before the beam changes. So the shares are also those from before the
 * rivals of an overdue word are dropped. */
static ctck_status commit(ctck_decoder_stream *s, ctck_transcript **transcript) {
    ctck_beam *beam = &s->search->beam;
    ctck_results *r = &s->results;
    if (beam->count)
        TRY(ctck_find_commit(&s->commit, r, s->max_delay < 0 ? 0 : beam->frames - s->max_delay));
    if (!beam->count || !s->commit.count)
        return ctck_empty_transcript(&r->context, 0, transcript);
    TRY(ctck_rank_results(r, false, &(ctck_ranking){0}));
    TRY(ctck_read_result(r, 0, s->commit.count, beam->offset + beam->now.total[0], BEFORE_MORE,
                         s->search->first_frame, transcript));
    ctck_transcript *t = *transcript;
    scores so_far = {t->score, t->acoustic_score, t->lm_score};
    take_off(t, s->committed);
    s->committed = so_far;
    ctck_history before = r->history;
    r->history = r->after;
    r->after = before;
    s->search->first_frame += ctck_cut_beam(beam, s->commit.kept.items, s->commit.count);
    return CTCK_OK;
}

static ctck_status enter(ctck_status (*read)(ctck_decoder_stream *, ctck_transcript **),
                         ctck_decoder_stream *stream, ctck_transcript **transcript) {
    if (!stream || !transcript)
        return FAIL(CTCK_ERROR_VALUE, "stream or transcript is null");
    float_mode before = enter_float_mode();
    ctck_status status = read(stream, transcript);
    leave_float_mode(before);
    return status;
}

ctck_status ctck_decoder_stream_best(ctck_decoder_stream *stream, ctck_transcript **transcript) {
    return enter(best, stream, transcript);
}

ctck_status ctck_decoder_stream_commit(ctck_decoder_stream *stream, ctck_transcript **transcript) {
    return enter(commit, stream, transcript);
}

ctck_status ctck_decoder_stream_finish(ctck_decoder_stream *stream, ctck_transcript **transcript) {
    return enter(finish, stream, transcript);
}
