/* From symbols to text and words. */
#pragma once

#include "text/speller.h"

/* Of the speller's symbols. Its scores are 0. */
ctck_status ctck_write_transcript(const ctck_speller *speller, ctck_transcript **transcript);
