/* The loss and its plans. */
#include "functions.h"

const struct_field loss_fields[] = {
    FIELD(ctck_loss_options, blank),
    FIELD(ctck_loss_options, kind),
    FIELD(ctck_loss_options, softmax_grad),
    FIELD(ctck_loss_options, zero_infinity),
    FIELD(ctck_loss_options, keep_repeats),
    FIELD(ctck_loss_options, delay_penalty),
    {0},
};

static const struct_field plan_fields[] = {
    FIELD(ctck_loss_plan, batch),
    FIELD(ctck_loss_plan, max_time),
    FIELD(ctck_loss_plan, max_label),
    FIELD(ctck_loss_plan, classes),
    FIELD(ctck_loss_plan, type),
    FIELD(ctck_loss_plan, grad_type),
    FIELD(ctck_loss_plan, kind),
    FIELD(ctck_loss_plan, partials),
    FIELD(ctck_loss_plan, device),
    FIELD(ctck_loss_plan, parallel_batch),
    FIELD(ctck_loss_plan, parallel_time),
    FIELD(ctck_loss_plan, parallel_label),
    FIELD(ctck_loss_plan, serial_batch),
    FIELD(ctck_loss_plan, serial_time),
    FIELD(ctck_loss_plan, levels),
    FIELD(ctck_loss_plan, reduced_classes),
    FIELD(ctck_loss_plan, workspace_bytes),
    FIELD(ctck_loss_plan, estimated_seconds),
    {0},
};

static const struct_field planner_fields[] = {
    FIELD(ctck_plan_options, memory_limit),
    FIELD(ctck_plan_options, memory_proportion),
    FIELD(ctck_plan_options, measure),
    {0},
};

/* None leaves the plan's size at 0. */
static int convert_plan(PyObject *dict, void *argument) {
    ctck_loss_plan *plan = argument;
    if (dict == Py_None)
        return 1;
    plan->size = sizeof *plan;
    return convert_record(dict, &(record)RECORD(plan_fields, plan));
}

static PyObject *core_ctc_loss(PyObject *module, PyObject *arguments) {
    (void)module;
    enum { SCORES, TARGETS, INPUT_LENGTHS, TARGET_LENGTHS, LOSS, GRAD, STATUS, ARRAYS };
    array_argument a[ARRAYS] = {0};
    ctck_loss_options options = CTCK_INIT(ctck_loss_options);
    record given = RECORD(loss_fields, &options);
    ctck_loss_plan plan = {0};
    long long threads;
    PyObject *arrays;
    int failed = !PyArg_ParseTuple(arguments, "OO&LO&", &arrays, convert_record, &given, &threads,
                                   convert_plan, &plan) ||
                 !convert_arrays(arrays, a, ARRAYS);
    if (!failed) {
        options.plan = plan.size ? &plan : NULL;
        released_call call;
        begin_call_with(&call, threads, a);
        failed = end_call(&call,
                          ctck_ctc_loss(&call.context, &options, a[SCORES].given, a[TARGETS].given,
                                        a[INPUT_LENGTHS].given, a[TARGET_LENGTHS].given,
                                        a[LOSS].given, a[GRAD].given, a[STATUS].given));
    }
    return finish_with(a, ARRAYS, failed);
}

static PyObject *core_ctc_hessian_product(PyObject *module, PyObject *arguments) {
    (void)module;
    enum { SCORES, TARGETS, INPUT_LENGTHS, TARGET_LENGTHS, DIRECTION, PRODUCT, ARRAYS };
    array_argument a[ARRAYS] = {0};
    ctck_loss_options options = CTCK_INIT(ctck_loss_options);
    record given = RECORD(loss_fields, &options);
    long long threads;
    PyObject *arrays;
    int failed = !PyArg_ParseTuple(arguments, "OO&L", &arrays, convert_record, &given, &threads) ||
                 !convert_arrays(arrays, a, ARRAYS);
    if (!failed) {
        released_call call;
        begin_call(&call, threads);
        failed = end_call(&call, ctck_ctc_hessian_product(&call.context, &options, a[SCORES].given,
                                                          a[TARGETS].given, a[INPUT_LENGTHS].given,
                                                          a[TARGET_LENGTHS].given,
                                                          a[DIRECTION].given, a[PRODUCT].given));
    }
    return finish_with(a, ARRAYS, failed);
}

static PyObject *core_plan_ctc_loss(PyObject *module, PyObject *arguments) {
    (void)module;
    ctck_loss_plan plan = {0};
    ctck_plan_options options = CTCK_INIT(ctck_plan_options);
    record given = RECORD(planner_fields, &options);
    long long threads;
    if (!PyArg_ParseTuple(arguments, "O&O&L", convert_plan, &plan, convert_record, &given,
                          &threads))
        return NULL;
    released_call call;
    begin_call(&call, threads);
    if (end_call(&call, ctck_plan_ctc_loss(&call.context, &options, &plan)) < 0)
        return NULL;
    return dict_of(plan_fields, &plan);
}

static PyObject *core_describe_loss_plan(PyObject *module, PyObject *dict) {
    (void)module;
    ctck_loss_plan plan = {0};
    char text[2048];
    if (!convert_plan(dict, &plan) ||
        raise_for(ctck_describe_loss_plan(&plan, text, sizeof text)) < 0)
        return NULL;
    return PyUnicode_FromString(text);
}

PyMethodDef loss_functions[] = {
    {"ctc_loss", core_ctc_loss, METH_VARARGS, NULL},
    {"ctc_hessian_product", core_ctc_hessian_product, METH_VARARGS, NULL},
    {"plan_ctc_loss", core_plan_ctc_loss, METH_VARARGS, NULL},
    {"describe_loss_plan", core_describe_loss_plan, METH_O, NULL},
    {NULL, NULL, 0, NULL},
};
