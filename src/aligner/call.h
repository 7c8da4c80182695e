/* What the alignment and the loss of a written text share: its spelling, and its best path. */
#pragma once

#include "aligner/passages.h"

/* Ends each refusal of a text that is too long. */
#define TRY_GAPS "; if only a part of it is spoken, allow gaps"

typedef struct {
    ctck_context context;
    ctck_timed_text t;
    ctck_range own;   /* The text's labels. Where there is a delimiter, one lies on each side. */
    ctck_range taken; /* Those that the best path has. */
    double score;     /* Of that path. */
    bool aligns;      /* Or else it is for the loss. */
    bool allows_gaps, has_gaps;
    ctck_passages passages; /* If it has gaps. The labels are then just theirs. */
} ctck_text_call;

/* Checks the arguments, and spells the text. `call` is zeroed, except for `aligns`. */
ctck_status ctck_begin_text_call(ctck_text_call *call, const ctck_context *context,
                                 const ctck_text_options *options,
                                 const ctck_vocabulary *vocabulary, const ctck_array *scores,
                                 const char *string, const void *result);

/* Frees a call, whatever has happened, and returns `status`. */
ctck_status ctck_end_text_call(ctck_text_call *call, ctck_status status);

/* Aligns the labels, as a whole or passage by passage. The score is -inf if they cannot fit. */
ctck_status ctck_find_text_path(ctck_text_call *call);
