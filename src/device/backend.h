/* What the library and its CUDA back end share. Both are built from one release, and the loader
 * checks that. The library checks arguments and lays out memory; the back end launches kernels. */
#pragma once

#include <stdbool.h>

#include "ctckit.h"

/* Where one call's work goes. After the first failure, nothing more is put on it. */
typedef struct {
    void *stream;
    int device;
    void *previous_context;
    const char *error; /* Static text. */
    bool out_of_memory;
    int shared_bytes; /* The most that a block can have on the device, static and dynamic. */
} ctck_queue_on_gpu;

/* The most integers in one upload. They travel as a kernel's argument. */
#define UPLOAD_COUNT 8000

struct ctck_gpu_loss;
struct ctck_gpu_class_loss;
struct ctck_gpu_selection;
struct ctck_gpu_search;

typedef struct {
    const char *version;
    /* Null if the driver can be used and has a GPU, and otherwise the cause and the cure. */
    const char *(*probe)(void);
    /* Whether any GPU can run the kernels. */
    bool (*has_usable_device)(void);
    /* Make the queue's device current, and then the context that the thread had, if any. The first
     * fails for a chip that cannot run the kernels. */
    void (*enter)(ctck_queue_on_gpu *queue);
    void (*leave)(ctck_queue_on_gpu *queue);
    /* All that follows is ordered on the stream, and waits for nothing. */
    void *(*allocate)(ctck_queue_on_gpu *queue, size_t bytes);
    void (*release)(ctck_queue_on_gpu *queue, void *memory);
    /* `from` is read before this returns. */
    void (*upload)(ctck_queue_on_gpu *queue, int32_t *to, const int32_t *from, int count);
    void (*loss)(ctck_queue_on_gpu *queue, const struct ctck_gpu_loss *call);
    void (*class_loss)(ctck_queue_on_gpu *queue, const struct ctck_gpu_class_loss *call);
    void (*select)(ctck_queue_on_gpu *queue, const struct ctck_gpu_selection *call);
    void (*search)(ctck_queue_on_gpu *queue, const struct ctck_gpu_search *call);
} ctck_backend;

/* The back end's one exported symbol, a ctck_backend. */
#define BACKEND_SYMBOL "ctck_cuda_backend"
