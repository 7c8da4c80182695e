/* Keyword search. */
#include "functions.h"

static const struct_field find_fields[] = {
    FIELD(ctck_find_options, kind),
    FIELD(ctck_find_options, threshold),
    {0},
};

/* Returns the matches' bytes. */
static PyObject *core_find(PyObject *module, PyObject *arguments) {
    (void)module;
    ctck_find_options options = CTCK_INIT(ctck_find_options);
    record given = RECORD(find_fields, &options);
    array_argument scores = {0};
    ctck_vocabulary *vocabulary;
    ctck_matches *matches = NULL;
    const char **phrases = NULL;
    PyObject *arrays, *tuple;
    long long threads;
    int failed = !PyArg_ParseTuple(arguments, "O&OO!O&L", convert_vocabulary, &vocabulary, &arrays,
                                   &PyTuple_Type, &tuple, convert_record, &given, &threads) ||
                 !convert_arrays(arrays, &scores, 1);
    if (!failed) {
        phrases = strings_in(tuple);
        failed = !phrases;
    }
    if (!failed) {
        int64_t count = PyTuple_Size(tuple);
        released_call call;
        begin_call(&call, threads);
        failed = end_call(&call, ctck_find(&call.context, &options, vocabulary, scores.given,
                                           phrases, count, &matches));
    }
    PyMem_Free(phrases);
    release_arrays(&scores, 1);
    PyObject *result =
        failed
            ? NULL
            : PyBytes_FromStringAndSize((const char *)matches->items,
                                        (Py_ssize_t)((size_t)matches->count * sizeof(ctck_match)));
    ctck_matches_destroy(matches);
    return result;
}

PyMethodDef find_functions[] = {
    {"find", core_find, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
