#include "ctc/search/gpu.h"

#include <inttypes.h>

#include "base/status.h"
#include "device/gpu.h"
#include "device/search.h"

typedef struct {
    int64_t width, choice_count;
    size_t lengths, frames, choices, nodes, spans, bytes;
} layout;

static ctck_status check_width(int64_t width, int most, const char *which) {
    if (width > most)
        return FAIL(CTCK_ERROR_VALUE, "beam_width is %" PRId64 ", past the limit of %d on %s GPU",
                    width, most, which);
    return CTCK_OK;
}

static ctck_status lay_out(layout *at, bool greedy, const ctck_search_settings *settings,
                           int64_t items, int64_t max_frames) {
    int64_t width = greedy ? 0 : settings->width;
    if (width && settings->scorer.extend)
        return FAIL(CTCK_ERROR_TYPE, "a search with a scorer runs on the CPU alone");
    TRY(check_width(width, MAX_GPU_BEAM_WIDTH, "a"));
    if (width * max_frames > MAX_LENGTH)
        return FAIL(CTCK_ERROR_VALUE,
                    "%" PRId64 " frames times the beam_width of %" PRId64
                    " is past the limit of %" PRId64 " on a GPU",
                    max_frames, width, MAX_LENGTH);
    /* A prefix grows by one of a frame's best `width` labels, not counting the one it ends in. */
    *at = (layout){.width = width,
                   .choice_count = width ? min64(width + 1, settings->classes - 1) : 0};
    int64_t frames = items * max_frames;
    size_t *used = &at->bytes;
    at->lengths = reserve(used, size_times(sizeof(int32_t), items));
    at->frames = reserve(used, size_times(sizeof(ctck_gpu_summary), frames));
    at->choices = reserve(used, size_times(sizeof(ctck_gpu_choice) * at->choice_count, frames));
    at->nodes = reserve(used, size_times(sizeof(ctck_gpu_node) * width, frames));
    at->spans =
        reserve(used, size_times(sizeof(ctck_gpu_span) * width, settings->timestamps ? frames : 0));
    at->bytes = size_add(at->bytes, ALIGNMENT);
    if (at->bytes == SIZE_MAX)
        return FAIL(CTCK_ERROR_MEMORY, "the search's workspace would be past any memory");
    return CTCK_OK;
}

ctck_status ctck_search_workspace(const ctck_search_options *options, int64_t batch,
                                  int64_t max_time, int64_t classes, size_t *bytes) {
    ctck_search_settings settings;
    layout at;
    TRY(ctck_check_sizes(batch, max_time, 0, classes));
    TRY(ctck_read_search_options(&settings, options, classes));
    if (!bytes)
        return FAIL(CTCK_ERROR_VALUE, "bytes is null");
    TRY(lay_out(&at, false, &settings, batch, max_time));
    *bytes = at.bytes;
    return CTCK_OK;
}

ctck_status ctck_search_on_gpu(bool greedy, const ctck_context *context,
                               const ctck_search_settings *settings, const ctck_batch *batch,
                               const ctck_hypotheses *output) {
    layout at;
    TRY(lay_out(&at, greedy, settings, batch->items, batch->max_frames));
    ctck_gpu gpu;
    TRY(ctck_begin_on_gpu(&gpu, context, batch->scores, batch->items ? at.bytes : 0));
    ctck_status fits = check_width(at.width, max_beam_width_with(gpu.queue.shared_bytes), "this");
    if (fits != CTCK_OK || !batch->items) {
        TRY(ctck_end_on_gpu(&gpu));
        return fits;
    }
    char *memory = gpu.workspace;
    ctck_upload upload;
    ctck_start_upload(&upload, &gpu, (int32_t *)(memory + at.lengths));
    ctck_gpu_search call = {.scores = *batch->scores,
                            .input_lengths = ctck_integers_on_gpu(&upload, batch->input_lengths),
                            .labels = *output->labels,
                            .lengths = *output->lengths,
                            .totals = *output->scores,
                            .spans = array_or_none(output->spans),
                            .confidences = array_or_none(output->confidences),
                            .status = array_or_none(output->status),
                            .kind = settings->kind,
                            .blank = (int)settings->blank,
                            .merge_repeats = settings->merge_repeats,
                            .width = (int)at.width,
                            .choice_count = (int)at.choice_count,
                            .threshold = settings->threshold,
                            .max_frames = batch->max_frames,
                            .frames = (ctck_gpu_summary *)(memory + at.frames),
                            .choices = (ctck_gpu_choice *)(memory + at.choices),
                            .nodes = (ctck_gpu_node *)(memory + at.nodes),
                            .closed_spans =
                                settings->timestamps ? (ctck_gpu_span *)(memory + at.spans) : NULL};
    ctck_flush_upload(&upload);
    gpu.backend->search(&gpu.queue, &call);
    return ctck_end_on_gpu(&gpu);
}
