/* What each function of the extension needs: arrays, options, a context, and errors. */
#pragma once

#include "fields.h"

/* An argument that is None, or a pair: an object with a buffer or a GpuArray, and its ctck_type. */
typedef struct {
    Py_buffer buffer;
    ctck_array array;
    const ctck_array *given; /* Null for None. */
    PyObject *gpu_array;     /* Borrowed. */
    void *stream;
} array_argument;

/* Converts a tuple of them. They start zeroed, and are released whatever happens. */
int convert_arrays(PyObject *tuple, array_argument *arguments, int count);

void release_arrays(array_argument *arguments, int count);

/* Releases them, and returns None, or null if the call failed. */
PyObject *finish_with(array_argument *arguments, int count, int failed);

/* The strings of a tuple, which keeps them alive. The array goes to PyMem_Free. */
const char **strings_in(PyObject *tuple);

/* The time between releasing the GIL and taking it back. Signals still cancel the call. */
typedef struct {
    ctck_context context;
    PyThreadState *state;
    unsigned long caller;
    double last_check;
    PyObject *gpu_array;
} released_call;

void begin_call(released_call *call, long long threads);

/* The same for a call that runs where the first of its arrays is. On a GPU, it gets the current
 * stream and PyTorch's allocator. */
void begin_call_with(released_call *call, long long threads, const array_argument *arguments);

/* Returns 0, or -1 with an exception set. */
int end_call(released_call *call, ctck_status status);
int raise_for(ctck_status status);
