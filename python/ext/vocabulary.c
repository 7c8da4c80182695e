/* Vocabularies, as capsules. */
#include <string.h>

#include "functions.h"

#define VOCABULARY "ctckit.vocabulary"

static const struct_field vocabulary_fields[] = {
    FIELD(ctck_vocabulary_options, blank),           FIELD(ctck_vocabulary_options, word_delimiter),
    FIELD(ctck_vocabulary_options, bar_is_text),     FIELD(ctck_vocabulary_options, optional_last),
    FIELD(ctck_vocabulary_options, separator),       FIELD(ctck_vocabulary_options, byte_level),
    FIELD(ctck_vocabulary_options, other_spellings), FIELD(ctck_vocabulary_options, substitutes),
    FIELD(ctck_vocabulary_options, verbatim),        {0},
};

static const struct_field info_fields[] = {
    FIELD(ctck_vocabulary_info, least_classes),
    FIELD(ctck_vocabulary_info, blank),
    FIELD(ctck_vocabulary_info, delimiter),
    {0},
};

static void destroy_vocabulary(PyObject *capsule) {
    ctck_vocabulary_destroy(PyCapsule_GetPointer(capsule, VOCABULARY));
}

int convert_vocabulary(PyObject *capsule, void *vocabulary) {
    return (*(ctck_vocabulary **)vocabulary = PyCapsule_GetPointer(capsule, VOCABULARY)) != NULL;
}

static PyObject *core_vocabulary_create(PyObject *module, PyObject *arguments) {
    (void)module;
    ctck_vocabulary_options options = CTCK_INIT(ctck_vocabulary_options);
    record given = RECORD(vocabulary_fields, &options);
    PyObject *tuple;
    Py_ssize_t flags;
    if (!PyArg_ParseTuple(arguments, "Oy#O&", &tuple, &options.special, &flags, convert_record,
                          &given))
        return NULL;
    if (flags != PyTuple_Size(tuple))
        return PyErr_Format(PyExc_ValueError, "special must have a byte for each token");
    const char **tokens = strings_in(tuple);
    ctck_vocabulary *vocabulary = NULL;
    ctck_vocabulary_info info = CTCK_INIT(ctck_vocabulary_info);
    int failed = !tokens ||
                 raise_for(ctck_vocabulary_create(NULL, &options, tokens, PyTuple_Size(tuple),
                                                  &vocabulary)) ||
                 raise_for(ctck_vocabulary_get_info(vocabulary, &info));
    PyMem_Free(tokens);
    PyObject *capsule = failed ? NULL : PyCapsule_New(vocabulary, VOCABULARY, destroy_vocabulary);
    if (!capsule)
        ctck_vocabulary_destroy(vocabulary);
    return capsule ? Py_BuildValue("NN", capsule, dict_of(info_fields, &info)) : NULL;
}

static PyObject *core_vocabulary_encode(PyObject *module, PyObject *arguments) {
    (void)module;
    ctck_vocabulary *vocabulary;
    const char *text;
    if (!PyArg_ParseTuple(arguments, "O&s", convert_vocabulary, &vocabulary, &text))
        return NULL;
    PyObject *labels = PyByteArray_FromStringAndSize(NULL, 0);
    /* A label for each byte is nearly always enough. Each turn sets the size that the last found.
     */
    for (int64_t room = -1, count = (int64_t)strlen(text) + 1; labels;) {
        if (PyByteArray_Resize(labels, (Py_ssize_t)((size_t)count * sizeof(int32_t))) < 0)
            break;
        if (count <= room)
            return labels;
        room = count;
        if (raise_for(ctck_vocabulary_encode(NULL, vocabulary, text,
                                             (void *)PyByteArray_AsString(labels), room, &count)))
            break;
    }
    Py_XDECREF(labels);
    return NULL;
}

static PyObject *core_vocabulary_decode(PyObject *module, PyObject *arguments) {
    (void)module;
    array_argument labels = {0};
    ctck_vocabulary *vocabulary;
    ctck_transcript *transcript = NULL;
    PyObject *arrays;
    int failed = !PyArg_ParseTuple(arguments, "O&O", convert_vocabulary, &vocabulary, &arrays) ||
                 !convert_arrays(arrays, &labels, 1) ||
                 raise_for(ctck_vocabulary_decode(NULL, vocabulary, labels.given, &transcript));
    release_arrays(&labels, 1);
    PyObject *text = failed ? NULL : PyUnicode_FromString(transcript->text);
    ctck_transcript_destroy(transcript);
    return text;
}

PyMethodDef vocabulary_functions[] = {
    {"vocabulary_create", core_vocabulary_create, METH_VARARGS, NULL},
    {"vocabulary_decode", core_vocabulary_decode, METH_VARARGS, NULL},
    {"vocabulary_encode", core_vocabulary_encode, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
