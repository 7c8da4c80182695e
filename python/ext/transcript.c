/* Handing a transcript to Python. */
#include "functions.h"

static PyObject *bytes_of(const void *items, int64_t count, size_t item_bytes) {
    return PyByteArray_FromStringAndSize(items, (Py_ssize_t)((size_t)count * item_bytes));
}

static PyObject *lines_of(const ctck_transcript *t) {
    PyObject *lines = PyList_New(t->line_count);
    for (int64_t i = 0; lines && i < t->line_count; i++) {
        const ctck_line *its = &t->lines[i];
        PyObject *line = Py_BuildValue("sLLdO", its->text, its->span.start, its->span.end,
                                       its->confidence, its->spoken ? Py_True : Py_False);
        if (!line || PyList_SetItem(lines, i, line) < 0)
            Py_CLEAR(lines);
    }
    return lines;
}

PyObject *present_transcript(ctck_transcript *t) {
    PyObject *words = PyList_New(t->word_count);
    for (int64_t i = 0; words && i < t->word_count; i++) {
        PyObject *spoken = !t->word_spoken || t->word_spoken[i] ? Py_True : Py_False;
        PyObject *word = Py_BuildValue("sLLdO", t->words[i].text, t->word_spans[i].start,
                                       t->word_spans[i].end, t->word_confidences[i], spoken);
        if (!word || PyList_SetItem(words, i, word) < 0)
            Py_CLEAR(words);
    }
    PyObject *result = Py_BuildValue(
        "sNNNNN(ddd)L", t->text, bytes_of(t->labels, t->label_count, sizeof *t->labels),
        bytes_of(t->spans, t->label_count, sizeof *t->spans),
        bytes_of(t->confidences, t->label_count, sizeof *t->confidences), words,
        words ? lines_of(t) : NULL, t->score, t->acoustic_score, t->lm_score, t->cut_short);
    ctck_transcript_destroy(t);
    return result;
}
