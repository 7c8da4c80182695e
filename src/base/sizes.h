/* Limits, ranges, and sizes that saturate where they would overflow. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAX_CLASSES (INT64_C(1) << 24)
#define MAX_LENGTH INT64_C(0x7fffffff) /* Of B, T and L. */
#define MAX_THREADS 1024

/* A cache line, and the widest vector. */
#define ALIGNMENT 64

static inline int64_t min64(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t max64(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }
static inline int64_t round_up(int64_t a, int64_t b) { return ceil_div(a, b) * b; }

/* Unlike fmax and fmin, these take one instruction. They give `b` if either is NaN. */
static inline double larger(double a, double b) { return a > b ? a : b; }
static inline double smaller(double a, double b) { return a < b ? a : b; }

/* [begin, end), which is empty if end <= begin. */
typedef struct {
    int64_t begin, end;
} ctck_range;

static inline ctck_range intersect(ctck_range a, ctck_range b) {
    return (ctck_range){max64(a.begin, b.begin), min64(a.end, b.end)};
}

static inline int64_t length_of(ctck_range range) { return max64(range.end - range.begin, 0); }

/* SIZE_MAX stands for any size that is too large, and no allocation of it succeeds. */
static inline size_t size_add(size_t a, size_t b) {
    size_t sum;
    return __builtin_add_overflow(a, b, &sum) ? SIZE_MAX : sum;
}

static inline size_t size_times(size_t bytes, int64_t count) {
    size_t product;
    return __builtin_mul_overflow(bytes, count, &product) ? SIZE_MAX : product;
}

static inline size_t size_aligned(size_t bytes) {
    return bytes > SIZE_MAX - ALIGNMENT ? SIZE_MAX
                                        : (bytes + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
}

/* The first aligned address after `start`, in a block that has ALIGNMENT bytes to spare. */
static inline void *aligned_from(void *start) {
    return (char *)start + (ALIGNMENT - (uintptr_t)start % ALIGNMENT);
}

/* Lays out an arena: adds an aligned block to `*used`, and returns its offset. */
static inline size_t reserve(size_t *used, size_t bytes) {
    size_t offset = *used;
    *used = size_add(offset, size_aligned(bytes));
    return offset;
}

/* The least radix in which `levels` digits number all segments. */
static inline int64_t radix_for(int64_t segments, int64_t levels) {
    if (levels == 1)
        return segments;
    for (int64_t radix = max64((int64_t)pow((double)segments, 1 / (double)levels), 2);; radix++) {
        int64_t numbered = 1;
        for (int64_t level = 0; level < levels && numbered < segments; level++)
            numbered *= radix;
        if (numbered >= segments)
            return radix;
    }
}
