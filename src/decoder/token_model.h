/* A language model over the tokens themselves. */
#pragma once

#include "decoder/weights.h"

#define NOT_SEEN UINT32_MAX

typedef struct {
    LIST_OF(ctck_term) terms; /* By class. The word is NOT_SEEN where the model skips the token. */
    double bound;
} ctck_token_model;

/* `tokens` starts zeroed. Its `terms` are to be released, whatever happens. */
ctck_status ctck_build_token_model(ctck_token_model *tokens, const ctck_context *context,
                                   const ctck_vocabulary *vocabulary, const ctck_weights *weights);
