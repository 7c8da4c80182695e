/* One item's scores, for a vocabulary. */
#pragma once

#include "text/vocabulary.h"

ctck_status ctck_check_classes(const ctck_vocabulary *vocabulary, int64_t classes);

/* Checks [T, C] scores on the CPU against the vocabulary, and describes them as [1, T, C]. */
ctck_status ctck_batch_of_one(const ctck_vocabulary *vocabulary, const ctck_array *scores,
                              ctck_array *batch);
