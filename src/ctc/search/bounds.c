#include "ctc/search/bounds.h"

#include <math.h>
#include <string.h>

static double bound_for(void *user, const void *state, bool apart) {
    const ctck_bounded_scorer *bounded = user;
    ctck_bound terms[MOST_BOUND_PARTS][2];
    bounded->bound_prefix(user, state, terms);
    double most = bounded->highest[apart];
    for (int part = 0; part < bounded->parts; part++)
        most += terms[part][apart].matched;
    return isnan(most) ? -INFINITY : most;
}

static double bound(void *user, const void *state) { return bound_for(user, state, false); }
static double bound_apart(void *user, const void *state) { return bound_for(user, state, true); }

static int is_apart(void *user, int32_t label) {
    const ctck_bounded_scorer *bounded = user;
    return label < bounded->classes && bounded->labels[0].features[label] & APART;
}

void ctck_complete_scorer(ctck_bounded_scorer *bounded) {
    bounded->scorer.user = bounded;
    bounded->scorer.bound = bound;
    bounded->scorer.is_apart = is_apart;
    bounded->scorer.bound_apart = bound_apart;
    bounded->highest[0] = bounded->highest[1] = -INFINITY;
    for (int32_t label = 0; label < bounded->classes; label++) {
        double *highest = &bounded->highest[is_apart(bounded, label)], term = 0;
        for (int part = 0; part < bounded->parts; part++)
            term += bounded->labels[part].matched[label];
        *highest = term > *highest ? term : *highest;
    }
}

const ctck_bounded_scorer *ctck_bounded_scorer_of(const ctck_scorer *scorer) {
    const ctck_bounded_scorer *bounded = scorer->user;
    return scorer->bound == bound && !memcmp(scorer, &bounded->scorer, sizeof *scorer) ? bounded
                                                                                       : NULL;
}
