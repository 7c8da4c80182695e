#include "device/gpu.h"

#include "base/status.h"
#include "base/workspace.h"

static ctck_status status_of(const ctck_queue_on_gpu *queue) {
    if (!queue->error)
        return CTCK_OK;
    return FAIL(queue->out_of_memory ? CTCK_ERROR_MEMORY : CTCK_ERROR_DEVICE, "GPU %d: %s",
                queue->device, queue->error);
}

ctck_status ctck_check_gpu_options(const void *options, size_t handled_bytes) {
    for (size_t i = handled_bytes; options && i < *(const size_t *)options; i++)
        if (((const char *)options)[i])
            return FAIL(CTCK_ERROR_VALUE, "an option is set that needs scores on the CPU");
    return CTCK_OK;
}

static ctck_status find_workspace(ctck_gpu *gpu, size_t bytes) {
    const ctck_context *context = gpu->context;
    if (context->workspace || context->allocate) {
        ctck_workspace theirs;
        TRY(ctck_acquire_workspace(context, bytes, &theirs));
        gpu->workspace = theirs.base;
        gpu->block = theirs.block;
        return CTCK_OK;
    }
    gpu->workspace = gpu->block = gpu->backend->allocate(&gpu->queue, bytes);
    return status_of(&gpu->queue);
}

ctck_status ctck_begin_on_gpu(ctck_gpu *gpu, const ctck_context *context, const ctck_array *input,
                              size_t workspace_bytes) {
    *gpu = (ctck_gpu){.context = context,
                      .queue = {.stream = context->stream, .device = input->device_index}};
    TRY(ctck_load_backend(&gpu->backend));
    gpu->backend->enter(&gpu->queue);
    TRY(status_of(&gpu->queue));
    ctck_status status = workspace_bytes ? find_workspace(gpu, workspace_bytes) : CTCK_OK;
    if (status != CTCK_OK)
        gpu->backend->leave(&gpu->queue);
    return status;
}

ctck_status ctck_end_on_gpu(ctck_gpu *gpu) {
    if (gpu->block && gpu->context->release)
        gpu->context->release(gpu->context->user, gpu->block);
    else if (gpu->block)
        gpu->backend->release(&gpu->queue, gpu->block);
    gpu->backend->leave(&gpu->queue);
    return status_of(&gpu->queue);
}

void ctck_start_upload(ctck_upload *upload, ctck_gpu *gpu, int32_t *to) {
    upload->gpu = gpu;
    upload->to = to;
    upload->count = 0;
}

void ctck_flush_upload(ctck_upload *upload) {
    if (!upload->count)
        return;
    upload->gpu->backend->upload(&upload->gpu->queue, upload->to, upload->values, upload->count);
    ctck_start_upload(upload, upload->gpu, upload->to + upload->count);
}

void ctck_upload_integer(ctck_upload *upload, int64_t value) {
    upload->values[upload->count++] = (int32_t)max64(min64(value, INT32_MAX), INT32_MIN);
    if (upload->count == UPLOAD_COUNT)
        ctck_flush_upload(upload);
}

ctck_array ctck_integers_on_gpu(ctck_upload *upload, const ctck_array *array) {
    if (!array || is_on_gpu(array))
        return array_or_none(array);
    int last = array->rank - 1;
    int64_t rows = last ? array->shape[0] : 1, length = array->shape[last];
    const int32_t *copy = upload->to + upload->count;
    for (int64_t row = 0; row < rows; row++)
        for (int64_t i = 0; i < length; i++)
            ctck_upload_integer(
                upload, integer_at(array, row * array->strides[0] + i * array->strides[last]));
    return last ? ctck_array_2d(copy, CTCK_INT32, rows, length)
                : ctck_array_1d(copy, CTCK_INT32, length);
}
