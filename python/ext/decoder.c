/* Decoders, as capsules. */
#include "functions.h"
#include "ngram.h"
#include "vocabulary.h"

#define DECODER "ctckit.decoder"
#define SCORER "ctckit.scorer"

static const struct_field decoder_fields[] = {
    CAPSULE(ctck_decoder_options, lm, NGRAM_CAPSULE), FIELD(ctck_decoder_options, lm_unit),
    FIELD(ctck_decoder_options, lm_weight),           FIELD(ctck_decoder_options, word_bonus),
    FIELD(ctck_decoder_options, unknown_penalty),     FIELD(ctck_decoder_options, lexicon),
    FIELD(ctck_decoder_options, lexicon_bytes),       {0},
};

static void destroy_decoder(PyObject *capsule) {
    ctck_decoder_destroy(PyCapsule_GetPointer(capsule, DECODER));
}

static int convert_decoder(PyObject *capsule, void *decoder) {
    return (*(ctck_decoder **)decoder = PyCapsule_GetPointer(capsule, DECODER)) != NULL;
}

static PyObject *core_decoder_create(PyObject *module, PyObject *arguments) {
    (void)module;
    ctck_decoder_options options = CTCK_INIT(ctck_decoder_options);
    record given = RECORD(decoder_fields, &options);
    ctck_vocabulary *vocabulary;
    PyObject *phrases, *arrays;
    if (!PyArg_ParseTuple(arguments, "O&O&OO", convert_vocabulary, &vocabulary, convert_record,
                          &given, &phrases, &arrays))
        return NULL;
    array_argument weights = {0};
    ctck_decoder *decoder = NULL;
    const char **hotwords = strings_in(phrases);
    int failed = !hotwords || !convert_arrays(arrays, &weights, 1);
    if (!failed) {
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

PyMethodDef decoder_functions[] = {
    {"decoder_create", core_decoder_create, METH_VARARGS, NULL},
    {"decoder_scorer", core_decoder_scorer, METH_O, NULL},
    {"decoder_transcribe", core_decoder_transcribe, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
