/* A checked and planned call of the loss, spread over its workers. */
#pragma once

#include "ctc/plan/layout.h"
#include "ctc/sequence/batch.h"

typedef struct {
    ctck_context context;
    ctck_loss_options options;
    ctck_batch batch;
    const ctck_array *loss, *grad, *status;
    ctck_isa isa;
    ctck_loss_plan plan;
} ctck_loss_call;

ctck_status ctck_run_loss(const ctck_loss_call *call);
ctck_status ctck_run_loss_on_gpu(const ctck_loss_call *call);
