/* What every kernel source starts from. */
#pragma once

#include "kernels/kernels.h"
#include "simd/convert.h"

/* const TABLE(name) = {...}; defines this variant's ctck_<name>_kernels. */
#define TABLE(name) ctck_##name##_kernels PASTE(PASTE(ctck_##name##_, ISA), REAL_BITS)

/* Frames in a group. It is the same for both precisions of an instruction set. */
#define GROUP (VECTOR_BYTES == 64 ? MAX_GROUP : MIN_GROUP)

/* Vectors that hold one number for each frame of a group. */
#define GROUP_VECTORS (GROUP / LANES)
