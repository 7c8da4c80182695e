/* Vocabularies and decoders, as capsules. */
#define PY_SSIZE_T_CLEAN
#include <string.h>

#include "functions.h"
#include "ngram.h"
#include "text/speller.h"

#define VOCABULARY "ctckit.vocabulary"
#define DECODER "ctckit.decoder"
#define SCORER "ctckit.scorer"

static void destroy_vocabulary(PyObject *capsule) {
    ctck_vocabulary_destroy(PyCapsule_GetPointer(capsule, VOCABULARY));
}

static int convert_vocabulary(PyObject *capsule, void *vocabulary) {
    return (*(ctck_vocabulary **)vocabulary = PyCapsule_GetPointer(capsule, VOCABULARY)) != NULL;
}

/* The strings of a tuple, which keeps them alive. The array goes to PyMem_Free. */
static const char **strings_in(PyObject *tuple) {
    Py_ssize_t count = PyTuple_Size(tuple);
    const char **strings = count < 0 ? NULL : PyMem_Calloc((size_t)count + 1, sizeof *strings);
    if (!strings && count >= 0)
        PyErr_NoMemory();
    for (Py_ssize_t i = 0; strings && i < count; i++) {
        if (!PyArg_Parse(PyTuple_GetItem(tuple, i), "s", &strings[i])) {
            PyMem_Free(strings);
            return NULL;
        }
    }
    return strings;
}

static PyObject *core_vocabulary_create(PyObject *module, PyObject *arguments) {
    (void)module;
    ctck_vocabulary_options options = CTCK_INIT(ctck_vocabulary_options);
    PyObject *tuple, *given_blank;
    if (!PyArg_ParseTuple(arguments, "OOzpp", &tuple, &given_blank, &options.word_delimiter,
                          &options.bar_is_text, &options.optional_last))
        return NULL;
    int64_t blank = given_blank == Py_None ? 0 : PyLong_AsLongLong(given_blank);
    options.blank = given_blank == Py_None ? NULL : &blank;
    const char **tokens = PyErr_Occurred() ? NULL : strings_in(tuple);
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
    return Py_BuildValue("NLLL", capsule, info.least_classes, info.blank, info.delimiter);
}

static PyObject *core_spell(PyObject *module, PyObject *arguments) {
    (void)module;
    ctck_context context = CTCK_INIT(ctck_context);
    ctck_speller speller = {.context = &context};
    const char *string;
    Py_ssize_t bytes;
    int starts_word;
    if (!PyArg_ParseTuple(arguments, "O&s#p", convert_vocabulary, &speller.vocabulary, &string,
                          &bytes, &starts_word))
        return NULL;
    ctck_text text = {string, string + bytes};
    ctck_status status = ctck_spell(&speller, text, starts_word);
    if (status == CTCK_OK && speller.stuck)
        status = ctck_report_stuck(&speller, "text", text);
    PyObject *labels =
        raise_for(status)
            ? NULL
            : PyByteArray_FromStringAndSize((const char *)speller.labels.items,
                                            speller.labels.count * (Py_ssize_t)sizeof(int32_t));
    ctck_free_speller(&speller);
    return labels;
}

static PyObject *core_stands_alone(PyObject *module, PyObject *arguments) {
    (void)module;
    int code;
    return PyArg_ParseTuple(arguments, "C", &code)
               ? PyBool_FromLong(ctck_is_han_or_kana((uint32_t)code))
               : NULL;
}

/* Destroys the transcript. */
static PyObject *present(ctck_transcript *t) {
    PyObject *texts = PyList_New(t->word_count);
    PyObject *ranges =
        PyByteArray_FromStringAndSize(NULL, t->word_count * 2 * (Py_ssize_t)sizeof(int64_t));
    for (int64_t i = 0; texts && ranges && i < t->word_count; i++) {
        int64_t range[] = {t->words[i].first_label, t->words[i].end_label};
        memcpy(PyByteArray_AsString(ranges) + i * sizeof range, range, sizeof range);
        PyObject *text = PyUnicode_FromString(t->words[i].text);
        if (!text || PyList_SetItem(texts, i, text) < 0)
            Py_CLEAR(texts);
    }
    PyObject *result = Py_BuildValue("sNN(ddd)L", t->text, texts, ranges, t->score,
                                     t->acoustic_score, t->lm_score, t->cut_short);
    ctck_transcript_destroy(t);
    return result;
}

