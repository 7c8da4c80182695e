#include "bridge.h"

#include <math.h>
#include <time.h>

/* Looking for signals takes the GIL, so it is done this seldom. */
#define SECONDS_BETWEEN_CHECKS 0.1

static int convert_gpu_array(PyObject *gpu_array, int type, array_argument *to) {
    PyObject *layout = PyObject_CallMethod(gpu_array, "layout", NULL), *shape, *strides;
    unsigned long long address;
    to->array = (ctck_array){.type = type, .device = CTCK_DEVICE_CUDA};
    if (layout &&
        PyArg_ParseTuple(layout, "KiOO", &address, &to->array.device_index, &shape, &strides)) {
        to->array.data = (void *)(uintptr_t)address;
        to->array.rank = (int32_t)PyTuple_Size(shape);
        for (int axis = 0; axis < to->array.rank && axis < CTCK_MAX_RANK; axis++) {
            to->array.shape[axis] = PyLong_AsLongLong(PyTuple_GetItem(shape, axis));
            to->array.strides[axis] = PyLong_AsLongLong(PyTuple_GetItem(strides, axis));
        }
        to->gpu_array = gpu_array;
        to->given = &to->array;
    }
    Py_XDECREF(layout);
    return !PyErr_Occurred();
}

/* Returns null with an exception set, or else the address that the method gave. */
static void *take_address(PyObject *number) {
    void *address = number ? PyLong_AsVoidPtr(number) : NULL;
    Py_XDECREF(number);
    return address;
}

static int convert_array(PyObject *object, void *argument) {
    array_argument *to = argument;
    PyObject *exporter;
    int type;
    if (object == Py_None)
        return 1;
    if (!PyArg_ParseTuple(object, "Oi", &exporter, &type))
        return 0;
    if (!PyObject_CheckBuffer(exporter))
        return convert_gpu_array(exporter, type, to);
    /* The format is not asked for, as NumPy has none for bfloat16. */
    if (PyObject_GetBuffer(exporter, &to->buffer, PyBUF_STRIDES) < 0)
        return 0;
    to->array = (ctck_array){.data = to->buffer.buf, .type = type, .rank = to->buffer.ndim};
    for (int axis = 0; axis < to->buffer.ndim && axis < CTCK_MAX_RANK; axis++) {
        to->array.shape[axis] = to->buffer.shape[axis];
        to->array.strides[axis] = to->buffer.strides[axis] / to->buffer.itemsize;
    }
    to->given = &to->array;
    return 1;
}

int convert_arrays(PyObject *tuple, array_argument *arguments, int count) {
    for (int i = 0; i < count; i++) {
        PyObject *item = PyTuple_GetItem(tuple, i);
        if (!item || !convert_array(item, &arguments[i]))
            return 0;
    }
    if (!count || !arguments->gpu_array)
        return 1;
    arguments->stream = take_address(PyObject_CallMethod(arguments->gpu_array, "stream", NULL));
    return !PyErr_Occurred();
}

void release_arrays(array_argument *arguments, int count) {
    for (int i = 0; i < count; i++)
        if (arguments[i].given && !arguments[i].gpu_array)
            PyBuffer_Release(&arguments[i].buffer);
}

PyObject *finish_with(array_argument *arguments, int count, int failed) {
    release_arrays(arguments, count);
    return failed ? NULL : Py_NewRef(Py_None);
}

const char **strings_in(PyObject *tuple) {
    Py_ssize_t count = PyTuple_Size(tuple);
    const char **strings = count < 0 ? NULL : PyMem_Calloc((size_t)count + 1, sizeof *strings);
    if (!strings && count >= 0)
        PyErr_NoMemory();
    for (Py_ssize_t i = 0; strings && i < count; i++) {
        if (!PyArg_Parse(PyTuple_GetItem(tuple, i), "s", &strings[i])) {
            PyMem_Free(strings);
            return NULL;
        }
    }
    return strings;
}

/* Standard C has no monotonic clock. A jump of this one only brings a check forward. */
static double seconds_now(void) {
    struct timespec now;
    (void)timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static int signal_raised(void *user) {
    released_call *call = user;
    if (PyThread_get_thread_ident() != call->caller ||
        fabs(seconds_now() - call->last_check) < SECONDS_BETWEEN_CHECKS)
        return 0;
    PyEval_RestoreThread(call->state);
    int raised = PyErr_CheckSignals();
    call->state = PyEval_SaveThread();
    call->last_check = seconds_now();
    return raised;
}

void begin_call(released_call *call, long long threads) {
    call->context = (ctck_context){
        .size = sizeof call->context, .user = call, .threads = threads, .cancelled = signal_raised};
    call->caller = PyThread_get_thread_ident();
    call->last_check = seconds_now();
    call->state = PyEval_SaveThread();
}

static void *allocate_on_gpu(void *user, size_t bytes) {
    released_call *call = user;
    if (bytes > PY_SSIZE_T_MAX)
        return NULL;
    PyEval_RestoreThread(call->state);
    void *memory =
        take_address(PyObject_CallMethod(call->gpu_array, "allocate", "n", (Py_ssize_t)bytes));
    call->state = PyEval_SaveThread();
    return memory;
}

/* The GpuArray holds the memory, until the wrapper returns. */
static void release_on_gpu(void *user, void *memory) { (void)user, (void)memory; }

void begin_call_with(released_call *call, long long threads, const array_argument *arguments) {
    begin_call(call, threads);
    call->gpu_array = arguments->gpu_array;
    if (call->gpu_array) {
        call->context.stream = arguments->stream;
        call->context.allocate = allocate_on_gpu;
        call->context.release = release_on_gpu;
    }
}

int end_call(released_call *call, ctck_status status) {
    PyEval_RestoreThread(call->state);
    return PyErr_Occurred() ? -1 : raise_for(status);
}

int raise_for(ctck_status status) {
    if (status == CTCK_OK)
        return 0;
    PyErr_Format(status == CTCK_ERROR_TYPE     ? PyExc_TypeError
                 : status == CTCK_ERROR_MEMORY ? PyExc_MemoryError
                 : status == CTCK_ERROR_DEVICE ? PyExc_RuntimeError
                                               : PyExc_ValueError,
                 "%s", ctck_error_message());
    return -1;
}
