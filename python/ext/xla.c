/* The CTC loss as a foreign function of XLA, which ctckit.jax calls. It runs without the GIL. */
#include "functions.h"

#include <stdlib.h>
#include <string.h>
#ifdef __linux__
#include <dlfcn.h>
#include <pthread.h>
#include <sys/mman.h>
#endif

#include "xla_frame.h"

#define HUGE_PAGE ((uintptr_t)2 << 20)

/* The buffers of a call. The gradient is there only with the attribute `grad`, and the mask of
 * padded frames only on the CPU. On a GPU, the last result is the workspace. */
enum { SCORES, TARGETS, INPUT_LENGTHS, TARGET_LENGTHS, PADDED };
enum { LOSS, GRAD };

typedef struct {
    const xla_frame *frame;
    ctck_context context;
    ctck_loss_options options;
    ctck_array scores, targets, input_lengths, target_lengths, loss, gradient;
    int64_t grad;
    record attributes[2]; /* The options may point into them. */
} loss_call;

static const struct_field call_fields[] = {FIELD(loss_call, grad), {0}};

static xla_error *read_loss_call(const xla_frame *frame, xla_place place, loss_call *call) {
    *call =
        (loss_call){frame, CTCK_INIT(ctck_context), CTCK_INIT(ctck_loss_options),
                    .attributes = {RECORD(loss_fields, &call->options), RECORD(call_fields, call)}};
    const xla_buffers *in = &frame->arguments, *out = &frame->results;
    TRY(xla_read_attributes(frame, call->attributes, 2));
    TRY(xla_read_array(frame, in, SCORES, 3, place, &call->scores));
    TRY(xla_read_array(frame, in, TARGETS, 2, place, &call->targets));
    TRY(xla_read_array(frame, in, INPUT_LENGTHS, 1, place, &call->input_lengths));
    TRY(xla_read_array(frame, in, TARGET_LENGTHS, 1, place, &call->target_lengths));
    TRY(xla_read_array(frame, out, LOSS, 1, place, &call->loss));
    return call->grad ? xla_read_array(frame, out, GRAD, 3, place, &call->gradient) : NULL;
}

static xla_error *run(const loss_call *call, const ctck_array *scores) {
    return xla_outcome(call->frame,
                       ctck_ctc_loss(&call->context, &call->options, scores, &call->targets,
                                     &call->input_lengths, &call->target_lengths, &call->loss,
                                     call->grad ? &call->gradient : NULL, NULL));
}

/* ---- The CPU --------------------------------------------------------------------------------- */

/* XLA's buffers are packed. This is 0 for a type that is not floating. */
static size_t frame_bytes(const ctck_array *array) {
    static const size_t bytes[] = {
        [CTCK_FLOAT16] = 2, [CTCK_BFLOAT16] = 2, [CTCK_FLOAT32] = 4, [CTCK_FLOAT64] = 8};
    return array->type <= CTCK_FLOAT64 ? (size_t)array->shape[2] * bytes[array->type] : 0;
}

static size_t total_bytes(const ctck_array *array) {
    return frame_bytes(array) * (size_t)(array->shape[0] * array->shape[1]);
}

static char *frames_of_item(const ctck_array *array, int64_t item) {
    return (char *)array->data + frame_bytes(array) * (size_t)(item * array->shape[1]);
}

static const char *mask_of_item(const ctck_array *padded, int64_t item) {
    return (const char *)padded->data + item * padded->shape[1];
}

/* A large buffer is fresh memory on each call, and faulting it in 4 KiB at a time would take longer
 * than the loss. NumPy asks the same for its arrays. */
static void ask_for_huge_pages(const ctck_array *array) {
#ifdef MADV_HUGEPAGE
    uintptr_t begin = ((uintptr_t)array->data + HUGE_PAGE - 1) & -HUGE_PAGE;
    uintptr_t end = ((uintptr_t)array->data + total_bytes(array)) & -HUGE_PAGE;
    if (begin < end)
        madvise((void *)begin, end - begin, MADV_HUGEPAGE);
#else
    (void)array;
#endif
}

/* Whether a padded frame comes before a valid one, in any item. */
static bool has_gaps(const ctck_array *padded) {
    int64_t frames = padded->shape[1];
    for (int64_t item = 0; frames && item < padded->shape[0]; item++) {
        const char *row = mask_of_item(padded, item);
        const char *first = memchr(row, 1, (size_t)frames);
        if (first && memchr(first, 0, (size_t)(row + frames - first)))
            return true;
    }
    return false;
}

/* Copies each item's valid frames to its start. */
static void close_gaps(const ctck_array *padded, const ctck_array *from, const ctck_array *to) {
    size_t bytes = frame_bytes(from);
    for (int64_t item = 0; item < padded->shape[0]; item++) {
        const char *source = frames_of_item(from, item);
        char *target = frames_of_item(to, item);
        for (int64_t frame = 0; frame < padded->shape[1]; frame++)
            if (!mask_of_item(padded, item)[frame])
                target = (char *)memcpy(target, source + frame * bytes, bytes) + bytes;
    }
}

