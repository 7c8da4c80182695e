/* Decoders, as capsules. */
#include "functions.h"

#define DECODER "ctckit.decoder"

static const struct_field decoder_fields[] = {
    CAPSULE(ctck_decoder_options, lm, NGRAM_CAPSULE),
    FIELD(ctck_decoder_options, lm_unit),
    FIELD(ctck_decoder_options, lm_weight),
    FIELD(ctck_decoder_options, word_bonus),
    FIELD(ctck_decoder_options, unknown_penalty),
    FIELD(ctck_decoder_options, lexicon),
    FIELD(ctck_decoder_options, lexicon_bytes),
    FIELD(ctck_decoder_options, unigrams),
    FIELD(ctck_decoder_options, unigrams_bytes),
    FIELD(ctck_decoder_options, unknown_unit),
    FIELD(ctck_decoder_options, skip_lm_check),
    FIELD(ctck_decoder_options, no_sentence_boundaries),
    FIELD(ctck_decoder_options, extra_words),
    FIELD(ctck_decoder_options, extra_words_bytes),
    FIELD(ctck_decoder_options, literal),
    FIELD(ctck_decoder_options, optional_delimiter),
    FIELD(ctck_decoder_options, fragment_word),
    FIELD(ctck_decoder_options, fragment_bonus),
    FIELD(ctck_decoder_options, partial_word_penalty),
    FIELD(ctck_decoder_options, confidence),
    {0},
};

static const struct_field info_fields[] = {
    FIELD(ctck_decoder_info, lm_unit),
    FIELD(ctck_decoder_info, lexicon_entries),
    FIELD(ctck_decoder_info, skipped_entries),
    FIELD(ctck_decoder_info, first_skipped_line),
    FIELD(ctck_decoder_info, skipped_extra_words),
    FIELD(ctck_decoder_info, first_skipped_extra_word),
    {0},
};

static void destroy_decoder(PyObject *capsule) {
    ctck_decoder_destroy(PyCapsule_GetPointer(capsule, DECODER));
}

int convert_decoder(PyObject *capsule, void *decoder) {
    return (*(ctck_decoder **)decoder = PyCapsule_GetPointer(capsule, DECODER)) != NULL;
}

/* Makes a decoder from a vocabulary, or derives it from a decoder. None keeps that one's hotwords.
 */
static PyObject *core_decoder_create(PyObject *module, PyObject *arguments) {
    (void)module;
    ctck_decoder_options options = CTCK_INIT(ctck_decoder_options);
    record given = RECORD(decoder_fields, &options);
    ctck_vocabulary *vocabulary = NULL;
    ctck_decoder *base = NULL;
    PyObject *source, *phrases, *arrays;
    if (!PyArg_ParseTuple(arguments, "OO&OO", &source, convert_record, &given, &phrases, &arrays) ||
        !(PyCapsule_IsValid(source, DECODER) ? convert_decoder(source, &base)
                                             : convert_vocabulary(source, &vocabulary)))
        return NULL;
    array_argument weights = {0};
    ctck_decoder *decoder = NULL;
    const char **hotwords = phrases == Py_None ? NULL : strings_in(phrases);
    int failed = (phrases != Py_None && !hotwords) || !convert_arrays(arrays, &weights, 1);
    if (!failed) {
        options.hotwords = hotwords;
        options.hotword_count = hotwords ? PyTuple_Size(phrases) : 0;
        options.hotword_weights = weights.array.data;
        released_call call;
        begin_call(&call, 1);
        failed = end_call(
            &call, base ? ctck_decoder_derive(&call.context, &options, base, &decoder)
                        : ctck_decoder_create(&call.context, &options, vocabulary, &decoder));
    }
    PyMem_Free(hotwords);
    release_arrays(&weights, 1);
    PyObject *capsule = failed ? NULL : PyCapsule_New(decoder, DECODER, destroy_decoder);
    if (!capsule)
        ctck_decoder_destroy(decoder);
    return capsule;
}

static PyObject *core_decoder_info(PyObject *module, PyObject *capsule) {
    (void)module;
    ctck_decoder *decoder;
    ctck_decoder_info info = CTCK_INIT(ctck_decoder_info);
    if (!convert_decoder(capsule, &decoder) || raise_for(ctck_decoder_get_info(decoder, &info)))
        return NULL;
    return dict_of(info_fields, &info);
}

/* The caller keeps the decoder alive. */
static PyObject *core_decoder_scorer(PyObject *module, PyObject *capsule) {
    (void)module;
    ctck_decoder *decoder;
    if (!convert_decoder(capsule, &decoder))
        return NULL;
    const ctck_scorer *scorer = ctck_decoder_scorer(decoder);
    return scorer ? PyCapsule_New((void *)scorer, SCORER_CAPSULE, NULL) : Py_NewRef(Py_None);
}

/* The arrays are a `Hypothesis`'s, which are packed and of one length. */
static PyObject *core_decoder_transcribe(PyObject *module, PyObject *arguments) {
    (void)module;
    enum { LABELS, SPANS, CONFIDENCES, ARRAYS };
    array_argument a[ARRAYS] = {0};
    ctck_decoder *decoder;
    ctck_transcript *t = NULL;
    PyObject *arrays;
    double score;
    int ended;
    int failed =
        !PyArg_ParseTuple(arguments, "O&Odp", convert_decoder, &decoder, &arrays, &score, &ended) ||
        !convert_arrays(arrays, a, ARRAYS) ||
        raise_for(ctck_decoder_transcribe(NULL, decoder, a[LABELS].given, score, ended, &t)) ||
        raise_for(ctck_transcript_set_times(t, a[SPANS].array.data, a[CONFIDENCES].array.data,
                                            a[SPANS].array.shape[0]));
    release_arrays(a, ARRAYS);
    if (failed)
        ctck_transcript_destroy(t);
    return failed ? NULL : present_transcript(t);
}

PyMethodDef decoder_functions[] = {
    {"decoder_create", core_decoder_create, METH_VARARGS, NULL},
    {"decoder_info", core_decoder_info, METH_O, NULL},
    {"decoder_scorer", core_decoder_scorer, METH_O, NULL},
    {"decoder_transcribe", core_decoder_transcribe, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
