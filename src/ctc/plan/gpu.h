/* Plans for a GPU. They need none to be made.
 *
 * There, parallel.batch is the items of a group, parallel.time the two ends, and parallel.label the
 * blocks of threads on each end.
 */
#pragma once

#include "ctc/plan/cost.h"
#include "device/loss.h"

/* Makes the open choices. A limit of 0 stands for the default. */
ctck_status ctck_plan_for_gpu(ctck_loss_plan *plan, size_t memory_limit);

/* `plan` has all its choices. */
void ctck_lay_out_on_gpu(const ctck_loss_plan *plan, ctck_gpu_loss_layout *layout);

/* Fills the seconds of each stage, and returns their sum. */
double ctck_estimate_on_gpu(const ctck_loss_plan *plan, const ctck_gpu_loss_layout *layout,
                            double stages[STAGE_COUNT]);
