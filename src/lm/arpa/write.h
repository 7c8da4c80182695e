/* Writing a model as ARPA text that reads back to the same scores, bit for bit. */
#pragma once

#include <stdbool.h>

#include "ctckit.h"

/* It stops and returns false once `write` does. */
bool ctck_ngram_write(const ctck_ngram_model *model,
                      bool (*write)(void *sink, const char *text, size_t bytes), void *sink);
