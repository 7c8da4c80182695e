/* Finding out which states may lie on a best path. docs/algorithms.md has the proof. */
#pragma once

#include "ctc/align/row.h"

/* They admit every state where finding better ones would cost more than it saves. It uses the
 * memory of the levels' rows. */
void ctck_find_bounds(const ctck_align_item *a, ctck_align_bounds *bounds);
