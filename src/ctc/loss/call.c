#include "ctc/loss/call.h"

#include <math.h>

#include "base/status.h"
#include "base/workspace.h"
#include "ctc/loss/solve.h"
#include "ctc/plan/check.h"
#include "ctc/sequence/queue.h"

typedef struct {
    const ctck_loss_call *call;
    ctck_layout layout;
    ctck_team *team;
    char *memory;
    ctck_queued *queue;
} run;

static void report(const ctck_loss_call *call, const ctck_item *item, int64_t index,
                   ctck_item_status status, double loss) {
    if (status != CTCK_ITEM_OK)
        loss = status == CTCK_ITEM_INFEASIBLE ? INFINITY : NAN;
    /* A loss too large for its type is infinite too. */
    bool zeroed = call->options.zero_infinity &&
                  (call->loss->type == CTCK_FLOAT64 ? loss : (float)loss) == INFINITY;
    loss = zeroed ? 0 : loss;
    if (call->loss->type == CTCK_FLOAT64)
        ELEMENT(double, call->loss, index, 0, 0, 0) = loss;
    else
        ELEMENT(float, call->loss, index, 0, 0, 0) = (float)loss;
    if (call->status)
        ELEMENT(int32_t, call->status, index, 0, 0, 0) = (int32_t)status;
    if (!item->grad.data)
        return;
    int64_t classes = call->batch.classes;
    if (status != CTCK_ITEM_OK || zeroed)
        ctck_fill_rows(item->grad, (ctck_range){0, item->frames}, classes,
                       status == CTCK_ITEM_BAD_NUMBER);
    ctck_fill_rows(item->grad, (ctck_range){item->frames, call->batch.scores->shape[1]}, classes,
                   false);
}

/* A worker goes round the slots that are its own, which is usually one. */
static char *slot_for(const run *r, int64_t task, int64_t worker) {
    int64_t workers = r->call->plan.parallel_batch;
    int64_t own = ceil_div(r->layout.slot_count - worker, workers);
    size_t slot = (size_t)(worker + task / workers % own * workers);
    return r->memory + r->layout.slots + slot * r->layout.slot_bytes;
}

static void item_task(void *argument, int64_t task, int64_t worker) {
    const run *r = argument;
    const ctck_loss_call *call = r->call;
    const ctck_batch *batch = &call->batch;
    int64_t index = r->queue[task].item;
    char *slot = slot_for(r, task, worker);
    ctck_item item = {
        .team = r->team,
        .isa = call->isa,
        .whole = {.kind = batch->kind, .classes = batch->classes},
        .frames = frames_of(batch, index),
        .target =
            ctck_read_target(batch, index, r->queue[task].labels_before, &r->layout.target, slot),
        .softmax_grad = call->options.softmax_grad,
        .streams = worth_streaming(batch->scores, call->grad),
        .keeps_repeats = call->options.keep_repeats,
        .delay_penalty = labels_of(batch, index) ? call->options.delay_penalty : 0,
        .shifts = (double *)(slot + r->layout.shifts),
        .shares = (ctck_loss_share *)(slot + r->layout.shares),
        .steps = (ctck_step *)(slot + r->layout.steps),
        .memory = slot + r->layout.lattice_start,
    };
    item.whole.columns = item.target.columns;
    if (batch->scores->shape[1]) {
        item.whole.scores = rows_of_item(batch->scores, index);
        if (call->grad)
            item.grad = rows_of_item(call->grad, index);
    }
    double loss = 0;
    ctck_item_status status = ctck_solve_item(&item, &call->plan, &r->layout, &loss);
    if (!ctck_team_poll(r->team))
        report(call, &item, index, status, loss);
}

static void lead(ctck_team *team, void *argument) {
    run *r = argument;
    const ctck_batch *batch = &r->call->batch;
    r->team = team;
    r->queue = (ctck_queued *)(r->memory + r->layout.queue);
    ctck_fill_queue(batch, r->call->plan.parallel_batch, r->queue);
    ctck_team_for(team, batch->items, r->call->plan.parallel_batch, item_task, r);
}

ctck_status ctck_run_loss(const ctck_loss_call *call) {
    run r = {.call = call};
    ctck_lay_out(&call->plan, ctck_redo_bytes(&call->plan), &r.layout);
    ctck_workspace workspace;
    TRY(ctck_acquire_workspace(&call->context, r.layout.bytes, &workspace));
    r.memory = workspace.base;
    int64_t workers = workers_of(&call->plan);
    if (call->context.threads)
        workers = min64(workers, call->context.threads);
    ctck_status status = ctck_team_run(&call->context, workers, lead, &r);
    ctck_release_workspace(&call->context, workspace);
    return status;
}
