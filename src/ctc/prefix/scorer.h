/* One item's scores, as the prefix scorer keeps them. */
#pragma once

#include "kernels/prefix.h"

struct ctck_prefix_scorer {
    ctck_context context; /* For its allocator. */
    uint64_t serial;      /* Tells it from every other, also from a later one at its address. */
    const ctck_prefix_kernels *kernels;
    int64_t frames, classes, blank;
    int64_t length;  /* Of a column or a row. It has room for the paths after the last frame. */
    double *columns; /* Of the normalised frames. They are zero past the last. */
    /* Normalising a frame divides every path by the same number. This is ln of their product. */
    double log_factor;
};

static inline double *column_of(const ctck_prefix_scorer *scorer, int64_t class) {
    return scorer->columns + class * scorer->length;
}
