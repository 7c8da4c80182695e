/* A quick search for a good path with gaps, whose regret is an upper bound on that of the best. */
#pragma once

#include "ctc/align/item.h"

/* It works in the first level's first row. After a cancel, the result means nothing. */
double ctck_regret_with_gaps(const ctck_align_item *a);
