/* The entry points of the greedy and the beam search of a batch. */
#include "ctc/search/search.h"

#include "base/context.h"
#include "base/status.h"
#include "base/workspace.h"
#include "ctc/search/gpu.h"
#include "ctc/search/greedy.h"
#include "ctc/search/step.h"
#include "ctc/sequence/queue.h"
#include "device/gpu.h"

typedef struct {
    ctck_context context;
    ctck_search_settings settings;
    ctck_batch batch;
    ctck_hypotheses output;
    ctck_isa isa;
    int64_t workers;
    ctck_item_search *search_item; /* Null for a greedy search. */
    void *user;
    ctck_team *team;
    ctck_queued *queue;
    ctck_search_faults faults;
} search;

static void greedy_task(void *argument, int64_t task, int64_t worker) {
    (void)worker;
    search *s = argument;
    int64_t item = s->queue[task].item;
    ctck_reader reader = ctck_reader_of(s->isa, &s->batch, item);
    ctck_greedy_item(&reader, &s->settings, s->team, (ctck_place){&s->output, item, 0},
                     &s->faults.bad);
}

static void write_item(void *output, ctck_beam *beam, const ctck_reader *reader, ctck_team *team,
                       int64_t item, ctck_search_faults *faults) {
    ctck_start_beam(beam);
    if (ctck_feed_beam(beam, reader, team, item, faults))
        ctck_write_hypotheses(beam, output, item, true, 0);
    else
        ctck_close_item((ctck_place){output, item, 0}, true);
}

static void beam_task(void *argument, int64_t task, int64_t worker) {
    (void)worker;
    search *s = argument;
    int64_t item = s->queue[task].item;
    ctck_reader reader = ctck_reader_of(s->isa, &s->batch, item);
    ctck_beam beam;
    if (ctck_init_beam(&beam, &s->context, &s->settings, s->isa))
        s->search_item(s->user, &beam, &reader, s->team, item, &s->faults);
    else
        s->faults.out_of_memory = true;
    ctck_free_beam(&beam);
}

static void lead(ctck_team *team, void *argument) {
    search *s = argument;
    s->team = team;
    ctck_fill_queue(&s->batch, s->workers, s->queue);
    ctck_team_for(team, s->batch.items, s->workers, s->search_item ? beam_task : greedy_task, s);
}

static ctck_status run_on_cpu(search *s) {
    if (!s->batch.items)
        return CTCK_OK;
    double width = s->search_item ? (double)s->settings.width : 1;
    s->workers = ctck_workers_for(&s->batch, &s->context, 0.4e-9, 20e-9 * width);
    s->queue = ctck_allocate(&s->context, queue_bytes(s->batch.items));
    s->faults.out_of_memory = !s->queue;
    ctck_status status = s->queue ? ctck_team_run(&s->context, s->workers, lead, s) : CTCK_OK;
    ctck_release(&s->context, s->queue);
    TRY(status);
    return ctck_report_faults(&s->faults, &s->batch, "scores");
}

ctck_status ctck_search_items(const ctck_context *context, const ctck_search_settings *settings,
                              const ctck_batch *batch, ctck_item_search *search_item, void *user) {
    search s = {*context, *settings, *batch, .search_item = search_item, .user = user};
    TRY(ctck_choose_isa(&s.isa));
    return run_on_cpu(&s);
}

static ctck_status run_search(bool greedy, const ctck_context *context,
                              const ctck_search_options *options, const ctck_array *scores,
                              const ctck_array *input_lengths, const ctck_hypotheses *hypotheses) {
    search s = {.search_item = greedy ? NULL : write_item, .user = &s.output};
    TRY(ctck_choose_isa(&s.isa));
    TRY(ctck_read_context(&s.context, context));
    TRY(ctck_check_scores_anywhere(&s.batch, scores, input_lengths, 0, CTCK_LOGITS));
    TRY(ctck_read_search_options(&s.settings, options, s.batch.classes));
    s.batch.kind = s.settings.kind;
    int64_t width = greedy ? 1 : s.settings.width;
    TRY(ctck_read_hypotheses(&s.output, hypotheses, &s.batch, width,
                             greedy || s.settings.timestamps));
    if (is_on_gpu(scores)) {
        TRY(CHECK_GPU_OPTIONS(ctck_search_options, options, timestamps));
        return ctck_search_on_gpu(greedy, &s.context, &s.settings, &s.batch, &s.output);
    }
    if (greedy && (s.settings.blank_penalty != 0 || s.settings.silence >= 0))
        return FAIL(CTCK_ERROR_VALUE, "blank_penalty and silence are for beam search");
    return run_on_cpu(&s);
}

ctck_status ctck_greedy(const ctck_context *context, const ctck_search_options *options,
                        const ctck_array *scores, const ctck_array *input_lengths,
                        const ctck_hypotheses *hypotheses) {
    return run_search(true, context, options, scores, input_lengths, hypotheses);
}

ctck_status ctck_beam_search(const ctck_context *context, const ctck_search_options *options,
                             const ctck_array *scores, const ctck_array *input_lengths,
                             const ctck_hypotheses *hypotheses) {
    return run_search(false, context, options, scores, input_lengths, hypotheses);
}
