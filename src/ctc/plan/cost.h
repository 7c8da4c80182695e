/* How long a plan takes. */
#pragma once

#include "ctc/plan/layout.h"

enum {
    STAGE_EMISSIONS,
    STAGE_RECURSION,
    STAGE_RECOMPUTATION,
    STAGE_POSTERIORS,
    STAGE_ROWS,
    STAGE_SETUP, /* Targets, fresh pages, and waking and joining workers. */
    STAGE_COUNT
};

/* What is the same for all plans of a problem, about its heaviest item. */
typedef struct {
    double items;                /* The batch's work, in heaviest items. */
    double frames, band, window; /* `band` and `window` are mean positions in a frame. */
    double lanes, group;
    double cell, crossing; /* Seconds for a cell and a frame: alone, and with its posteriors. */
    double emissions, rows, columns; /* Seconds for a visit to every frame. */
    double target;
} ctck_workload;

ctck_workload ctck_workload_of(const ctck_loss_plan *problem, ctck_isa isa, int64_t frames,
                               int64_t labels, double items);

/* Fills `stages` with seconds of the wall clock, and returns their sum. */
double ctck_estimate(const ctck_workload *work, const ctck_loss_plan *plan,
                     const ctck_layout *layout, double stages[STAGE_COUNT]);

/* No plan with these parallel splits is estimated lower. */
double ctck_least_estimate(const ctck_workload *work, const ctck_loss_plan *plan);
