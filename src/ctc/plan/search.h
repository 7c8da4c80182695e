/* The search over a plan's open choices. */
#pragma once

#include "ctc/plan/cost.h"

typedef struct {
    ctck_loss_plan *plans; /* Best first. */
    int capacity, count;
} ctck_shortlist;

/* Fills the list with the best plans that complete `wanted`, which has been checked. */
ctck_status ctck_search_plans(const ctck_loss_plan *wanted, const ctck_workload *work,
                              int64_t threads, size_t memory_limit, ctck_shortlist *list);
