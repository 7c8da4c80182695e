/* The functions of a model that was read from ARPA text. */
#pragma once

#include "lm/model.h"

extern const ctck_ngram_kind ctck_arpa_kind;
