#pragma once

#include "ctckit.h"

/* A decoder's own searches: a batch, and a stream with commits. */
void fuzz_decoding(const ctck_decoder *decoder, int64_t classes);
