/* Searches. A stream is a capsule, which its Python class keeps from being used twice at once. */
#include "functions.h"

#define STREAM "ctckit.stream"

enum { LABELS, LENGTHS, HYPOTHESIS_SCORES, SPANS, CONFIDENCES, STATUS, OUTPUTS };

const struct_field search_fields[] = {
    FIELD(ctck_search_options, blank),
    FIELD(ctck_search_options, kind),
    FIELD(ctck_search_options, keep_repeats),
    FIELD(ctck_search_options, beam_width),
    FIELD(ctck_search_options, beam_threshold),
    FIELD(ctck_search_options, min_log_prob),
    FIELD(ctck_search_options, blank_penalty),
    FIELD(ctck_search_options, best_path),
    FIELD(ctck_search_options, silence),
    FIELD(ctck_search_options, silence_score),
    FIELD(ctck_search_options, merge_silences),
    FIELD(ctck_search_options, recombine),
    CAPSULE(ctck_search_options, scorer, SCORER_CAPSULE),
    FIELD(ctck_search_options, timestamps),
    {0},
};

static const struct_field progress_fields[] = {
    FIELD(ctck_stream_progress, longest),
    FIELD(ctck_stream_progress, stable),
    {0},
};

static ctck_hypotheses hypotheses_in(const array_argument *a) {
    return (ctck_hypotheses){
        sizeof(ctck_hypotheses), a[LABELS].given,      a[LENGTHS].given, a[HYPOTHESIS_SCORES].given,
        a[SPANS].given,          a[CONFIDENCES].given, a[STATUS].given};
}

static PyObject *core_search(PyObject *module, PyObject *arguments) {
    (void)module;
    enum { SCORES, INPUT_LENGTHS, INPUTS };
    array_argument a[INPUTS + OUTPUTS] = {0};
    ctck_search_options options = CTCK_INIT(ctck_search_options);
    record given = RECORD(search_fields, &options);
    PyObject *arrays;
    int greedy;
    long long threads;
    int failed =
        !PyArg_ParseTuple(arguments, "OO&pL", &arrays, convert_record, &given, &greedy, &threads) ||
        !convert_arrays(arrays, a, INPUTS + OUTPUTS);
    if (!failed) {
        ctck_hypotheses output = hypotheses_in(a + INPUTS);
        released_call call;
        begin_call_with(&call, threads, a);
        failed = end_call(
            &call, (greedy ? ctck_greedy : ctck_beam_search)(
                       &call.context, &options, a[SCORES].given, a[INPUT_LENGTHS].given, &output));
    }
    return finish_with(a, INPUTS + OUTPUTS, failed);
}

static void destroy_stream(PyObject *capsule) {
    ctck_beam_stream_destroy(PyCapsule_GetPointer(capsule, STREAM));
}

static int convert_stream(PyObject *capsule, void *stream) {
    return (*(ctck_beam_stream **)stream = PyCapsule_GetPointer(capsule, STREAM)) != NULL;
}

static PyObject *core_stream_create(PyObject *module, PyObject *arguments) {
    (void)module;
    ctck_search_options options = CTCK_INIT(ctck_search_options);
    record given = RECORD(search_fields, &options);
    long long classes;
    ctck_beam_stream *stream;
    if (!PyArg_ParseTuple(arguments, "O&L", convert_record, &given, &classes) ||
        raise_for(ctck_beam_stream_create(NULL, &options, classes, &stream)) < 0)
        return NULL;
    PyObject *capsule = PyCapsule_New(stream, STREAM, destroy_stream);
    if (!capsule)
        ctck_beam_stream_destroy(stream);
    return capsule;
}

static PyObject *core_stream_push(PyObject *module, PyObject *arguments) {
    (void)module;
    array_argument frames = {0};
    ctck_beam_stream *stream;
    PyObject *arrays;
    int failed = !PyArg_ParseTuple(arguments, "O&O", convert_stream, &stream, &arrays) ||
                 !convert_arrays(arrays, &frames, 1);
    if (!failed) {
        released_call call;
        begin_call(&call, 1);
        failed = end_call(&call, ctck_beam_stream_push(&call.context, stream, frames.given));
    }
    return finish_with(&frames, 1, failed);
}

static PyObject *core_stream_progress(PyObject *module, PyObject *capsule) {
    (void)module;
    ctck_beam_stream *stream;
    ctck_stream_progress progress = CTCK_INIT(ctck_stream_progress);
    if (!convert_stream(capsule, &stream) ||
        raise_for(ctck_beam_stream_progress(stream, &progress)) < 0)
        return NULL;
    return dict_of(progress_fields, &progress);
}

static PyObject *core_stream_best(PyObject *module, PyObject *arguments) {
    (void)module;
    array_argument a[OUTPUTS] = {0};
    ctck_beam_stream *stream;
    PyObject *arrays;
    int finish;
    int failed = !PyArg_ParseTuple(arguments, "O&Op", convert_stream, &stream, &arrays, &finish) ||
                 !convert_arrays(arrays, a, OUTPUTS);
    if (!failed) {
        ctck_hypotheses output = hypotheses_in(a);
        failed =
            raise_for((finish ? ctck_beam_stream_finish : ctck_beam_stream_best)(stream, &output));
    }
    return finish_with(a, OUTPUTS, failed);
}

PyMethodDef search_functions[] = {
    {"search", core_search, METH_VARARGS, NULL},
    {"stream_create", core_stream_create, METH_VARARGS, NULL},
    {"stream_push", core_stream_push, METH_VARARGS, NULL},
    {"stream_progress", core_stream_progress, METH_O, NULL},
    {"stream_best", core_stream_best, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
