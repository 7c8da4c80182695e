/* The entry points of the alignment. */
#include "ctc/align/align.h"

#include <inttypes.h>
#include <math.h>

#include "base/context.h"
#include "base/status.h"
#include "base/workspace.h"
#include "ctc/align/result.h"
#include "ctc/align/trace.h"
#include "ctc/sequence/queue.h"
#include "os/machine.h"

typedef struct {
    ctck_context context;
    ctck_align_options options;
    ctck_batch batch;
    ctck_alignments output;
    ctck_isa isa;
    ctck_align_layout layout;
    ctck_team *team;
    char *memory;
    ctck_queued *queue;
    ctck_first_bad bad;
    ctck_range *taken; /* Or null; see ctck_align_optional_ends. */
    ctck_gaps *gaps;   /* Or null; see ctck_find_passages. */
    bool possible;     /* With gaps. */
} alignment;

static int64_t least_frames_of(const ctck_align_item *a) {
    const int32_t *first = a->target.label_columns, *end = first + a->target.labels;
    if (a->gaps)
        return 0;
    if (!a->optional_ends)
        return a->keeps_repeats ? a->target.labels : a->target.least_frames;
    return a->target.least_frames - 2 - (first[0] == first[1]) - (end[-1] == end[-2]);
}

static ctck_item_status align_item(alignment *call, const ctck_align_item *a,
                                   ctck_summary *summaries, ctck_range *labels) {
    bool possible = a->reader.frames >= least_frames_of(a);
    for (int64_t first = 0, count; first < a->reader.frames; first += count) {
        count = ctck_read_piece(&a->reader, first, summaries + first);
        if (count < 0)
            ctck_note_bad_number(&call->bad, a->item, first - 1 - count);
        if (count < 0 || ctck_team_poll(a->team))
            return CTCK_ITEM_BAD_NUMBER;
        for (int64_t i = 0; i < count; i++)
            possible &= summaries[first + i].max > -INFINITY;
    }
    /* The layout rests on this count, which is wrong only if the scores changed during the call. */
    for (int64_t frame = 0, speech = 0; a->gaps && frame < a->reader.frames; frame++)
        possible &= (speech += is_speech(a, frame)) <= a->gaps->speech_frames;
    return possible && (!a->reader.frames || ctck_trace_best_path(a, labels))
               ? CTCK_ITEM_OK
               : CTCK_ITEM_INFEASIBLE;
}

static void item_task(void *argument, int64_t task, int64_t worker) {
    alignment *call = argument;
    ctck_queued queued = call->queue[task];
    char *slot = call->memory + call->layout.slots + (size_t)worker * call->layout.slot_bytes;
    ctck_summary *summaries = (ctck_summary *)(slot + call->layout.summaries);
    ctck_align_item a = {
        .team = call->team,
        .kernels = ctck_kernels_for(call->isa, sizeof(double))->viterbi,
        .layout = &call->layout,
        .slot = slot,
        .reader = ctck_reader_of(call->isa, &call->batch, queued.item),
        .summaries = summaries,
        .target = ctck_read_target(&call->batch, queued.item, queued.labels_before,
                                   &call->layout.target, slot),
        .optional_ends = call->taken != NULL,
        .keeps_repeats = call->options.keep_repeats != 0,
        .gaps = call->gaps,
        .spans = call->output.spans,
        .item = queued.item,
    };
    ctck_range labels = {0, 0};
    ctck_item_status status = align_item(call, &a, summaries, &labels);
    if (call->gaps) {
        call->possible = status == CTCK_ITEM_OK;
        return;
    }
    if (call->taken)
        *call->taken = labels;
    ELEMENT(double, call->output.scores, a.item, 0, 0, 0) =
        status == CTCK_ITEM_OK           ? ctck_complete_alignment(&a, labels, &call->output)
        : status == CTCK_ITEM_INFEASIBLE ? -INFINITY
                                         : NAN;
    if (call->output.status)
        ELEMENT(int32_t, call->output.status, a.item, 0, 0, 0) = (int32_t)status;
}

static void lead(ctck_team *team, void *argument) {
    alignment *call = argument;
    call->team = team;
    call->queue = (ctck_queued *)(call->memory + call->layout.queue);
    ctck_fill_queue(&call->batch, call->layout.workers, call->queue);
    ctck_team_for(team, call->batch.items, call->layout.workers, item_task, call);
}

