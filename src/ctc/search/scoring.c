#include "ctc/search/scoring.h"

#include <math.h>
#include <string.h>

/* Asks the scorer about a new node, whose state is filled. */
static void score_node(const ctck_beam *beam, ctck_scoring *scoring, double bonus) {
    const ctck_scorer *scorer = &beam->settings.scorer;
    scoring->bonus = bonus;
    scoring->look_ahead = scorer->look_ahead ? scorer->look_ahead(scorer->user, scoring->state) : 0;
    if (beam->bounded) {
        beam->bounded->bound_prefix(scorer->user, scoring->state, scoring->bounds);
        return;
    }
    double most = scorer->bound ? scorer->bound(scorer->user, scoring->state) : INFINITY;
    double apart = scorer->is_apart ? scorer->bound_apart(scorer->user, scoring->state) : most;
    scoring->bounds[0][0] = (ctck_bound){most, most, 0};
    scoring->bounds[0][1] = (ctck_bound){apart, apart, 0};
}

void ctck_score_root(const ctck_beam *beam, ctck_node *root) {
    beam->settings.scorer.start(beam->settings.scorer.user, scoring_of(root)->state);
    score_node(beam, scoring_of(root), 0);
}

/* Where the scorer's state goes when a slot is grown. That of the frame's best class is kept, as
 * most of those prefixes enter the beam. */
static inline int64_t cache_place(const ctck_beam *beam, int64_t slot, bool is_best) {
    return is_best ? min64(slot, cached_slots(beam)) : cached_slots(beam);
}

void ctck_score_child(const ctck_beam *beam, ctck_node *node, int64_t slot, bool is_best) {
    const ctck_scorer *scorer = &beam->settings.scorer;
    const ctck_scoring *parent = scoring_at(beam, slot);
    ctck_scoring *child = scoring_of(node);
    int64_t place = cache_place(beam, slot, is_best);
    if (place < cached_slots(beam)) {
        memcpy(child->state, beam->cached_states + place * state_stride(beam), scorer->state_bytes);
        score_node(beam, child, beam->cached_bonuses[place]);
    } else {
        double bonus = scorer->extend(scorer->user, parent->state, node->label, child->state);
        score_node(beam, child, parent->bonus + bonus);
    }
}

/* Copies a prefix's term to its slot, and returns `highest` raised to it. */
static inline ctck_bound place_term(const ctck_bounds *bounds, int64_t slot, ctck_bound term,
                                    double score, ctck_bound highest) {
    term = (ctck_bound){score + term.unmatched, score + term.matched, term.features | APART};
    set_bound(bounds, slot, term);
    return (ctck_bound){larger(term.unmatched, highest.unmatched),
                        larger(term.matched, highest.matched), term.features | highest.features};
}

void ctck_bound_prefixes(ctck_beam *beam) {
    for (int part = 0; part < beam->parts; part++) {
        const ctck_bounds most = beam->prefix_bounds[0][part], apart = beam->prefix_bounds[1][part];
        ctck_bound highest = {-INFINITY, -INFINITY, APART}, highest_apart = highest;
        for (int64_t slot = 0, count = beam->count; slot < count; slot++) {
            const ctck_scoring *scoring = scoring_at(beam, slot);
            const ctck_bound *terms = scoring->bounds[part];
            double score = part ? 0 : beam->now.total[slot] + scoring->bonus;
            highest = place_term(&most, slot, terms[0], score, highest);
            highest_apart = place_term(&apart, slot, terms[1], score, highest_apart);
        }
        beam->highest[part][0] = highest;
        beam->highest[part][1] = highest_apart;
    }
}

int64_t ctck_list_scored_labels(ctck_beam *beam) {
    return beam->kernels->labels_above(beam->logs, beam->parts, beam->label_bounds,
                                       beam->bounded_classes, (const ctck_bound *)beam->highest,
                                       level_of(beam->ranking.floor), beam->classes);
}

static inline double bonus_after(const ctck_beam *beam, int64_t slot, int32_t label, bool is_best) {
    const ctck_scorer *scorer = &beam->settings.scorer;
    const ctck_scoring *parent = scoring_at(beam, slot);
    int64_t place = cache_place(beam, slot, is_best);
    void *state = beam->cached_states + place * state_stride(beam);
    double bonus = parent->bonus + scorer->extend(scorer->user, parent->state, label, state);
    beam->cached_bonuses[place] = bonus;
    if (bonus > -INFINITY && scorer->look_ahead)
        bonus += scorer->look_ahead(scorer->user, state);
    return bonus;
}

void ctck_rank_scored(ctck_beam *beam, int32_t label, bool is_best) {
    if (label >= beam->bounded_classes)
        return;
    ctck_ranking *ranking = &beam->ranking;
    ctck_bound terms[MOST_BOUND_PARTS];
    bool apart = beam->label_bounds[0].features[label] & APART;
    double emission = beam->logs[label], level = level_of(ranking->floor) - emission, highest = 0;
    for (int part = 0; part < beam->parts; part++) {
        terms[part] = bound_at(&beam->label_bounds[part], label);
        highest += bound_between(beam->highest[part][apart], terms[part]);
    }
    if (!(highest > level))
        return;
    const ctck_bounds *prefixes = beam->prefix_bounds[apart];
    int64_t count = beam->kernels->prefixes_above(beam->parts, prefixes, beam->count, terms, level,
                                                  beam->slots);
    for (int64_t i = 0; i < count; i++) {
        int32_t slot = beam->slots[i];
        double total = start_for(beam, slot, label) + emission, most = 0;
        for (int part = 0; part < beam->parts; part++)
            most += bound_between(bound_at(&prefixes[part], slot), terms[part]);
        if (!(most > level) || total == -INFINITY || child_in_beam(beam, slot, label))
            continue;
        ctck_candidate candidate = {rank_key(total + bonus_after(beam, slot, label, is_best)),
                                    order_of(label, slot)};
        ranking->unsorted[ranking->unsorted_count] = candidate;
        ranking->unsorted_count += beats(candidate, ranking->floor);
        /* The threshold holds from the first candidate on, which spares the scorer. */
        if (candidate.key - ranking->threshold > ranking->floor.key) {
            ranking->floor = (ctck_candidate){candidate.key - ranking->threshold, UINT64_MAX};
            level = level_of(ranking->floor) - emission;
        }
    }
}
