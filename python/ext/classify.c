/* Classification losses and selections. */
#include "functions.h"

static const struct_field classify_fields[] = {
    FIELD(ctck_classify_options, ignore_label), FIELD(ctck_classify_options, grad_scale),
    FIELD(ctck_classify_options, input_scale),  FIELD(ctck_classify_options, kind),
    FIELD(ctck_classify_options, softmax_grad), {0},
};

static const struct_field topk_fields[] = {
    FIELD(ctck_topk_options, smallest),
    FIELD(ctck_topk_options, unsorted),
    {0},
};

static PyObject *core_class_loss(PyObject *module, PyObject *arguments) {
    (void)module;
    enum { SCORES, LABELS, LOSS, GRAD, COUNTS, GRAD_SCALE, INPUT_SCALE, ARRAYS };
    array_argument a[ARRAYS] = {0};
    ctck_classify_options options = CTCK_INIT(ctck_classify_options);
    record given = RECORD(classify_fields, &options);
    PyObject *arrays;
    int squared;
    long long threads;
    int failed = !PyArg_ParseTuple(arguments, "OO&pL", &arrays, convert_record, &given, &squared,
                                   &threads) ||
                 !convert_arrays(arrays, a, ARRAYS);
    if (!failed) {
        options.device_grad_scale = a[GRAD_SCALE].given;
        options.device_input_scale = a[INPUT_SCALE].given;
        released_call call;
        begin_call_with(&call, threads, a);
        failed = end_call(&call, (squared ? ctck_sum_squared_loss : ctck_cross_entropy)(
                                     &call.context, &options, a[SCORES].given, a[LABELS].given,
                                     a[LOSS].given, a[GRAD].given, a[COUNTS].given));
    }
    return finish_with(a, ARRAYS, failed);
}

static ctck_array packed(unsigned long long address, int type, int rank, int64_t rows,
                         int64_t columns) {
    return (ctck_array){.data = (void *)(uintptr_t)address,
                        .type = type,
                        .rank = rank,
                        .shape = {rows, columns},
                        .strides = {columns, 1}};
}

/* The sum or mean of a small batch's cross entropy, and its gradient times a scale, in one call. It
 * takes the addresses of packed float32 scores and int64 labels, and of the two results, where 0
 * skips one. Returns how many rows are not ignored. */
static PyObject *core_reduced_cross_entropy(PyObject *module, PyObject *arguments) {
    (void)module;
    unsigned long long scores_at, labels_at, total_at, grad_at;
    long long rows, classes, ignored, threads;
    int mean;
    double scale;
    if (!PyArg_ParseTuple(arguments, "KKKKLLLpdL", &scores_at, &labels_at, &total_at, &grad_at,
                          &rows, &classes, &ignored, &mean, &scale, &threads))
        return NULL;
    float *losses = PyMem_Calloc((size_t)rows, sizeof *losses);
    if (!losses)
        return PyErr_NoMemory();
    ctck_array scores = packed(scores_at, CTCK_FLOAT32, 2, rows, classes),
               labels = packed(labels_at, CTCK_INT64, 1, rows, 1),
               loss = packed((uintptr_t)losses, CTCK_FLOAT32, 1, rows, 1),
               grad = packed(grad_at, CTCK_FLOAT32, 2, rows, classes);
    int64_t counted = 0, ignore_label = ignored;
    for (int64_t row = 0; row < rows; row++)
        counted += ((const int64_t *)labels.data)[row] != ignore_label;
    scale /= mean && counted ? (double)counted : 1;
    ctck_classify_options options = CTCK_INIT(ctck_classify_options);
    options.ignore_label = &ignore_label;
    options.grad_scale = &scale;
    released_call call;
    begin_call(&call, threads);
    int failed = end_call(&call, ctck_cross_entropy(&call.context, &options, &scores, &labels,
                                                    &loss, grad_at ? &grad : NULL, NULL));
    if (total_at && !failed) {
        double total = 0;
        for (int64_t row = 0; row < rows; row++)
            total += losses[row];
        *(float *)(uintptr_t)total_at = (float)(mean ? total / (double)counted : total);
    }
    PyMem_Free(losses);
    return failed ? NULL : PyLong_FromLongLong(counted);
}

/* Indices of one axis ask for the extreme, and of two for the top k. */
static PyObject *core_select(PyObject *module, PyObject *arguments) {
    (void)module;
    enum { X, VALUES, INDICES, ARRAYS };
    array_argument a[ARRAYS] = {0};
    ctck_topk_options options = CTCK_INIT(ctck_topk_options);
    record given = RECORD(topk_fields, &options);
    PyObject *arrays;
    long long threads;
    int failed = !PyArg_ParseTuple(arguments, "OO&L", &arrays, convert_record, &given, &threads) ||
                 !convert_arrays(arrays, a, ARRAYS);
    if (!failed) {
        released_call call;
        begin_call_with(&call, threads, a);
        failed = end_call(
            &call,
            a[INDICES].array.rank == 2
                ? ctck_topk(&call.context, &options, a[X].given, a[VALUES].given, a[INDICES].given)
                : (options.smallest ? ctck_argmin : ctck_argmax)(
                      &call.context, a[X].given, a[VALUES].given, a[INDICES].given));
    }
    return finish_with(a, ARRAYS, failed);
}

static PyObject *core_accuracy(PyObject *module, PyObject *arguments) {
    (void)module;
    enum { SCORES, LABELS, COUNTS, ARRAYS };
    array_argument a[ARRAYS] = {0};
    ctck_classify_options options = CTCK_INIT(ctck_classify_options);
    record given = RECORD(classify_fields, &options);
    long long k, threads;
    PyObject *arrays;
    int failed =
        !PyArg_ParseTuple(arguments, "OO&LL", &arrays, convert_record, &given, &k, &threads) ||
        !convert_arrays(arrays, a, ARRAYS);
    if (!failed) {
        released_call call;
        begin_call_with(&call, threads, a);
        failed = end_call(&call, ctck_accuracy(&call.context, &options, a[SCORES].given,
                                               a[LABELS].given, k, a[COUNTS].given));
    }
    return finish_with(a, ARRAYS, failed);
}

PyMethodDef classify_functions[] = {
    {"class_loss", core_class_loss, METH_VARARGS, NULL},
    {"reduced_cross_entropy", core_reduced_cross_entropy, METH_VARARGS, NULL},
    {"select", core_select, METH_VARARGS, NULL},
    {"accuracy", core_accuracy, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