static PyObject *core_vocabulary_decode(PyObject *module, PyObject *arguments) {
    (void)module;
    array_argument labels = {0};
    ctck_vocabulary *vocabulary;
    ctck_transcript *transcript;
    PyObject *arrays;
    int failed = !PyArg_ParseTuple(arguments, "O&O", convert_vocabulary, &vocabulary, &arrays) ||
                 !convert_arrays(arrays, &labels, 1) ||
                 raise_for(ctck_vocabulary_decode(NULL, vocabulary, labels.given, &transcript));
    Py_XDECREF(finish_with(&labels, 1, failed));
    return failed ? NULL : present(transcript);
}

static void destroy_decoder(PyObject *capsule) {
    ctck_decoder_destroy(PyCapsule_GetPointer(capsule, DECODER));
}

static int convert_decoder(PyObject *capsule, void *decoder) {
    return (*(ctck_decoder **)decoder = PyCapsule_GetPointer(capsule, DECODER)) != NULL;
}

static int convert_model(PyObject *capsule, void *model) {
    return capsule == Py_None || (*(struct ctck_ngram_model **)model =
                                      PyCapsule_GetPointer(capsule, NGRAM_CAPSULE)) != NULL;
}

static PyObject *core_decoder_create(PyObject *module, PyObject *arguments) {
    (void)module;
    double lm_weight, word_bonus, unknown_penalty;
    ctck_decoder_options options = {.size = sizeof options,
                                    .lm_weight = &lm_weight,
                                    .word_bonus = &word_bonus,
                                    .unknown_penalty = &unknown_penalty};
    ctck_vocabulary *vocabulary;
    Py_ssize_t lexicon_bytes;
    PyObject *phrases, *arrays;
    if (!PyArg_ParseTuple(arguments, "O&O&L(ddd)z#OO", convert_vocabulary, &vocabulary,
                          convert_model, &options.lm, &options.lm_unit, &lm_weight, &word_bonus,
                          &unknown_penalty, &options.lexicon, &lexicon_bytes, &phrases, &arrays))
        return NULL;
    array_argument weights = {0};
    ctck_decoder *decoder = NULL;
    const char **hotwords = strings_in(phrases);
    int failed = !hotwords || !convert_arrays(arrays, &weights, 1);
    if (!failed) {
        options.lexicon_bytes = (size_t)lexicon_bytes;
        options.hotwords = hotwords;
        options.hotword_count = PyTuple_Size(phrases);
        options.hotword_weights = weights.array.data;
        released_call call;
        begin_call(&call, 1);
        failed =
            end_call(&call, ctck_decoder_create(&call.context, &options, vocabulary, &decoder));
    }
    PyMem_Free(hotwords);
    Py_XDECREF(finish_with(&weights, 1, failed));
    PyObject *capsule = failed ? NULL : PyCapsule_New(decoder, DECODER, destroy_decoder);
    if (!capsule)
        ctck_decoder_destroy(decoder);
    return capsule;
}

/* The caller keeps the decoder alive. */
static PyObject *core_decoder_scorer(PyObject *module, PyObject *capsule) {
    (void)module;
    ctck_decoder *decoder;
    if (!convert_decoder(capsule, &decoder))
        return NULL;
    const ctck_scorer *scorer = ctck_decoder_scorer(decoder);
    return scorer ? PyCapsule_New((void *)scorer, SCORER, NULL) : Py_NewRef(Py_None);
}

static PyObject *core_decoder_transcribe(PyObject *module, PyObject *arguments) {
    (void)module;
    array_argument labels = {0};
    ctck_decoder *decoder;
    ctck_transcript *transcript;
    PyObject *arrays;
    double score;
    int ended;
    int failed =
        !PyArg_ParseTuple(arguments, "O&Odp", convert_decoder, &decoder, &arrays, &score, &ended) ||
        !convert_arrays(arrays, &labels, 1) ||
        raise_for(ctck_decoder_transcribe(NULL, decoder, labels.given, score, ended, &transcript));
    Py_XDECREF(finish_with(&labels, 1, failed));
    return failed ? NULL : present(transcript);
}

PyMethodDef text_functions[] = {
    {"decoder_create", core_decoder_create, METH_VARARGS, NULL},
    {"decoder_scorer", core_decoder_scorer, METH_O, NULL},
    {"decoder_transcribe", core_decoder_transcribe, METH_VARARGS, NULL},
    {"vocabulary_create", core_vocabulary_create, METH_VARARGS, NULL},
    {"vocabulary_decode", core_vocabulary_decode, METH_VARARGS, NULL},
    {"spell", core_spell, METH_VARARGS, NULL},
    {"stands_alone", core_stands_alone, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
