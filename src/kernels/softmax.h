/* The terms of a softmax, e^(x - max), and their sum.
 *
 * The maximum's own term is 1. It stays out of the sum of the rest, which would otherwise round
 * away what a confident model's loss consists of.
 */
#pragma once

#include <math.h>

#include "kernels/across.h"
#include "kernels/exp.h"

/* For scores that are used as given. */
INLINE vint is_bad(int kind, vreal x) {
    return ~((x < INFINITY) & (x >= (kind == CTCK_PROBS ? 0 : -INFINITY)));
}

/* Sets the largest term aside, and returns the one that it displaces. A NaN term comes through. */
INLINE vreal set_aside(vreal *largest, vreal term) {
    vreal smaller = v_min(*largest, term);
    *largest = v_max(term, *largest);
    return smaller;
}

/* Replaces logits with terms, and returns what they add to the rest. */
INLINE vreal take_terms(int count, vreal *x, vreal max, vreal *largest) {
    EACH(i, count) x[i] -= max;
    exp_in_range(count, x);
    vreal sum = set_aside(largest, x[0]);
    EACH(i, count - 1) sum += set_aside(largest, x[i + 1]);
    return sum;
}

/* Rows in lanes: replaces logits with terms, and returns the sum of the rest. */
INLINE vreal softmax_across(vreal *columns, int64_t classes, vreal *top) {
    vreal max = *top = max_down(columns, classes, 1), largest = {0}, rest = {0};
    int64_t class = 0;
    /* Sums of short sums, as rounding errors add up when the terms are equal. */
    for (int64_t whole = classes - classes % IN_STEP; class < whole;) {
        vreal run = {0};
        for (int64_t end = min64(class + 8 * IN_STEP, whole); class < end; class += IN_STEP) {
            vreal x[IN_STEP];
            EACH(i, IN_STEP) x[i] = columns[class + i];
            run += take_terms(IN_STEP, x, max, &largest);
            EACH(i, IN_STEP) columns[class + i] = x[i];
        }
        rest += run;
    }
    for (; class < classes; class ++)
        rest += take_terms(1, &columns[class], max, &largest);
    return rest;
}

/* The functions below take one row of at least LANES classes. Its last vector overlaps. */

INLINE vreal max_along(int type, const void *row, int64_t classes) {
    vreal max[4];
    UNROLL
    for (int i = 0; i < 4; i++)
        max[i] = v_load_as(type, row, classes - LANES);
    int64_t class = 0;
    for (; class + 4 * LANES <= classes; class += 4 * LANES)
        UNROLL
    for (int i = 0; i < 4; i++)
        max[i] = v_max(max[i], v_load_as(type, row, class + i * LANES));
    for (; class + LANES < classes; class += LANES)
        max[0] = v_max(max[0], v_load_as(type, row, class));
    return v_max_across(v_max(v_max(max[0], max[1]), v_max(max[2], max[3])));
}

/* The first class with this score, or 0 if none has it. */
INLINE int64_t first_equal(int type, const void *row, int64_t classes, real score) {
    int64_t class = 0;
    for (; class + 4 * LANES <= classes; class += 4 * LANES) {
        vint equal = {0};
        UNROLL
        for (int i = 0; i < 4; i++)
            equal |= v_load_as(type, row, class + i * LANES) == score;
        if (v_any(equal))
            break;
    }
    for (; class < classes; class += LANES) {
        int64_t first = min64(class, classes - LANES);
        unsigned bits = v_bits(v_load_as(type, row, first) == score);
        if (bits)
            return first + __builtin_ctz(bits);
    }
    return 0;
}

/* Rows that are fetched while arithmetic hides their latency. They need not exist. */
typedef struct {
    uintptr_t read, write;
    int64_t write_bytes; /* Of an element. */
} rows_ahead;

INLINE void fetch_ahead(int type, rows_ahead ahead, int64_t class, int count, bool writes) {
    UNROLL
    for (int i = 0; i < count; i += ALIGNMENT / (int)type_bytes(type)) {
        __builtin_prefetch((const void *)(ahead.read + (uintptr_t)((class + i) * type_bytes(type))),
                           0, 2);
    }
    UNROLL
    for (int i = 0; writes && i < count; i += ALIGNMENT / (int)sizeof(real))
        __builtin_prefetch(
            (const void *)(ahead.write + (uintptr_t)((class + i) * ahead.write_bytes)), 1, 2);
}

typedef struct {
    int64_t best; /* The first class with the largest logit. */
    real top;     /* That logit. */
    real rest;
} row_softmax;

/* The terms of `count` vectors from `class` on, into `terms` unless it is null, and into `x`. */
INLINE void terms_at(int type, const void *row, int64_t class, int count, real top, real *terms,
                     vreal *x) {
    EACH(i, count) x[i] = v_load_as(type, row, class + i * LANES) - top;
    exp_in_range(count, x);
    if (terms) {
        EACH(i, count) v_store(terms + class + i * LANES, x[i]);
    }
}

/* Fills `terms`, unless it is null. */
INLINE row_softmax softmax_along(int type, const void *row, int64_t classes, real *terms,
                                 rows_ahead ahead) {
    enum { STEP = IN_STEP * LANES, RUN = 16 * STEP };
    real top = max_along(type, row, classes)[0];
    int64_t best = first_equal(type, row, classes, top), class = 0,
            whole = classes - classes % STEP;
    vreal rest = {0}, lost = {0}, x[IN_STEP];
    while (class < whole) {
        vreal run = lost;
        for (int64_t end = min64(class + RUN, whole); class < end; class += STEP) {
            fetch_ahead(type, ahead, class, STEP, terms != NULL);
            terms_at(type, row, class, IN_STEP, top, terms, x);
            if (__builtin_expect(class == best - best % STEP, 0)) {
                EACH(i, IN_STEP)
                x[i] = v_keep(vi_lanes() != (lane_int)(best - class - i * LANES), x[i]);
            }
            run += (x[0] + x[1]) + (x[2] + x[3]);
        }
        /* What this sum rounds away starts the next run. */
        vreal sum = rest + run;
        lost = run - (sum - rest);
        rest = sum;
    }
    for (; class < classes; class += LANES) {
        int64_t first = min64(class, classes - LANES);
        fetch_ahead(type, ahead, first, LANES, terms != NULL);
        terms_at(type, row, first, 1, top, terms, x);
        rest += v_keep((vi_lanes() >= (lane_int)(class - first)) &
                           (vi_lanes() != (lane_int)(best - first)),
                       x[0]);
    }
    /* The term that was left out is NaN if the top is not finite. */
    return (row_softmax){best, top, isfinite(top) ? v_sum_across(rest)[0] : NAN};
}
