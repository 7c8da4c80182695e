/* ctckit._core: the C library, for the typed wrappers in the package. */
#include "functions.h"

static const struct_field info_fields[] = {
    FIELD(ctck_info, version),
    FIELD(ctck_info, isa),
    FIELD(ctck_info, threads),
    FIELD(ctck_info, cuda),
    {0},
};

static PyObject *core_info(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    ctck_info info = CTCK_INIT(ctck_info);
    return raise_for(ctck_get_info(&info)) ? NULL : dict_of(info_fields, &info);
}

static PyMethodDef functions[] = {
    {"info", core_info, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "ctckit._core",
                                 .m_methods = functions};

PyMODINIT_FUNC PyInit__core(void) {
    PyObject *module = PyModule_Create(&definition);
    if (module && PyModule_AddStringConstant(module, "VERSION", CTCK_VERSION) < 0)
        Py_CLEAR(module);
    PyMethodDef *tables[] = {loss_functions,       search_functions,   prefix_functions,
                             align_functions,      classify_functions, ngram_functions,
                             vocabulary_functions, decoder_functions,  find_functions,
                             decoding_functions,   xla_functions,      NULL};
    for (size_t i = 0; module && tables[i]; i++)
        if (PyModule_AddFunctions(module, tables[i]) < 0)
            Py_CLEAR(module);
    return module;
}