static ctck_status check_output(alignment *call, const ctck_alignments *given) {
    const ctck_batch *batch = &call->batch;
    ctck_alignments *output = &call->output;
    TRY(ctck_read_struct(output, sizeof *output, given, "alignments"));
    int64_t shape[] = {batch->items, -1, 2};
    TRY(ctck_check_output(batch, output->scores, "alignments.scores", 1, ONLY(CTCK_FLOAT64),
                          shape));
    TRY(ctck_check_output(batch, output->spans, "spans", 3, ONLY(CTCK_INT64), shape));
    shape[1] = output->spans->shape[1];
    if (batch->items && shape[1] < batch->max_labels)
        return FAIL(CTCK_ERROR_VALUE,
                    "spans has room for %" PRId64 " labels, and a target has %" PRId64, shape[1],
                    batch->max_labels);
    if (output->paths)
        TRY(ctck_check_output(batch, output->paths, "paths", 2, ONLY(CTCK_INT32),
                              batch->scores->shape));
    if (output->confidences)
        TRY(ctck_check_output(batch, output->confidences, "confidences", 2, ONLY(CTCK_FLOAT64),
                              shape));
    if (output->status)
        TRY(ctck_check_output(batch, output->status, "status", 1, ONLY(CTCK_INT32), shape));
    return CHECK_ALL_APART({output->scores, "alignments.scores"}, {output->spans, "spans"},
                           {output->paths, "paths"}, {output->confidences, "confidences"},
                           {output->status, "status"});
}

static size_t memory_limit(const ctck_align_options *options) {
    return options->memory_limit ? options->memory_limit
                                 : ctck_share_of_memory(DEFAULT_MEMORY_PROPORTION);
}

static int64_t longest_gap(const ctck_gaps *gaps) {
    return (int64_t)((gaps->opening + gaps->speech * (double)gaps->speech_frames) / gaps->label) +
           1;
}

static ctck_status align(alignment *call, const ctck_context *context,
                         const ctck_align_options *options, const ctck_array *scores,
                         const ctck_array *targets, const ctck_array *input_lengths,
                         const ctck_array *target_lengths, const ctck_alignments *alignments) {
    ctck_batch *batch = &call->batch;
    TRY(ctck_choose_isa(&call->isa));
    TRY(ctck_read_context(&call->context, context));
    TRY(ctck_read_struct(&call->options, sizeof call->options, options, "options"));
    TRY(ctck_check_kind(call->options.kind));
    TRY(ctck_check_scores(batch, scores, input_lengths, call->options.blank,
                          (int)call->options.kind));
    batch->wildcards = true;
    TRY(ctck_check_targets(batch, targets, target_lengths));
    if (!call->gaps)
        TRY(check_output(call, alignments));
    if (!batch->items)
        return CTCK_OK;
    size_t limit = memory_limit(&call->options);
    if (call->context.workspace &&
        (!call->options.memory_limit || call->context.workspace_bytes < limit))
        limit = call->context.workspace_bytes;
    ctck_align_size size = {batch->items, batch->max_frames, batch->max_labels, batch->classes, 0};
    size.longest_gap = call->gaps ? longest_gap(call->gaps) : 0;
    int64_t workers =
        ctck_workers_for(batch, &call->context, 0.5e-9, 50e-9 + 0.3e-9 * (double)size.labels);
    TRY(ctck_lay_out_alignment(size, workers, limit, &call->layout));
    ctck_workspace workspace;
    TRY(ctck_acquire_workspace(&call->context, call->layout.bytes, &workspace));
    call->memory = workspace.base;
    ctck_status status = ctck_team_run(&call->context, call->layout.workers, lead, call);
    ctck_release_workspace(&call->context, workspace);
    TRY(status);
    return ctck_report_bad_number(&call->bad, batch, "scores");
}

ctck_status ctck_align(const ctck_context *context, const ctck_align_options *options,
                       const ctck_array *scores, const ctck_array *targets,
                       const ctck_array *input_lengths, const ctck_array *target_lengths,
                       const ctck_alignments *alignments) {
    return align(&(alignment){0}, context, options, scores, targets, input_lengths, target_lengths,
                 alignments);
}

ctck_status ctck_align_optional_ends(const ctck_context *context, const ctck_align_options *options,
                                     const ctck_array *scores, const ctck_array *targets,
                                     const ctck_alignments *alignments, ctck_range *taken) {
    return align(&(alignment){.taken = taken}, context, options, scores, targets, NULL, NULL,
                 alignments);
}

ctck_status ctck_find_passages(const ctck_context *context, const ctck_align_options *options,
                               const ctck_array *scores, const ctck_array *targets, ctck_gaps *gaps,
                               bool *possible) {
    alignment call = {.gaps = gaps};
    gaps->passage_count = 0;
    TRY(align(&call, context, options, scores, targets, NULL, NULL, NULL));
    *possible = call.possible;
    return CTCK_OK;
}

ctck_status ctck_align_workspace(const ctck_context *context, const ctck_align_options *options,
                                 int64_t batch, int64_t max_time, int64_t max_label,
                                 int64_t classes, size_t *bytes) {
    ctck_context our_context;
    ctck_align_options ours;
    if (!bytes)
        return FAIL(CTCK_ERROR_VALUE, "bytes is null");
    TRY(ctck_read_context(&our_context, context));
    TRY(ctck_read_struct(&ours, sizeof ours, options, "options"));
    TRY(ctck_check_sizes(batch, max_time, max_label, classes));
    ctck_align_layout layout;
    TRY(ctck_lay_out_alignment((ctck_align_size){batch, max_time, max_label, classes, 0},
                               min64(ctck_context_threads(&our_context), max64(batch, 1)),
                               memory_limit(&ours), &layout));
    *bytes = layout.bytes;
    return CTCK_OK;
}
