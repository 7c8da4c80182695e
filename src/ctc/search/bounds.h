/* Bounds on a scorer's bonuses, by label as well as by prefix.
 *
 * A bound is the sum of a term of the prefix and a term of the label. Each has two, and a set of
 * features as bits. The `matched` terms apply if the prefix has all of the label's features, and
 * otherwise the `unmatched` ones, which are no higher. So a scorer that walks a trie can give a
 * high bound to the few labels that may continue a prefix there, and a low one to the thousands of
 * others. A scorer that walks two tries has a part for each, and the parts' bounds are summed.
 */
#pragma once

#include "kernels/kernels.h"

/* A label with this feature meets a prefix's second term, and any other label its first. A label
 * has it in every part or in none. */
#define APART (UINT64_C(1) << 63)

static inline double bound_between(ctck_bound prefix, ctck_bound label) {
    return label.features & ~prefix.features ? prefix.unmatched + label.unmatched
                                             : prefix.matched + label.matched;
}

static inline ctck_bound bound_at(const ctck_bounds *bounds, int64_t i) {
    return (ctck_bound){bounds->unmatched[i], bounds->matched[i], bounds->features[i]};
}

static inline void set_bound(const ctck_bounds *bounds, int64_t i, ctck_bound bound) {
    bounds->unmatched[i] = bound.unmatched;
    bounds->matched[i] = bound.matched;
    bounds->features[i] = bound.features;
}

/* A scorer with such bounds. Its functions get the address of this as their `user`. */
typedef struct {
    ctck_scorer scorer;
    int64_t classes;
    int parts;
    ctck_bounds labels[MOST_BOUND_PARTS]; /* Padded to MAX_LANES. */
    void (*bound_prefix)(void *user, const void *state, ctck_bound terms[][2]);
    double highest[2]; /* Of the labels' terms, without APART and with it. */
} ctck_bounded_scorer;

/* Sets `highest`, and the scorer's `user` and the three functions by which the public interface
 * gives bounds. The rest is filled. */
void ctck_complete_scorer(ctck_bounded_scorer *bounded);

/* What the scorer is a copy of, or null. Programs may copy a scorer and replace its functions, with
 * a header of any version, which is why these bounds are not fields of it. */
const ctck_bounded_scorer *ctck_bounded_scorer_of(const ctck_scorer *scorer);