/* The reverse, in place. Padded frames get zeros. */
static void open_gaps(const ctck_array *padded, const ctck_array *array) {
    size_t bytes = frame_bytes(array);
    for (int64_t item = 0; item < padded->shape[0]; item++) {
        char *rows = frames_of_item(array, item);
        int64_t valid = 0;
        for (int64_t frame = 0; frame < padded->shape[1]; frame++)
            valid += !mask_of_item(padded, item)[frame];
        for (int64_t frame = padded->shape[1] - 1; frame >= valid; frame--)
            if (mask_of_item(padded, item)[frame])
                memset(rows + frame * bytes, 0, bytes);
            else
                memcpy(rows + frame * bytes, rows + --valid * bytes, bytes);
    }
}

static xla_error *run_with_gaps(const loss_call *call, const ctck_array *padded) {
    ctck_array compact = call->scores;
    size_t bytes = total_bytes(&compact);
    if (!bytes) /* The library names what is wrong with such scores. */
        return run(call, &compact);
    compact.data = malloc(bytes);
    if (!compact.data)
        return xla_fail(call->frame, CTCK_ERROR_MEMORY,
                        "could not allocate %zu bytes for the valid frames", bytes);
    ask_for_huge_pages(&compact);
    close_gaps(padded, &call->scores, &compact);
    xla_error *error = run(call, &compact);
    free(compact.data);
    if (!error && call->grad)
        open_gaps(padded, &call->gradient);
    return error;
}

static xla_error *cpu_handler(const xla_frame *frame) {
    if (xla_answer_query(frame))
        return NULL;
    loss_call call;
    ctck_array padded;
    TRY(read_loss_call(frame, XLA_CPU, &call));
    TRY(xla_read_array(frame, &frame->arguments, PADDED, 2, XLA_CPU, &padded));
    /* The library checks the other buffers before any is written. */
    if (padded.type != CTCK_UINT8 || padded.shape[0] != call.scores.shape[0] ||
        padded.shape[1] != call.scores.shape[1])
        return xla_fail(frame, CTCK_ERROR_VALUE, "padded must hold a bool for each frame");
    if (call.grad)
        ask_for_huge_pages(&call.gradient);
    return has_gaps(&padded) ? run_with_gaps(&call, &padded) : run(&call, &call.scores);
}

/* ---- A GPU ----------------------------------------------------------------------------------- */

static int (*get_pointer_attribute)(void *value, int attribute, uintptr_t pointer);

#ifdef __linux__
/* XLA has loaded the driver by now. Without one, the back end's loader says what is missing. */
static void find_driver(void) {
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (driver)
        *(void **)&get_pointer_attribute = dlsym(driver, "cuPointerGetAttribute");
}
#endif

/* Asks the driver which GPU holds the memory, as older versions of XLA do not tell. */
static xla_error *find_gpu(const xla_frame *frame, const void *memory, xla_place *place) {
    enum { DEVICE_ORDINAL = 9 };
#ifdef __linux__
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_driver);
#endif
    *place = (xla_place){CTCK_DEVICE_CUDA, 0};
    int error = 0;
    if (get_pointer_attribute)
        error = get_pointer_attribute(&place->index, DEVICE_ORDINAL, (uintptr_t)memory);
    return error ? xla_fail(frame, CTCK_ERROR_DEVICE, "CUDA gave error %d for the GPU of a buffer",
                            error)
                 : NULL;
}

static xla_error *run_on_gpu(const xla_frame *frame, void *stream) {
    loss_call call;
    ctck_array workspace;
    xla_place place;
    TRY(xla_read_array(frame, &frame->results, frame->results.count - 1, 1, XLA_CPU, &workspace));
    if (workspace.shape[0] == 0) /* vmap had nothing to map. */
        return NULL;
    TRY(find_gpu(frame, workspace.data, &place));
    TRY(read_loss_call(frame, place, &call));
    call.context.stream = stream;
    call.context.workspace = workspace.data;
    call.context.workspace_bytes = (size_t)workspace.shape[0];
    return run(&call, &call.scores);
}

static xla_error *cuda_handler(const xla_frame *frame) {
    if (xla_answer_query(frame))
        return NULL;
    xla_stream_request request = {.head.size = sizeof request, .context = frame->context};
    TRY(frame->api->get_stream(&request));
    return run_on_gpu(frame, request.stream);
}

static PyObject *core_xla_targets(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    return Py_BuildValue("{sNsN}", "cpu", PyCapsule_New((void *)cpu_handler, NULL, NULL), "CUDA",
                         PyCapsule_New((void *)cuda_handler, NULL, NULL));
}

PyMethodDef xla_functions[] = {
    {"xla_targets", core_xla_targets, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};
