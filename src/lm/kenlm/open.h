/* Making a model of a KenLM binary. */
#pragma once

#include "lm/model.h"
#include "os/mapping.h"

/* Any binary starts so, of whatever version. */
#define KENLM_START "mmap lm "

/* `file` is a mapping, or else a block from the context's allocator. It is the model's, or is given
 * back if this fails. */
ctck_status ctck_kenlm_open(const ctck_context *context, ctck_mapping file, bool is_mapped,
                            ctck_ngram_model **model);
