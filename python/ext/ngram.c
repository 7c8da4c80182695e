/* N-gram models. A model is a capsule. */
#include "functions.h"

#include <stdbool.h>
#include <string.h>

static void destroy_model(PyObject *capsule) {
    ctck_ngram_destroy(PyCapsule_GetPointer(capsule, NGRAM_CAPSULE));
}

static int convert_model(PyObject *capsule, void *model) {
    return (*(ctck_ngram_model **)model = PyCapsule_GetPointer(capsule, NGRAM_CAPSULE)) != NULL;
}

/* A Python function that the library calls while the GIL is released. */
typedef struct {
    released_call call;
    PyObject *function;
} callback;

static int64_t call_read(void *source, void *buffer, size_t capacity) {
    callback *read = source;
    PyEval_RestoreThread(read->call.state);
    PyObject *chunk = PyObject_CallFunction(read->function, "n", (Py_ssize_t)capacity);
    char *text;
    Py_ssize_t bytes;
    if (!chunk || PyBytes_AsStringAndSize(chunk, &text, &bytes) < 0 || (size_t)bytes > capacity)
        bytes = -1;
    else
        memcpy(buffer, text, bytes);
    Py_XDECREF(chunk);
    read->call.state = PyEval_SaveThread();
    return bytes;
}

/* Ends a call that opens a model. */
static PyObject *take_model(released_call *call, ctck_status status, ctck_ngram_model **model) {
    PyObject *capsule =
        end_call(call, status) < 0 ? NULL : PyCapsule_New(*model, NGRAM_CAPSULE, destroy_model);
    if (!capsule)
        ctck_ngram_destroy(*model);
    return capsule;
}

static PyObject *core_ngram_read(PyObject *module, PyObject *function) {
    (void)module;
    callback read = {.function = function};
    ctck_ngram_model *model = NULL;
    begin_call(&read.call, 1);
    return take_model(&read.call, ctck_ngram_read(&read.call.context, call_read, &read, &model),
                      &model);
}

static PyObject *core_ngram_load(PyObject *module, PyObject *path) {
    (void)module;
    char *name;
    if (PyBytes_AsStringAndSize(path, &name, NULL) < 0)
        return NULL;
    released_call call;
    ctck_ngram_model *model = NULL;
    begin_call(&call, 1);
    return take_model(&call, ctck_ngram_load(&call.context, name, &model), &model);
}

static PyObject *core_ngram_load_memory(PyObject *module, PyObject *content) {
    (void)module;
    char *data;
    Py_ssize_t bytes;
    if (PyBytes_AsStringAndSize(content, &data, &bytes) < 0)
        return NULL;
    released_call call;
    ctck_ngram_model *model = NULL;
    begin_call(&call, 1);
    return take_model(&call, ctck_ngram_load_memory(&call.context, data, (size_t)bytes, &model),
                      &model);
}

/* It keeps the GIL: `function` is called too often to take it back each time. */
static int call_write(void *function, const void *data, size_t bytes) {
    PyObject *result =
        PyObject_CallFunction(function, "N", PyBytes_FromStringAndSize(data, (Py_ssize_t)bytes));
    Py_XDECREF(result);
    return !result || PyErr_CheckSignals();
}

static PyObject *core_ngram_write(PyObject *module, PyObject *arguments) {
    (void)module;
    ctck_ngram_model *model;
    PyObject *function;
    if (!PyArg_ParseTuple(arguments, "O&O", convert_model, &model, &function) ||
        ctck_ngram_write(model, call_write, function) != CTCK_OK)
        return NULL;
    Py_RETURN_NONE;
}

static PyObject *core_ngram_order(PyObject *module, PyObject *capsule) {
    (void)module;
    ctck_ngram_model *model;
    return convert_model(capsule, &model) ? PyLong_FromLong(ctck_ngram_order(model)) : NULL;
}

/* It is empty for a model without a word list. */
static PyObject *core_ngram_words(PyObject *module, PyObject *capsule) {
    (void)module;
    ctck_ngram_model *model;
    PyObject *words = convert_model(capsule, &model) ? PyList_New(0) : NULL;
    const char *text;
    for (int64_t i = 0; words && (text = ctck_ngram_word_text(model, i)); i++) {
        PyObject *word = PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "surrogateescape");
        if (!word || PyList_Append(words, word) < 0)
            Py_CLEAR(words);
        Py_XDECREF(word);
    }
    return words;
}

/* No model has a word that holds a zero byte. */
static int convert_word(PyObject *word, void *text) {
    char *whole;
    Py_ssize_t bytes;
    if (PyBytes_AsStringAndSize(word, &whole, &bytes) < 0)
        return 0;
    *(const char **)text = memchr(whole, 0, bytes) ? "<unk>" : whole;
    return 1;
}

static PyObject *core_ngram_knows(PyObject *module, PyObject *arguments) {
    (void)module;
    ctck_ngram_model *model;
    const char *word;
    if (!PyArg_ParseTuple(arguments, "O&O&", convert_model, &model, convert_word, &word))
        return NULL;
    return PyBool_FromLong(ctck_ngram_contains(model, word));
}

/* The sum of the scores of the words after the first `context`. */
static PyObject *core_ngram_score(PyObject *module, PyObject *arguments) {
    (void)module;
    ctck_ngram_model *model;
    PyObject *words;
    Py_ssize_t context;
    if (!PyArg_ParseTuple(arguments, "O&O!n", convert_model, &model, &PyList_Type, &words,
                          &context))
        return NULL;
    Py_ssize_t count = PyList_Size(words), done = 0;
    double *scores = PyMem_Malloc(count * (sizeof(double) + sizeof(char *))), total = 0;
    if (!scores)
        return PyErr_NoMemory();
    const char **texts = (const char **)(scores + count);
    while (done < count && convert_word(PyList_GetItem(words, done), &texts[done]))
        done++;
    bool scored = done == count && !raise_for(ctck_ngram_score(model, texts, count, scores));
    for (Py_ssize_t i = context; scored && i < count; i++)
        total += scores[i];
    PyMem_Free(scores);
    return scored ? PyFloat_FromDouble(total) : NULL;
}

PyMethodDef ngram_functions[] = {
    {"ngram_read", core_ngram_read, METH_O, NULL},
    {"ngram_load", core_ngram_load, METH_O, NULL},
    {"ngram_load_memory", core_ngram_load_memory, METH_O, NULL},
    {"ngram_write", core_ngram_write, METH_VARARGS, NULL},
    {"ngram_order", core_ngram_order, METH_O, NULL},
    {"ngram_words", core_ngram_words, METH_O, NULL},
    {"ngram_knows", core_ngram_knows, METH_VARARGS, NULL},
    {"ngram_score", core_ngram_score, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
