/* The terms of a softmax, e^(x - max), and their sum, for rows in lanes. long_rows.h has long rows.
 *
 * The maximum's own term is 1. It stays out of the sum of the rest, which would otherwise round
 * away what a confident model's loss consists of.
 */
#pragma once

#include <math.h>

#include "kernels/exp.h"
#include "kernels/short_rows.h"

INLINE vint is_nan(vreal x) { return x != x; /* NOLINT(misc-redundant-expression) */ }

/* For scores that are used as given. */
INLINE vint is_bad(int kind, vreal x) {
    return ~((x < INFINITY) & (x >= (kind == CTCK_PROBS ? 0 : -INFINITY)));
}

/* What the gradient has beside the posteriors, for such scores. */
INLINE vreal dense_part(int kind, bool softmax_grad, vreal x) {
    if (!softmax_grad)
        return v_splat(0);
    return kind == CTCK_PROBS ? x : exp_any(x);
}

/* The first of `count` vectors that equals `top`, lane by lane, or the first NaN. */
INLINE vint first_down(const vreal *x, int64_t count, vreal top) {
    vint index = vi_splat((lane_int)count), first = {0};
    vreal sum = {0};
    for (int64_t i = count - 1; i >= 0; i--) {
        index -= 1;
        first = (vint)v_select(x[i] == top, (vreal)index, (vreal)first);
        sum += x[i];
    }
    for (int64_t i = v_any(is_nan(sum)) ? count - 1 : -1; i >= 0; i--)
        first = (vint)v_select(is_nan(x[i]), (vreal)vi_splat((lane_int)i), (vreal)first);
    return first;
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
INLINE vreal softmax_of_short_rows(vreal *columns, int64_t classes, vreal *top, upcoming ahead) {
    vreal max = *top = max_down(columns, classes, 1), largest = {0}, rest = {0};
    int64_t class = 0;
    /* Sums of short sums, as rounding errors add up when the terms are equal. */
    for (int64_t whole = classes - classes % IN_STEP; class < whole;) {
        vreal run = {0};
        for (int64_t end = min64(class + 8 * IN_STEP, whole); class < end; class += IN_STEP) {
            vreal x[IN_STEP];
            fetch_some(&ahead, IN_STEP * VECTOR_BYTES);
            EACH(i, IN_STEP) x[i] = columns[class + i];
            run += take_terms(IN_STEP, x, max, &largest);
            EACH(i, IN_STEP) columns[class + i] = x[i];
        }
        rest += run;
    }
    fetch_all(ahead);
    for (; class < classes; class ++)
        rest += take_terms(1, &columns[class], max, &largest);
    return rest;
}
