/* A language model over the tokens themselves. */
#pragma once

#include "decoder/matching.h"

#define NOT_SEEN UINT32_MAX

typedef struct {
    LIST_OF(ctck_term) terms; /* By class. The word is NOT_SEEN where the model skips the token. */
} ctck_token_model;

/* `tokens` starts zeroed. It is to be freed whatever happens. */
ctck_status ctck_build_token_model(ctck_token_model *tokens, const ctck_speller *speller,
                                   const ctck_lm *lm, bool nemo);
void ctck_free_token_model(ctck_token_model *tokens, const ctck_context *context);
