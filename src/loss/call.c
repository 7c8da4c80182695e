#include "loss/call.h"

#include <math.h>
#include <string.h>

#include "base/status.h"
#include "base/workspace.h"
#include "loss/solve.h"
#include "plan/check.h"
#include "plan/cost.h"

typedef struct {
    const ctck_loss_call *call;
    ctck_layout layout;
    ctck_team *team;
    char *memory;
    int32_t *order;
    int64_t *labels_before;
} run;

/* Weights are sorted into eight classes an octave, from 2^6 to 2^38. */
#define WEIGHT_CLASSES 256

static int weight_class(const ctck_batch *batch, int64_t item) {
    int octave;
    double fraction =
        frexp(item_weight(frames_of(batch, item), labels_of(batch, item), batch->classes), &octave);
    return (int)max64(WEIGHT_CLASSES - 1 - ((octave - 7) * 8 + (int)(fraction * 16) - 8), 0);
}

/* Heavy items go first, so that light ones even out the workers at the end. */
static void order_items(const ctck_batch *batch, int32_t *order) {
    int32_t starts[WEIGHT_CLASSES + 1] = {0};
    for (int64_t item = 0; item < batch->items; item++)
        starts[weight_class(batch, item) + 1]++;
    for (int i = 0; i < WEIGHT_CLASSES; i++)
        starts[i + 1] += starts[i];
    for (int64_t item = 0; item < batch->items; item++)
        order[starts[weight_class(batch, item)]++] = (int32_t)item;
}

static void report(const ctck_loss_call *call, const ctck_item *item, int64_t index,
                   ctck_item_status status, double loss) {
    if (status == CTCK_ITEM_INFEASIBLE)
        loss = call->options.zero_infinity ? 0 : INFINITY;
    else if (status == CTCK_ITEM_BAD_NUMBER)
        loss = NAN;
    if (call->loss->type == CTCK_FLOAT64)
        ((double *)call->loss->data)[index * call->loss->strides[0]] = loss;
    else
        ((float *)call->loss->data)[index * call->loss->strides[0]] = (float)loss;
    if (call->status)
        ((int32_t *)call->status->data)[index * call->status->strides[0]] = (int32_t)status;
    if (!item->grad.data)
        return;
    int64_t classes = call->batch.classes;
    if (status != CTCK_ITEM_OK)
        ctck_fill_rows(item->grad, (ctck_range){0, item->frames}, classes,
                       status == CTCK_ITEM_BAD_NUMBER);
    ctck_fill_rows(item->grad, (ctck_range){item->frames, call->batch.scores->shape[1]}, classes,
                   false);
}

/* A worker goes round the slots that are its own, which is usually one. */
static char *slot_for(const run *r, int64_t task, int64_t seat) {
    int64_t workers = r->call->plan.parallel_batch;
    int64_t own = ceil_div(r->layout.slot_count - seat, workers);
    size_t slot = (size_t)(seat + task / workers % own * workers);
    return r->memory + r->layout.slots + slot * r->layout.slot_bytes;
}

static void item_task(void *argument, int64_t task, int64_t seat) {
    const run *r = argument;
    const ctck_loss_call *call = r->call;
    const ctck_batch *batch = &call->batch;
    int64_t index = r->order ? r->order[task] : task;
    char *slot = slot_for(r, task, seat);
    ctck_item item = {
        .team = r->team,
        .isa = call->isa,
        .whole = {.kind = batch->kind, .classes = batch->classes},
        .frames = frames_of(batch, index),
        .target = ctck_read_target(batch, index, r->labels_before[index], &r->layout.target, slot),
        .softmax_grad = call->options.softmax_grad,
        .shifts = (double *)(slot + r->layout.target.shifts),
        .shares = (ctck_loss_share *)(slot + r->layout.target.shares),
        .memory = slot + r->layout.target.bytes,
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
    r->labels_before = (int64_t *)(r->memory + r->layout.labels_before);
    for (int64_t item = 0, before = 0; item < batch->items; before += labels_of(batch, item++))
        r->labels_before[item] = before;
    if (r->call->plan.parallel_batch > 1 && (batch->input_lengths || batch->target_lengths)) {
        r->order = (int32_t *)(r->memory + r->layout.order);
        order_items(batch, r->order);
    }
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
