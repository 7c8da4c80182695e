/* A decoder's searches. A stream is a capsule, whose Python class keeps the decoder alive, and
 * keeps the stream from being used twice at once. */
#include "functions.h"

#define STREAM "ctckit.decoder_stream"

/* A list for each item. It destroys all the transcripts. */
static PyObject *present_batch(ctck_transcript **transcripts, Py_ssize_t items, Py_ssize_t paths) {
    PyObject *batch = PyList_New(items);
    for (Py_ssize_t item = 0; item < items; item++) {
        PyObject *list = batch ? PyList_New(0) : NULL;
        if (!list || PyList_SetItem(batch, item, list) < 0)
            Py_CLEAR(batch);
        for (Py_ssize_t i = item * paths; i < (item + 1) * paths && transcripts[i]; i++) {
            if (!batch) {
                ctck_transcript_destroy(transcripts[i]);
                continue;
            }
            PyObject *presented = present_transcript(transcripts[i]);
            if (!presented || PyList_Append(list, presented) < 0)
                Py_CLEAR(batch);
            Py_XDECREF(presented);
        }
    }
    return batch;
}

static PyObject *core_decode(PyObject *module, PyObject *arguments) {
    (void)module;
    enum { SCORES, INPUT_LENGTHS, ARRAYS };
    array_argument a[ARRAYS] = {0};
    ctck_search_options options = CTCK_INIT(ctck_search_options);
    record given = RECORD(search_fields, &options);
    ctck_decoder *decoder;
    ctck_transcript **transcripts = NULL;
    PyObject *arrays;
    Py_ssize_t paths;
    long long threads;
    int failed = !PyArg_ParseTuple(arguments, "O&OO&nL", convert_decoder, &decoder, &arrays,
                                   convert_record, &given, &paths, &threads) ||
                 !convert_arrays(arrays, a, ARRAYS);
    Py_ssize_t items = (Py_ssize_t)a[SCORES].array.shape[0];
    if (!failed && !(transcripts = PyMem_Calloc((size_t)items, (size_t)paths * sizeof(void *)))) {
        PyErr_NoMemory();
        failed = 1;
    }
    if (!failed) {
        released_call call;
        begin_call(&call, threads);
        failed = end_call(&call, ctck_decoder_decode_batch(&call.context, &options, decoder,
                                                           a[SCORES].given, a[INPUT_LENGTHS].given,
                                                           paths, transcripts));
    }
    release_arrays(a, ARRAYS);
    /* A signal may have come too late to stop the call. */
    for (Py_ssize_t i = 0; failed && transcripts && i < items * paths; i++)
        ctck_transcript_destroy(transcripts[i]);
    PyObject *batch = failed ? NULL : present_batch(transcripts, items, paths);
    PyMem_Free(transcripts);
    return batch;
}

static void destroy_stream(PyObject *capsule) {
    ctck_decoder_stream_destroy(PyCapsule_GetPointer(capsule, STREAM));
}

static int convert_stream(PyObject *capsule, void *stream) {
    return (*(ctck_decoder_stream **)stream = PyCapsule_GetPointer(capsule, STREAM)) != NULL;
}

static PyObject *core_stream_create(PyObject *module, PyObject *arguments) {
    (void)module;
    ctck_search_options options = CTCK_INIT(ctck_search_options);
    record given = RECORD(search_fields, &options);
    ctck_decoder *decoder;
    long long classes, max_delay;
    ctck_decoder_stream *stream;
    if (!PyArg_ParseTuple(arguments, "O&O&LL", convert_decoder, &decoder, convert_record, &given,
                          &classes, &max_delay) ||
        raise_for(ctck_decoder_stream_create(NULL, &options, decoder, classes, max_delay, &stream)))
        return NULL;
    PyObject *capsule = PyCapsule_New(stream, STREAM, destroy_stream);
    if (!capsule)
        ctck_decoder_stream_destroy(stream);
    return capsule;
}

static PyObject *core_stream_push(PyObject *module, PyObject *arguments) {
    (void)module;
    array_argument frames = {0};
    ctck_decoder_stream *stream;
    PyObject *arrays;
    int failed = !PyArg_ParseTuple(arguments, "O&O", convert_stream, &stream, &arrays) ||
                 !convert_arrays(arrays, &frames, 1);
    if (!failed) {
        released_call call;
        begin_call(&call, 1);
        failed = end_call(&call, ctck_decoder_stream_push(&call.context, stream, frames.given));
    }
    return finish_with(&frames, 1, failed);
}

static PyObject *read_with(ctck_status (*read)(ctck_decoder_stream *, ctck_transcript **),
                           PyObject *capsule) {
    ctck_decoder_stream *stream;
    ctck_transcript *transcript;
    if (!convert_stream(capsule, &stream) || raise_for(read(stream, &transcript)))
        return NULL;
    return present_transcript(transcript);
}

static PyObject *core_stream_best(PyObject *module, PyObject *capsule) {
    (void)module;
    return read_with(ctck_decoder_stream_best, capsule);
}

static PyObject *core_stream_commit(PyObject *module, PyObject *capsule) {
    (void)module;
    return read_with(ctck_decoder_stream_commit, capsule);
}

static PyObject *core_stream_finish(PyObject *module, PyObject *capsule) {
    (void)module;
    return read_with(ctck_decoder_stream_finish, capsule);
}

PyMethodDef decoding_functions[] = {
    {"decode", core_decode, METH_VARARGS, NULL},
    {"decoder_stream_create", core_stream_create, METH_VARARGS, NULL},
    {"decoder_stream_push", core_stream_push, METH_VARARGS, NULL},
    {"decoder_stream_best", core_stream_best, METH_O, NULL},
    {"decoder_stream_commit", core_stream_commit, METH_O, NULL},
    {"decoder_stream_finish", core_stream_finish, METH_O, NULL},
    {NULL, NULL, 0, NULL},
};
