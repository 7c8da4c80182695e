#include "ctc/plan/check.h"

#include <inttypes.h>

#include "base/arguments.h"
#include "base/status.h"
#include "ctc/plan/gpu_limits.h"
#include "ctc/plan/layout.h"

static ctck_status check_problem(const ctck_loss_plan *plan) {
    TRY(ctck_check_sizes(plan->batch, plan->max_time, plan->max_label, plan->classes));
    TRY(ctck_check_kind(plan->kind));
    TRY(ctck_check_count(plan->device, "the plan's device", CTCK_DEVICE_CPU, CTCK_DEVICE_CUDA));
    if (!is_floating(plan->type))
        return FAIL(CTCK_ERROR_TYPE, "the plan's scores have type %s, which is not floating",
                    ctck_type_name(plan->type));
    if (plan->grad_type && !is_floating(plan->grad_type))
        return FAIL(CTCK_ERROR_TYPE, "the plan's gradient has type %s, which is not floating",
                    ctck_type_name(plan->grad_type));
    if (!is_floating(plan->partials) || plan->partials == CTCK_BFLOAT16)
        return FAIL(CTCK_ERROR_VALUE, "partials is %s, and must be float16, float32 or float64",
                    ctck_type_name(plan->partials));
    return CTCK_OK;
}

static ctck_status check_split(int64_t parts, const char *name, int64_t most, int64_t size,
                               const char *unit) {
    TRY(ctck_check_count(parts, name, 0, most));
    if (parts > max64(size, 1))
        return FAIL(CTCK_ERROR_VALUE,
                    "%s is %" PRId64 ", which leaves a part of the %" PRId64 " %s empty", name,
                    parts, size, unit);
    return CTCK_OK;
}

static ctck_status check_for_gpu(const ctck_loss_plan *plan) {
    if (plan->partials == CTCK_FLOAT16)
        return FAIL(CTCK_ERROR_VALUE,
                    "partials is float16, and on a GPU must be float32 or float64");
    if (plan->parallel_time && plan->parallel_time != ends_of(plan))
        return FAIL(CTCK_ERROR_VALUE, "parallel.time is %" PRId64 ", and on a GPU must be %" PRId64,
                    plan->parallel_time, ends_of(plan));
    if (plan->parallel_label && plan->parallel_label < least_blocks(plan))
        return FAIL(CTCK_ERROR_VALUE,
                    "parallel.label is %" PRId64 ", and these labels need %" PRId64 " blocks",
                    plan->parallel_label, least_blocks(plan));
    if (plan->parallel_batch && plan->serial_batch &&
        plan->parallel_batch * plan->serial_batch < plan->batch)
        return FAIL(CTCK_ERROR_VALUE,
                    "on a GPU, parallel.batch times serial.batch must cover the %" PRId64 " items",
                    plan->batch);
    return CTCK_OK;
}

static ctck_status check_choices(const ctck_loss_plan *plan) {
    bool gpu = plan->device == CTCK_DEVICE_CUDA;
    int64_t most = gpu ? MAX_LENGTH : MAX_THREADS;
    TRY(check_split(plan->parallel_batch, "parallel.batch", most, plan->batch, "items"));
    TRY(check_split(plan->parallel_time, "parallel.time", MAX_THREADS, plan->max_time, "frames"));
    TRY(check_split(plan->parallel_label, "parallel.label", most, plan->max_label, "labels"));
    TRY(check_split(plan->serial_batch, "serial.batch", MAX_LENGTH, plan->batch, "items"));
    TRY(check_split(plan->serial_time, "serial.time", MAX_LENGTH, plan->max_time, "frames"));
    if ((plan->serial_batch - 1) * plan->parallel_batch >= max64(plan->batch, 1))
        return FAIL(CTCK_ERROR_VALUE,
                    "serial.batch is %" PRId64 " and parallel.batch %" PRId64
                    ", which leaves a group of the %" PRId64 " items empty",
                    plan->serial_batch, plan->parallel_batch, plan->batch);
    if (gpu)
        TRY(check_for_gpu(plan));
    else
        TRY(ctck_check_count(workers_of(plan), "the product of the parallel splits", 1, most));
    TRY(ctck_check_count(plan->levels, "levels", 0, MAX_LEVELS));
    return ctck_check_count(plan->reduced_classes, "reduced_classes", CTCK_CHOOSE, CTCK_NO);
}

ctck_status ctck_read_plan(ctck_loss_plan *ours, const ctck_loss_plan *theirs) {
    if (!theirs)
        return FAIL(CTCK_ERROR_VALUE, "plan is null");
    TRY(ctck_read_struct(ours, sizeof *ours, theirs, "plan"));
    if (!ours->partials)
        ours->partials = real_type_for(ours->type);
    TRY(check_problem(ours));
    return check_choices(ours);
}

ctck_status ctck_read_complete_plan(ctck_loss_plan *ours, const ctck_loss_plan *theirs) {
    TRY(ctck_read_plan(ours, theirs));
    if (!ours->parallel_batch || !ours->parallel_time || !ours->parallel_label ||
        !ours->serial_batch || !ours->serial_time || !ours->levels || !ours->reduced_classes)
        return FAIL(CTCK_ERROR_VALUE, "plan has open choices: pass it to ctck_plan_ctc_loss first");
    return CTCK_OK;
}

ctck_status ctck_no_plan_fits(const ctck_loss_plan *wanted, size_t least_bytes) {
    bool constrained = workers_of(wanted) > 1 || wanted->serial_batch || wanted->serial_time ||
                       wanted->levels || wanted->reduced_classes;
    return FAIL(CTCK_ERROR_VALUE,
                "no plan fits the memory limit: the least workspace%s is %zu bytes",
                constrained ? " under these constraints" : "", least_bytes);
}
