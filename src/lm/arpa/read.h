/* Reading a model from ARPA text. */
#pragma once

#include "lm/model.h"

ctck_status ctck_arpa_read(const ctck_context *context, ctck_byte_source *read, void *source,
                           ctck_ngram_model **model);
