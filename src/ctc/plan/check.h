/* What makes a plan's problem and choices valid. */
#pragma once

#include "ctckit.h"

/* Copies and checks the caller's plan, and fills in the default `partials`. Choices may be open. */
ctck_status ctck_read_plan(ctck_loss_plan *ours, const ctck_loss_plan *theirs);

/* The same, for a plan that must have all its choices. */
ctck_status ctck_read_complete_plan(ctck_loss_plan *ours, const ctck_loss_plan *theirs);

/* Fails with the message for that. */
ctck_status ctck_no_plan_fits(const ctck_loss_plan *wanted, size_t least_bytes);

/* The product of the parallel splits that are set. */
static inline int64_t workers_of(const ctck_loss_plan *plan) {
    return (plan->parallel_batch ? plan->parallel_batch : 1) *
           (plan->parallel_time ? plan->parallel_time : 1) *
           (plan->parallel_label ? plan->parallel_label : 1);
}
