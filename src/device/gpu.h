/* One call on a GPU: the back end, the stream and the workspace. */
#pragma once

#include "base/array.h"
#include "device/backend.h"

typedef struct {
    const ctck_backend *backend;
    const ctck_context *context;
    ctck_queue_on_gpu queue;
    char *workspace; /* Aligned, at the cost of up to ALIGNMENT of the bytes asked for. */
    void *block;     /* What to give back, if anything. */
} ctck_gpu;

/* A kernel takes arrays by value, and knows an absent one by its null `data`. */
static inline ctck_array array_or_none(const ctck_array *array) {
    return array ? *array : (ctck_array){0};
}

/* Loads the back end on first use. It fails, and says what to install, without it or a driver. */
ctck_status ctck_load_backend(const ctck_backend **backend);

/* Refuses options that set a field after `last`, the last one that the back end handles. So a new
 * option is never ignored on a GPU. The options are null, or ctck_read_struct has accepted them. */
#define CHECK_GPU_OPTIONS(type, options, last)                                                     \
    ctck_check_gpu_options(options, offsetof(type, last) + sizeof((type *)0)->last)
ctck_status ctck_check_gpu_options(const void *options, size_t handled_bytes);

/* Starts a call on the device of `input`. On success, ctck_end_on_gpu must follow. */
ctck_status ctck_begin_on_gpu(ctck_gpu *gpu, const ctck_context *context, const ctck_array *input,
                              size_t workspace_bytes);

/* Fails if anything could not be put on the stream. */
ctck_status ctck_end_on_gpu(ctck_gpu *gpu);

/* Sends integers from the host, as int32. Values past that range become its ends.
 * They lie one after another, and are all on their way after ctck_flush_upload. */
typedef struct {
    ctck_gpu *gpu;
    int32_t *to;
    int count;
    int32_t values[UPLOAD_COUNT];
} ctck_upload;

void ctck_start_upload(ctck_upload *upload, ctck_gpu *gpu, int32_t *to);
void ctck_upload_integer(ctck_upload *upload, int64_t value);
void ctck_flush_upload(ctck_upload *upload);

/* An array of one or two axes as kernels take it: itself if it is on the GPU, else a packed int32
 * copy that joins the upload. It may be null. */
ctck_array ctck_integers_on_gpu(ctck_upload *upload, const ctck_array *array);
