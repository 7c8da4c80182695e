/* The kernels of the classification losses and the selections; see kernels.h. */
#pragma once

#include "base/array.h"

/* A long row is worked on in pieces of this many classes, which threads can share. */
#define PIECE_CLASSES (INT64_C(1) << 16)

/* ---- Losses ---- */

/* Beside the three ctck_kinds of cross entropy. */
#define SUM_SQUARED 3

typedef struct {
    ctck_rows scores, grad; /* The gradient's data may be null, or the scores'. */
    int64_t classes;
    int kind;
    bool softmax_grad;
    bool streams; /* See worth_streaming. */
    double grad_scale, input_scale, epsilon;
} ctck_class_job;

static inline ctck_class_job class_job_from(const ctck_class_job *job, int64_t row) {
    ctck_class_job later = *job;
    later.scores = rows_from(job->scores, row);
    if (job->grad.data)
        later.grad = rows_from(job->grad, row);
    return later;
}

/* Of a row, or of a piece of one. */
typedef struct {
    double top;
    double rest; /* The softmax's, or the sum of squares, or 0. NaN for a bad number. */
    int64_t best;
} ctck_row_measure;

/* A row's gradient is `scale` times a dense part, whose entry at the label is `at_label`. */
typedef struct {
    double loss, top, scale, at_label;
} ctck_row_verdict;

typedef struct {
    /* Whole rows, of less than two pieces, from the job's first. A negative label is ignored. The
     * three arrays are padded to MAX_LANES; `losses` and `scratch`, a row, are reals. */
    void (*rows)(const ctck_class_job *job, int count, const int32_t *labels, void *losses,
                 int32_t *bests, void *scratch);

    /* The three steps for a longer row, which is the job's first. A piece has at least MAX_LANES.
     */
    ctck_row_measure (*measure)(const ctck_class_job *job, ctck_range piece, int64_t label);
    ctck_row_verdict (*judge)(const ctck_class_job *job, const ctck_row_measure *pieces,
                              int64_t count, double label_score, int64_t *best);
    void (*write)(const ctck_class_job *job, ctck_range piece, int64_t label,
                  ctck_row_verdict verdict);
} ctck_class_loss_kernels;

/* ---- Selections ----
 *
 * Each value becomes an integer key of 32 bits, or 64 for a type that wide, and the largest keys
 * are selected. Equal keys go to the lowest index first.
 */

typedef struct {
    ctck_rows rows; /* Floating, uint8, or an integer type of 32 bits or more. */
    int64_t classes, k;
    bool smallest;
    bool nan_first; /* NaN is selected first, even among the smallest. */
} ctck_select_job;

typedef struct {
    void *keys;
    int32_t *indices;
} ctck_keyed;

typedef struct {
    /* Rows of up to FEW_CLASSES. Row i's j-th index goes to indices[j * stride + i], where `stride`
     * is `count` rounded up to MAX_LANES. */
    void (*short_rows)(const ctck_select_job *job, int count, int32_t *indices);

    /* Lists candidates from a piece of the first row, of at least MAX_LANES, in the order of their
     * indices, and returns how many. They include its best k. `list` has room for the piece and
     * MAX_LANES more, and `maxima` for a key in 16 and as many more. */
    int64_t (*sift)(const ctck_select_job *job, ctck_range piece, ctck_keyed list, void *maxima);

    /* Keeps the best k of `count` >= k, in the order that they have. */
    void (*keep)(ctck_keyed list, int64_t count, int64_t k);

    /* Returns the indices best first, in one of the two lists, which have room for MAX_LANES more.
     * It returns null if stop(user) says so between two passes. */
    const int32_t *(*sort)(ctck_keyed list, int64_t count, ctck_keyed spare, bool (*stop)(void *),
                           void *user);
} ctck_select_kernels;
