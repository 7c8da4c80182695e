/* The entry points of a beam search that takes its frames in pieces. */
#include "ctc/search/stream.h"

#include <inttypes.h>

#include "base/context.h"
#include "base/status.h"
#include "base/workspace.h"
#include "ctc/search/step.h"
#include "ctc/search/utterance.h"
#include "simd/cpu.h"

ctck_status ctck_beam_stream_create(const ctck_context *context, const ctck_search_options *options,
                                    int64_t classes, ctck_beam_stream **stream) {
    ctck_context ours;
    ctck_search_settings settings;
    ctck_isa isa;
    if (!stream)
        return FAIL(CTCK_ERROR_VALUE, "stream is null");
    TRY(ctck_choose_isa(&isa));
    TRY(ctck_read_context(&ours, context));
    TRY(ctck_read_search_options(&settings, options, classes));
    ctck_beam_stream *made = ctck_allocate(&ours, sizeof *made);
    if (!made || !ctck_init_beam(&made->beam, &ours, &settings, isa)) {
        ctck_beam_stream_destroy(made);
        return FAIL(CTCK_ERROR_MEMORY, "could not allocate a stream");
    }
    made->isa = isa;
    made->first_frame = 0;
    ctck_start_beam(&made->beam);
    *stream = made;
    return CTCK_OK;
}

void ctck_beam_stream_destroy(ctck_beam_stream *stream) {
    if (!stream)
        return;
    ctck_context context = stream->beam.context;
    ctck_free_beam(&stream->beam);
    ctck_release(&context, stream);
}

typedef struct {
    ctck_beam *beam;
    ctck_reader reader;
    ctck_search_faults faults;
} push;

static bool is_clean(push *p, ctck_team *team) {
    ctck_summary summaries[PIECE_FRAMES];
    for (int64_t first = 0, count; first < p->reader.frames; first += count) {
        count = ctck_scan_piece(&p->reader, first, summaries);
        if (count < 0)
            ctck_note_bad_number(&p->faults.bad, 0, first - 1 - count);
        if (count < 0 || ctck_team_poll(team))
            return false;
    }
    return true;
}

static void take_frames(ctck_team *team, void *argument) {
    push *p = argument;
    if (is_clean(p, team))
        ctck_feed_beam(p->beam, &p->reader, team, 0, &p->faults);
}

ctck_status ctck_beam_stream_push(const ctck_context *context, ctck_beam_stream *stream,
                                  const ctck_array *frames) {
    if (!stream)
        return FAIL(CTCK_ERROR_VALUE, "stream is null");
    ctck_beam *beam = &stream->beam;
    ctck_context ours;
    TRY(ctck_read_context(&ours, context));
    TRY(ctck_check_array(frames, "frames", 2, FLOATING_TYPES));
    if (frames->shape[1] != beam->settings.classes)
        return FAIL(CTCK_ERROR_VALUE, "frames has %" PRId64 " classes, and the stream %" PRId64,
                    frames->shape[1], beam->settings.classes);
    ctck_array scores = as_batch(frames);
    ctck_batch batch;
    TRY(ctck_check_scores(&batch, &scores, NULL, 0, beam->settings.kind));
    TRY(ctck_check_count(beam->frames + batch.max_frames, "the number of frames in the utterance",
                         0, MAX_LENGTH));
    push p = {.beam = beam, .reader = ctck_reader_of(stream->isa, &batch, 0)};
    TRY(ctck_team_run(&ours, 1, take_frames, &p));
    return ctck_report_faults(&p.faults, &batch, "frames");
}

ctck_status ctck_beam_stream_progress(const ctck_beam_stream *stream,
                                      ctck_stream_progress *progress) {
    if (!stream || !progress)
        return FAIL(CTCK_ERROR_VALUE, "stream or progress is null");
    ctck_stream_progress ours;
    TRY(ctck_read_struct(&ours, sizeof ours, progress, "progress"));
    const ctck_beam *beam = &stream->beam;
    int32_t shared = beam->count ? beam->now.node[0] : 0;
    ours.longest = 0;
    for (int64_t slot = 0; slot < beam->count; slot++) {
        int32_t node = beam->now.node[slot];
        ours.longest = max64(ours.longest, node_at(&beam->tree, node)->depth);
        /* A node's number is above its parent's. */
        while (node != shared) {
            int32_t *later = node > shared ? &node : &shared;
            *later = node_at(&beam->tree, *later)->parent;
        }
    }
    ours.frames = stream->first_frame + beam->frames;
    ours.hypotheses = beam->count;
    ours.stable = node_at(&beam->tree, shared)->depth;
    ctck_write_struct(progress, &ours, sizeof ours);
    return CTCK_OK;
}

static ctck_status write_best(ctck_beam_stream *stream, const ctck_hypotheses *hypotheses,
                              bool ended) {
    if (!stream)
        return FAIL(CTCK_ERROR_VALUE, "stream is null");
    const ctck_search_settings *settings = &stream->beam.settings;
    ctck_hypotheses output;
    TRY(ctck_read_hypotheses(&output, hypotheses, &(ctck_batch){.items = 1}, settings->width,
                             settings->timestamps));
    float_mode before = enter_float_mode();
    ctck_write_hypotheses(&stream->beam, &output, 0, ended, stream->first_frame);
    leave_float_mode(before);
    return CTCK_OK;
}

ctck_status ctck_beam_stream_best(ctck_beam_stream *stream, const ctck_hypotheses *hypotheses) {
    return write_best(stream, hypotheses, false);
}

void ctck_restart_stream(ctck_beam_stream *stream) {
    stream->first_frame += stream->beam.frames;
    ctck_start_beam(&stream->beam);
}

ctck_status ctck_beam_stream_finish(ctck_beam_stream *stream, const ctck_hypotheses *hypotheses) {
    TRY(write_best(stream, hypotheses, true));
    ctck_restart_stream(stream);
    return CTCK_OK;
}
