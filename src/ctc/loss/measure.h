/* Choosing between plans by running them. */
#pragma once

#include "ctc/plan/search.h"

/* Times each plan on made-up input, and moves the fastest to the front with its measured time. */
ctck_status ctck_measure_plans(const ctck_context *context, ctck_shortlist *list);
