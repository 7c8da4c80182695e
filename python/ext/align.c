/* Alignment. */
#include "functions.h"

static const struct_field align_fields[] = {
    FIELD(ctck_align_options, memory_limit),
    FIELD(ctck_align_options, blank),
    FIELD(ctck_align_options, kind),
    FIELD(ctck_align_options, keep_repeats),
    {0},
};

static PyObject *core_align(PyObject *module, PyObject *arguments) {
    (void)module;
    enum {
        SCORES,
        TARGETS,
        INPUT_LENGTHS,
        TARGET_LENGTHS,
        TOTALS,
        SPANS,
        PATHS,
        CONFIDENCES,
        STATUS,
        ARRAYS
    };
    array_argument a[ARRAYS] = {0};
    ctck_align_options options = CTCK_INIT(ctck_align_options);
    record given = RECORD(align_fields, &options);
    PyObject *arrays;
    long long threads;
    int failed = !PyArg_ParseTuple(arguments, "OO&L", &arrays, convert_record, &given, &threads) ||
                 !convert_arrays(arrays, a, ARRAYS);
    if (!failed) {
        ctck_alignments output = {sizeof output,  a[TOTALS].given,      a[SPANS].given,
                                  a[PATHS].given, a[CONFIDENCES].given, a[STATUS].given};
        released_call call;
        begin_call(&call, threads);
        failed =
            end_call(&call, ctck_align(&call.context, &options, a[SCORES].given, a[TARGETS].given,
                                       a[INPUT_LENGTHS].given, a[TARGET_LENGTHS].given, &output));
    }
    return finish_with(a, ARRAYS, failed);
}

static const struct_field text_fields[] = {
    FIELD(ctck_text_options, kind),
    FIELD(ctck_text_options, gaps),
    {0},
};

/* Finds the loss, or without one the transcript. Returns 0, or -1 with an exception set. */
static int run_on_text(PyObject *arguments, double *loss, ctck_transcript **transcript) {
    array_argument scores = {0};
    ctck_text_options options = CTCK_INIT(ctck_text_options);
    record given = RECORD(text_fields, &options);
    ctck_vocabulary *vocabulary;
    PyObject *arrays;
    const char *text;
    long long threads;
    int failed = !PyArg_ParseTuple(arguments, "O&OsO&L", convert_vocabulary, &vocabulary, &arrays,
                                   &text, convert_record, &given, &threads) ||
                 !convert_arrays(arrays, &scores, 1);
    if (!failed) {
        released_call call;
        begin_call(&call, threads);
        const ctck_context *context = &call.context;
        failed = end_call(
            &call,
            loss ? ctck_text_loss(context, &options, vocabulary, scores.given, text, loss)
                 : ctck_align_text(context, &options, vocabulary, scores.given, text, transcript));
    }
    release_arrays(&scores, 1);
    return failed ? -1 : 0;
}

static PyObject *gaps_of(const ctck_transcript *t) {
    PyObject *gaps = PyList_New(t->gap_count);
    for (int64_t i = 0; gaps && i < t->gap_count; i++) {
        const ctck_gap *its = &t->gaps[i];
        PyObject *gap =
            Py_BuildValue("sLLd", its->text, its->span.start, its->span.end, its->confidence);
        if (!gap || PyList_SetItem(gaps, i, gap) < 0)
            Py_CLEAR(gaps);
    }
    return gaps;
}

static PyObject *core_align_text(PyObject *module, PyObject *arguments) {
    (void)module;
    ctck_transcript *transcript = NULL;
    if (run_on_text(arguments, NULL, &transcript) == 0) {
        ctck_frame_span misfit = transcript->misfit;
        PyObject *gaps = gaps_of(transcript);
        if (gaps)
            return Py_BuildValue("NN(LL)", present_transcript(transcript), gaps, misfit.start,
                                 misfit.end);
    }
    ctck_transcript_destroy(transcript);
    return NULL;
}

static PyObject *core_text_loss(PyObject *module, PyObject *arguments) {
    (void)module;
    double loss = 0;
    return run_on_text(arguments, &loss, NULL) < 0 ? NULL : PyFloat_FromDouble(loss);
}

PyMethodDef align_functions[] = {
    {"align", core_align, METH_VARARGS, NULL},
    {"align_text", core_align_text, METH_VARARGS, NULL},
    {"text_loss", core_text_loss, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
