/* Alignment. */
#include "functions.h"

static const struct_field align_fields[] = {
    FIELD(ctck_align_options, memory_limit),
    FIELD(ctck_align_options, blank),
    FIELD(ctck_align_options, kind),
    {0},
};

static PyObject *core_align(PyObject *module, PyObject *arguments) {
    (void)module;
    enum {
        SCORES,
        TARGETS,
        INPUT_LENGTHS,
        TARGET_LENGTHS,
        TOTALS,
        SPANS,
        PATHS,
        CONFIDENCES,
        STATUS,
        ARRAYS
    };
    array_argument a[ARRAYS] = {0};
    ctck_align_options options = CTCK_INIT(ctck_align_options);
    record given = RECORD(align_fields, &options);
    PyObject *arrays;
    long long threads;
    int failed = !PyArg_ParseTuple(arguments, "OO&L", &arrays, convert_record, &given, &threads) ||
                 !convert_arrays(arrays, a, ARRAYS);
    if (!failed) {
        ctck_alignments output = {sizeof output,  a[TOTALS].given,      a[SPANS].given,
                                  a[PATHS].given, a[CONFIDENCES].given, a[STATUS].given};
        released_call call;
        begin_call(&call, threads);
        failed =
            end_call(&call, ctck_align(&call.context, &options, a[SCORES].given, a[TARGETS].given,
                                       a[INPUT_LENGTHS].given, a[TARGET_LENGTHS].given, &output));
    }
    return finish_with(a, ARRAYS, failed);
}

PyMethodDef align_functions[] = {
    {"align", core_align, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
