/* The loss's entry point: it checks the arguments, and finds a plan or checks the one given. */
#include <inttypes.h>
#include <math.h>

#include "base/context.h"
#include "base/status.h"
#include "ctc/loss/loss.h"
#include "ctc/plan/check.h"
#include "ctc/plan/gpu.h"
#include "ctc/plan/search.h"
#include "ctc/sequence/queue.h"
#include "os/machine.h"

/* Past this, the penalty could outweigh a mask; see docs/numerics.md. */
static ctck_status check_delay_penalty(double penalty, const ctck_batch *batch) {
    double most = 0x1p32 / fmax((double)batch->max_frames * (double)batch->max_labels, 1);
    if (!(fabs(penalty) <= most))
        return FAIL(CTCK_ERROR_VALUE,
                    "delay_penalty is %g, and for these lengths must lie between -%g and %g",
                    penalty, most, most);
    return CTCK_OK;
}

ctck_status ctck_check_loss_inputs(ctck_loss_call *call, const ctck_context *context,
                                   const ctck_loss_options *options, const ctck_array *scores,
                                   const ctck_array *targets, const ctck_array *input_lengths,
                                   const ctck_array *target_lengths) {
    TRY(ctck_choose_isa(&call->isa));
    TRY(ctck_read_context(&call->context, context));
    TRY(ctck_read_struct(&call->options, sizeof call->options, options, "options"));
    TRY(ctck_check_scores_anywhere(&call->batch, scores, input_lengths, call->options.blank,
                                   call->options.kind));
    TRY(ctck_check_targets(&call->batch, targets, target_lengths));
    return check_delay_penalty(call->options.delay_penalty, &call->batch);
}

static ctck_status check_outputs(const ctck_loss_call *call) {
    const ctck_batch *batch = &call->batch;
    const int64_t *shape = batch->scores->shape;
    TRY(ctck_check_output(batch, call->loss, "loss", 1, ONLY(real_type_for(batch->scores->type)),
                          shape));
    if (call->status)
        TRY(ctck_check_output(batch, call->status, "status", 1, ONLY(CTCK_INT32), shape));
    if (call->grad) {
        TRY(ctck_check_output(batch, call->grad, "grad", 3, FLOATING_TYPES, shape));
        TRY(ctck_check_rows(call->grad, "grad"));
    }
    return CHECK_ALL_APART({call->loss, "loss"}, {call->grad, "grad"}, {call->status, "status"});
}

static ctck_status check_within(int64_t size, int64_t planned, const char *what) {
    if (size > planned)
        return FAIL(CTCK_ERROR_VALUE,
                    "plan is for at most %" PRId64 " %s, and the call has %" PRId64, planned, what,
                    size);
    return CTCK_OK;
}

static ctck_status check_same(bool same, const char *what, const char *planned, const char *given) {
    return same ? CTCK_OK
                : FAIL(CTCK_ERROR_VALUE, "plan is for %s %s, and the call has %s", what, planned,
                       given);
}

static ctck_status take_plan(ctck_loss_call *call) {
    const ctck_batch *batch = &call->batch;
    const ctck_loss_plan *plan = &call->plan;
    TRY(ctck_read_complete_plan(&call->plan, call->options.plan));
    if (plan->classes != batch->classes)
        return FAIL(CTCK_ERROR_VALUE, "plan is for %" PRId64 " classes, and the call has %" PRId64,
                    plan->classes, batch->classes);
    TRY(check_same(plan->device == batch->scores->device, "scores on",
                   ctck_device_name(plan->device), ctck_device_name(batch->scores->device)));
    TRY(check_within(batch->items, plan->batch, "items"));
    TRY(check_within(batch->max_frames, plan->max_time, "frames"));
    TRY(check_within(batch->max_labels, plan->max_label, "labels"));
    TRY(check_same(plan->kind == batch->kind, "the kind", ctck_kind_name(plan->kind),
                   ctck_kind_name(batch->kind)));
    TRY(check_same(plan->type == batch->scores->type, "scores of type", ctck_type_name(plan->type),
                   ctck_type_name(batch->scores->type)));
    if (!call->grad)
        return CTCK_OK;
    if (!plan->grad_type)
        return FAIL(CTCK_ERROR_VALUE, "plan is for the loss alone, and the call wants a gradient");
    return check_same(plan->grad_type == call->grad->type, "a gradient of type",
                      ctck_type_name(plan->grad_type), ctck_type_name(call->grad->type));
}

static ctck_workload workload_of_batch(const ctck_loss_call *call, const ctck_loss_plan *problem) {
    const ctck_batch *batch = &call->batch;
    double sum = 0, most = 0;
    int64_t heaviest = 0;
    for (int64_t item = 0; item < batch->items; item++) {
        double weight = item_weight(frames_of(batch, item), labels_of(batch, item), batch->classes);
        sum += weight;
        if (weight > most) {
            most = weight;
            heaviest = item;
        }
    }
    return ctck_workload_of(problem, call->isa, frames_of(batch, heaviest),
                            labels_of(batch, heaviest), sum / most);
}

static ctck_status make_plan(ctck_loss_call *call) {
    const ctck_batch *batch = &call->batch;
    ctck_loss_plan problem = {.size = sizeof problem,
                              .batch = batch->items,
                              .max_time = batch->max_frames,
                              .max_label = batch->max_labels,
                              .classes = batch->classes,
                              .type = batch->scores->type,
                              .grad_type = call->grad ? call->grad->type : CTCK_NO_TYPE,
                              .kind = batch->kind,
                              .partials = real_type_for(batch->scores->type),
                              .device = batch->scores->device};
    if (is_on_gpu(batch->scores)) {
        call->plan = problem;
        /* The default would stand in for a workspace of no bytes. */
        size_t bytes = call->context.workspace_bytes;
        return ctck_plan_for_gpu(&call->plan, call->context.workspace && !bytes ? 1 : bytes);
    }
    ctck_workload work = workload_of_batch(call, &problem);
    ctck_shortlist list = {&call->plan, 1, 0};
    size_t limit = call->context.workspace ? call->context.workspace_bytes
                                           : ctck_share_of_memory(DEFAULT_MEMORY_PROPORTION);
    return ctck_search_plans(&problem, &work, ctck_context_threads(&call->context), limit, &list);
}

ctck_status ctck_ctc_loss(const ctck_context *context, const ctck_loss_options *options,
                          const ctck_array *scores, const ctck_array *targets,
                          const ctck_array *input_lengths, const ctck_array *target_lengths,
                          const ctck_array *loss, const ctck_array *grad,
                          const ctck_array *status) {
    ctck_loss_call call = {.loss = loss, .grad = grad, .status = status};
    TRY(ctck_check_loss_inputs(&call, context, options, scores, targets, input_lengths,
                               target_lengths));
    TRY(check_outputs(&call));
    if (call.options.plan)
        TRY(take_plan(&call));
    if (call.batch.items == 0)
        return CTCK_OK;
    if (!call.options.plan)
        TRY(make_plan(&call));
    return is_on_gpu(scores) ? ctck_run_loss_on_gpu(&call) : ctck_run_loss(&call);
}
