/* The best weighted score in a set of words, for weights that are not yet known.
 *
 * A weighted score is linear in the model's score and in the number of penalties, and the weight of
 * the first is never negative. So the best word is a corner of the upper convex hull of those
 * pairs, and only the corners are kept. They are seldom more than three.
 */
#pragma once

#include "decoder/weights.h"

typedef struct {
    double nats;
    int32_t penalties;
    int32_t next; /* The place of the corner with the next larger number of penalties, or 0. */
} ctck_corner;

/* Hull i starts at place i. The later corners follow all the first ones, and hulls share them. */
typedef LIST_OF(ctck_corner) ctck_hulls;

/* Gives a zeroed list `count` empty hulls. */
ctck_status ctck_start_hulls(ctck_hulls *hulls, const ctck_context *context, int64_t count);

/* Adds one word to a hull, or all of another hull if `first` is that one's first corner. */
ctck_status ctck_widen_hull(ctck_hulls *hulls, const ctck_context *context, int32_t hull,
                            ctck_corner first);

/* The hull is not empty. */
static inline double best_in_hull(const ctck_hulls *hulls, int32_t hull, const ctck_weights *w) {
    const ctck_corner *corner = &hulls->items[hull];
    double best = weigh(w, corner->nats, corner->penalties);
    while (corner->next) {
        corner = &hulls->items[corner->next];
        best = larger(best, weigh(w, corner->nats, corner->penalties));
    }
    return best;
}
