/* The planner's entry point. */
#include "base/context.h"
#include "base/status.h"
#include "ctc/loss/measure.h"
#include "ctc/plan/check.h"
#include "ctc/plan/gpu.h"
#include "os/machine.h"

#define PLANS_TO_MEASURE 6

ctck_status ctck_plan_ctc_loss(const ctck_context *context, const ctck_plan_options *options,
                               ctck_loss_plan *plan) {
    ctck_context our_context;
    ctck_plan_options limits;
    ctck_loss_plan wanted, best[PLANS_TO_MEASURE];
    ctck_isa isa;
    TRY(ctck_read_context(&our_context, context));
    TRY(ctck_read_struct(&limits, sizeof limits, options, "options"));
    TRY(ctck_read_plan(&wanted, plan));
    TRY(ctck_choose_isa(&isa));
    double share =
        limits.memory_proportion == 0 ? DEFAULT_MEMORY_PROPORTION : limits.memory_proportion;
    if (!(share > 0 && share <= 1))
        return FAIL(CTCK_ERROR_VALUE, "memory_proportion is %g, and must be above 0 and at most 1",
                    share);

    if (wanted.device == CTCK_DEVICE_CUDA) {
        if (limits.measure)
            return FAIL(CTCK_ERROR_VALUE, "measure is for plans on the CPU, and this is for a GPU");
        TRY(ctck_plan_for_gpu(&wanted, limits.memory_limit));
        ctck_write_struct(plan, &wanted, sizeof wanted);
        return CTCK_OK;
    }
    ctck_workload work =
        ctck_workload_of(&wanted, isa, wanted.max_time, wanted.max_label, (double)wanted.batch);
    ctck_shortlist list = {best, limits.measure ? PLANS_TO_MEASURE : 1, 0};
    TRY(ctck_search_plans(&wanted, &work, ctck_context_threads(&our_context),
                          limits.memory_limit ? limits.memory_limit : ctck_share_of_memory(share),
                          &list));
    if (limits.measure)
        TRY(ctck_measure_plans(&our_context, &list));
    ctck_write_struct(plan, best, sizeof *best);
    return CTCK_OK;
}
