/* Every kernel, on every instruction set and precision, against plain C. Each buffer has the exact
 * size that the kernel is promised, and ends at a guard page. */
#pragma once

#include "../reference.h"
#include "kernels/kernels.h"

typedef struct {
    const ctck_kernels *kernels, *wide;
    int real; /* A ctck_type. */
    int64_t bytes, lanes, group;
    double tolerance;
} variant;

/* Random frames, with the columns of a random target. */
typedef struct {
    problem p;
    ctck_frames frames;
    int32_t *by_position, blank_column;
    int64_t cells;
} sample;

sample random_sample(const variant *v, int64_t classes, int64_t frames, int64_t labels);
sample sample_of(const variant *v, int type, int kind, int64_t classes, int64_t frames,
                 int64_t labels);

/* Every count of classes to well past FEW_CLASSES, and then some. */
#define MOST_CLASSES 1100
static inline int64_t next_classes(int64_t classes) { return classes + (classes < 260 ? 1 : 61); }

void check_loss_kernels(const variant *v);
void check_search_kernels(const variant *v);
void check_prefix_kernels(const variant *v);
