/* Handing a transcript to Python. */
#pragma once

#include "bridge.h"

/* Returns a transcript that has its times as `_core.Timed`, and destroys it. */
PyObject *present_transcript(ctck_transcript *transcript);
