/* What other files of the extension need of vocabularies. */
#pragma once

#include "bridge.h"

/* From a capsule to a `ctck_vocabulary *`, for "O&". */
int convert_vocabulary(PyObject *capsule, void *vocabulary);

/* Returns a transcript as `_core.Written`, and destroys it. */
PyObject *present(ctck_transcript *transcript);
