/* The terms of a softmax, e^(x - max), and their sum.
 *
 * The maximum's own term is 1. It stays out of the sum of the rest, which would otherwise round
 * away what a confident model's loss consists of.
 */
#pragma once

#include <math.h>

#include "kernels/across.h"
#include "kernels/exp.h"

/* Sets the largest term aside, and returns the one that it displaces. A NaN term comes through. */
INLINE vreal set_aside(vreal *largest, vreal term) {
    vreal smaller = v_min(*largest, term);
    *largest = v_max(term, *largest);
    return smaller;
}

/* Rows in lanes: replaces logits with terms, and returns the sum of the rest. */
INLINE vreal softmax_across(vreal *columns, int64_t classes, vreal *top) {
    vreal max = *top = max_down(columns, classes, 1), largest = {0}, rest = {0};
    /* Sums of short sums, as rounding errors add up when the terms are equal. */
    for (int64_t first = 0; first < classes; first += 8) {
        vreal sum = {0};
        for (int64_t class = first, end = min64(first + 8, classes); class < end; class ++) {
            columns[class] = exp_nonpositive(columns[class] - max);
            sum += set_aside(&largest, columns[class]);
        }
        rest += sum;
    }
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

/* Rows to fetch while the arithmetic of this one hides their latency. They need not exist. */
typedef struct {
    uintptr_t read, write;
    int64_t write_bytes; /* Of an element. */
} rows_ahead;

INLINE void fetch_ahead(int type, rows_ahead ahead, int64_t class, int count) {
    UNROLL
    for (int i = 0; i < count; i += ALIGNMENT / (int)type_bytes(type))
        __builtin_prefetch((const void *)(ahead.read + (uintptr_t)((class + i) * type_bytes(type))),
                           0, 2);
    UNROLL
    for (int i = 0; i < count; i += ALIGNMENT / (int)sizeof(real))
        __builtin_prefetch(
            (const void *)(ahead.write + (uintptr_t)((class + i) * ahead.write_bytes)), 1, 2);
}

/* Fills `terms`, and returns the sum of the rest. */
INLINE double softmax_along(int type, const void *row, int64_t classes, real *terms, real *top,
                            rows_ahead ahead) {
    enum { STEP = 4 * LANES, RUN = 16 * STEP };
    vreal max = max_along(type, row, classes), largest = {0}, sum = {0};
    *top = max[0];
    double rest = 0;
    int64_t class = 0, whole = classes - classes % STEP;
    while (class < whole) {
        vreal run = {0};
        for (int64_t end = min64(class + RUN, whole); class < end; class += STEP) {
            fetch_ahead(type, ahead, class, STEP);
            vreal four[4];
            UNROLL
            for (int i = 0; i < 4; i++) {
                vreal term = exp_nonpositive(v_load_as(type, row, class + i * LANES) - max);
                v_store(terms + class + i * LANES, term);
                four[i] = set_aside(&largest, term);
            }
            run += (four[0] + four[1]) + (four[2] + four[3]);
        }
        rest += v_sum_across(run)[0];
    }
    fetch_ahead(type, ahead, class, STEP);
    for (; class < classes; class += LANES) {
        int64_t first = min64(class, classes - LANES);
        vreal term = exp_nonpositive(v_load_as(type, row, first) - max);
        v_store(terms + first, term);
        sum += set_aside(&largest, v_keep(vi_lanes() >= (lane_int)(class - first), term));
    }
    /* Each lane has set one aside. Only one 1 among them is the maximum's. */
    vint ones = largest == 1;
    return rest + v_sum_across(sum + v_keep(~ones, largest))[0] +
           (v_sum_across(v_keep(ones, largest))[0] - 1);
}
