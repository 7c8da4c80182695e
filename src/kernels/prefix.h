/* The kernels of the prefix scorer, which are in float64 alone.
 *
 * A column holds one class's log2-probability on each frame. A row holds a scaled number for each
 * frame: all the mantissas, which are in [1, 2), and then all the powers. Both have `length`
 * frames, a multiple of PREFIX_GROUP, and are aligned.
 */
#pragma once

#include "kernels/kernels.h"

/* The doubles of a cache line. So many frames are stored, and prefixes extended, at once. */
#define PREFIX_GROUP 8

/* The log2-probability, or the power, that stands for zero. */
#define PREFIX_ZERO (-1e300)

typedef struct {
    const double *column; /* Of the new label. */
    const double *inflow; /* A row: the parent's paths on which that label may start. */
    /* Rows to fill, with the paths before each frame: all, and those that end in the blank. */
    double *total, *blank;
} ctck_extension;

typedef struct ctck_prefix_kernels {
    /* Normalises 1 to PREFIX_GROUP frames, and writes a whole group of each class's column, which
     * lie `length` apart. `log_sums`, a group long, gets ln of each frame's sum over its best. */
    void (*store)(const ctck_frames *frames, const ctck_summary *summaries, double *columns,
                  int64_t length, double *log_sums);

    /* Runs the forward recursion for each of `count` new prefixes. */
    void (*extend)(const ctck_extension *extensions, int64_t count, const double *blank_column,
                   int64_t length);

    /* For each of `count` classes, ln of the sum over the frames of the row times its column. */
    void (*score)(const double *row, const double *columns, int64_t length, const int32_t *classes,
                  int64_t count, double *scores);
} ctck_prefix_kernels;
