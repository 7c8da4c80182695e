/* Hands a checked and planned call to the CUDA back end. */
#include "device/gpu.h"
#include "base/status.h"
#include "ctc/loss/call.h"
#include "ctc/plan/gpu.h"

ctck_status ctck_run_loss_on_gpu(const ctck_loss_call *call) {
    TRY(CHECK_GPU_OPTIONS(ctck_loss_options, &call->options, zero_infinity));
    const ctck_batch *batch = &call->batch;
    ctck_gpu_loss loss = {.scores = *batch->scores,
                          .loss = *call->loss,
                          .grad = array_or_none(call->grad),
                          .status = array_or_none(call->status),
                          .blank = (int32_t)batch->blank,
                          .kind = batch->kind,
                          .max_frames = (int32_t)batch->max_frames,
                          .softmax_grad = call->options.softmax_grad,
                          .zero_infinity = call->options.zero_infinity};
    ctck_lay_out_on_gpu(&call->plan, &loss.layout);
    ctck_gpu gpu;
    TRY(ctck_begin_on_gpu(&gpu, &call->context, batch->scores, loss.layout.bytes));
    loss.workspace = gpu.workspace;

    ctck_array targets = *batch->targets;
    if (targets.rank == 2)
        targets.shape[1] = batch->max_labels;
    ctck_upload upload;
    ctck_start_upload(&upload, &gpu, (int32_t *)(gpu.workspace + loss.layout.uploads));
    loss.targets = ctck_integers_on_gpu(&upload, &targets);
    loss.input_lengths = ctck_integers_on_gpu(&upload, batch->input_lengths);
    loss.target_lengths = ctck_integers_on_gpu(&upload, batch->target_lengths);
    ctck_flush_upload(&upload);

    gpu.backend->loss(&gpu.queue, &loss);
    return ctck_end_on_gpu(&gpu);
}
