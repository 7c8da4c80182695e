/* What the files of the extension share. Each has a table of functions of ctckit._core, whose
 * signatures are in _core.pyi. */
#pragma once

#include "bridge.h"

extern PyMethodDef loss_functions[], search_functions[], prefix_functions[], align_functions[],
    classify_functions[], ngram_functions[], vocabulary_functions[], decoder_functions[],
    find_functions[], decoding_functions[], xla_functions[];

/* Of ctck_loss_options, which XLA's attributes fill too. */
extern const struct_field loss_fields[];

/* Of ctck_search_options. */
extern const struct_field search_fields[];

/* The names of the capsules that hold a ctck_ngram_model and a ctck_scorer. */
#define NGRAM_CAPSULE "ctckit.ngram"
#define SCORER_CAPSULE "ctckit.scorer"

/* For "O&", from a capsule to a pointer. */
int convert_vocabulary(PyObject *capsule, void *vocabulary);
int convert_decoder(PyObject *capsule, void *decoder);

/* Returns a transcript that has its times as `_core.Timed`, and destroys it. */
PyObject *present_transcript(ctck_transcript *transcript);
