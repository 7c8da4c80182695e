/* Writing a model as ARPA text that reads back to the same scores, bit for bit. */
#pragma once

#include "lm/model.h"

bool ctck_arpa_write(const ctck_ngram_model *base, ctck_writer *write, void *sink);
