/* ctckit._core: the C library, for the typed wrappers in the package. */
#include "functions.h"

static PyObject *core_info(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    ctck_info info = CTCK_INIT(ctck_info);
    if (raise_for(ctck_get_info(&info)) < 0)
        return NULL;
    return Py_BuildValue("{sssssisO}", "version", info.version, "isa", info.isa, "threads",
                         info.threads, "cuda", info.cuda ? Py_True : Py_False);
}

static PyMethodDef functions[] = {
    {"info", core_info, METH_NOARGS, NULL},
    {"ctc_loss", core_ctc_loss, METH_VARARGS, NULL},
    {"plan_ctc_loss", core_plan_ctc_loss, METH_VARARGS, NULL},
    {"describe_loss_plan", core_describe_loss_plan, METH_VARARGS, NULL},
    {"search", core_search, METH_VARARGS, NULL},
    {"stream_create", core_stream_create, METH_VARARGS, NULL},
    {"stream_push", core_stream_push, METH_VARARGS, NULL},
    {"stream_progress", core_stream_progress, METH_O, NULL},
    {"stream_best", core_stream_best, METH_VARARGS, NULL},
    {"align", core_align, METH_VARARGS, NULL},
    {"class_loss", core_class_loss, METH_VARARGS, NULL},
    {"select", core_select, METH_VARARGS, NULL},
    {"accuracy", core_accuracy, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "ctckit._core",
                                 .m_methods = functions};

PyMODINIT_FUNC PyInit__core(void) {
    PyObject *module = PyModule_Create(&definition);
    if (module && PyModule_AddStringConstant(module, "VERSION", CTCK_VERSION) < 0)
        Py_CLEAR(module);
    return module;
}
