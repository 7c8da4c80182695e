/* Labels of a written text that count only where the model emits them. */
#pragma once

#include "aligner/call.h"

bool ctck_has_optional_labels(const ctck_timed_text *t);

/* Leaves out those that the model does not emit along the path. */
ctck_status ctck_drop_silent_labels(ctck_text_call *call);
