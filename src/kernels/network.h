/* A sorting network in float32, which a kernel in float64 may call for its twice as many lanes. */
#pragma once

#include "kernels/variant.h"

#define ctck_sort_keys PASTE(ctck_sort_keys_, ISA)

/* Sorts the bits of positive normal floats, highest first. There are MOST_PRESORTED, or half that.
 */
void ctck_sort_keys(int32_t *keys, int64_t count);
