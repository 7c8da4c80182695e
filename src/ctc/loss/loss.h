/* What the loss and its second derivative check alike. */
#pragma once

#include "ctc/loss/call.h"

/* Fills a call's instruction set, context, options and batch. */
ctck_status ctck_check_loss_inputs(ctck_loss_call *call, const ctck_context *context,
                                   const ctck_loss_options *options, const ctck_array *scores,
                                   const ctck_array *targets, const ctck_array *input_lengths,
                                   const ctck_array *target_lengths);
