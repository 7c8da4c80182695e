/* Hands a checked search to the GPU. */
#pragma once

#include "ctc/search/options.h"
#include "ctc/sequence/batch.h"

ctck_status ctck_search_on_gpu(bool greedy, const ctck_context *context,
                               const ctck_search_settings *settings, const ctck_batch *batch,
                               const ctck_hypotheses *output);
