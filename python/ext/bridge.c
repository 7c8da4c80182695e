#include "bridge.h"

#include "base/clock.h"

/* Looking for signals takes the GIL, so it is done this seldom. */
#define SECONDS_BETWEEN_CHECKS 0.1

static int convert_array(PyObject *object, void *argument) {
    array_argument *to = argument;
    PyObject *exporter;
    int type;
    if (object == Py_None)
        return 1;
    /* The format is not asked for, as NumPy has none for bfloat16. */
    if (!PyArg_ParseTuple(object, "Oi", &exporter, &type) ||
        PyObject_GetBuffer(exporter, &to->buffer, PyBUF_STRIDES) < 0)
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
    return 1;
}

PyObject *finish_with(array_argument *arguments, int count, int failed) {
    for (int i = 0; i < count; i++)
        if (arguments[i].given)
            PyBuffer_Release(&arguments[i].buffer);
    return failed ? NULL : Py_NewRef(Py_None);
}

static int signal_raised(void *user) {
    released_call *call = user;
    if (!pthread_equal(pthread_self(), call->caller) ||
        seconds_now() - call->last_check < SECONDS_BETWEEN_CHECKS)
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
    call->caller = pthread_self();
    call->last_check = seconds_now();
    call->state = PyEval_SaveThread();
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
                                               : PyExc_ValueError,
                 "%s", ctck_error_message());
    return -1;
}
