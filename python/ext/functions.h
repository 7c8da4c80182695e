/* The functions of ctckit._core, a table for each file. Their signatures are in _core.pyi. */
#pragma once

#include "bridge.h"

extern PyMethodDef loss_functions[], search_functions[], prefix_functions[], align_functions[],
    classify_functions[], ngram_functions[], vocabulary_functions[], decoder_functions[],
    find_functions[], decoding_functions[], xla_functions[];

/* Of ctck_loss_options, which XLA's attributes fill too. */
extern const struct_field loss_fields[];

/* Of ctck_search_options. */
extern const struct_field search_fields[];

/* For "O&", from a capsule to a ctck_decoder. */
int convert_decoder(PyObject *capsule, void *decoder);
