/* One frame of the exact search.
 *
 * The prefixes that stay come first, merges included. Once the beam is full, the worst of them is a
 * floor that any new prefix must beat. One vector pass finds the few classes that could beat it
 * from the best parent, and the parents are walked best first until none can.
 */
#include <math.h>
#include <string.h>

#include "ctc/search/beam.h"
#include "ctc/search/paths.h"

#define INLINE static inline __attribute__((always_inline))

/* -1 if the node is not in the beam. */
INLINE int32_t find_slot(const ctck_beam *beam, int32_t number) {
    int32_t slot = node_at(&beam->tree, number)->slot;
    return slot < beam->count && beam->now.node[slot] == number ? slot : -1;
}

INLINE const ctck_scoring *scoring_at(const ctck_beam *beam, int64_t slot) {
    return scoring_of(node_at(&beam->tree, beam->now.node[slot]));
}

/* The paths of the prefix in `slot` on which `label` can start. */
INLINE double start_for(const ctck_beam *beam, int64_t slot, int32_t label) {
    return (repeats(beam, slot, label) ? beam->now.blank : beam->now.total)[slot];
}

INLINE void rank_stayed(bool scored, ctck_beam *beam) {
    const ctck_prefixes *now = &beam->now;
    int64_t count = beam->count;
    double blank = beam->logs[beam->settings.blank];
    for (int64_t slot = 0; slot < count; slot++)
        beam->child_bits[slot] = 0;
    for (int64_t slot = 0; slot < count; slot++) {
        int32_t parent = beam->parent_slot[slot] = find_slot(beam, now->parent[slot]);
        int32_t last = now->last[slot];
        beam->inherited[slot] = parent < 0 ? -INFINITY : start_for(beam, parent, last);
        beam->last_log[slot] = beam->logs[last];
        beam->stayed.blank[slot] = now->total[slot] + blank;
        if (parent >= 0)
            beam->child_bits[parent] |= UINT64_C(1) << (last & 63);
    }
    beam->kernels->stay(&(ctck_stay){count, beam->settings.merge_repeats ? now->label : beam->never,
                                     beam->inherited, beam->last_log, beam->stayed.blank,
                                     beam->stayed.label, beam->stayed.total});
    ctck_ranking *ranking = &beam->ranking;
    ctck_clear_ranking(ranking);
    int64_t alive = 0;
    for (int64_t slot = 0; slot < count; slot++) {
        double rank = beam->stayed.total[slot];
        if (scored)
            rank += scoring_at(beam, slot)->bonus + scoring_at(beam, slot)->look_ahead;
        ranking->fresh[alive] = (ctck_candidate){rank_key(rank), order_of(-1, slot)};
        alive += rank > -INFINITY;
    }
    ranking->fresh_count = alive;
    ctck_merge_fresh(ranking);
}

/* A slot's ceiling is the most that a child of it, or of any later slot, can rank before the
 * emission. Slots are in order only to within a tie, and not at all in their scorer's bounds. */
INLINE void find_ceilings(bool scored, ctck_beam *beam) {
    double ceilings[2] = {-INFINITY, -INFINITY};
    for (int64_t slot = beam->count - 1; slot >= 0; slot--) {
        for (int apart = 0; apart <= scored; apart++) {
            double most = beam->now.total[slot];
            if (scored) {
                most += scoring_at(beam, slot)->bonus + scoring_at(beam, slot)->bound[apart] + 1e-9;
                beam->most[apart][slot] = most;
            }
            ceilings[apart] = most > ceilings[apart] ? most : ceilings[apart];
            beam->ceiling[apart][slot] = ceilings[apart];
        }
    }
}

INLINE bool child_in_beam(const ctck_beam *beam, int64_t slot, int32_t label) {
    if (!(beam->child_bits[slot] >> (label & 63) & 1))
        return false;
    return beam->settings.classes <= 64 ||
           find_slot(beam, *child_entry(&beam->tree, beam->now.node[slot], label)) >= 0;
}

/* Where the scorer's state goes when a slot is grown. That of the frame's best class is kept, as
 * most of those prefixes enter the beam. */
INLINE int64_t tried_place(const ctck_beam *beam, int64_t slot, bool is_best) {
    return is_best ? min64(slot, tried_slots(beam)) : tried_slots(beam);
}

INLINE double scored_rank(const ctck_beam *beam, int64_t slot, int32_t label, bool is_best) {
    const ctck_scorer *scorer = &beam->settings.scorer;
    const ctck_scoring *parent = scoring_at(beam, slot);
    int64_t place = tried_place(beam, slot, is_best);
    void *state = beam->tried_states + place * state_stride(beam);
    double bonus = parent->bonus + scorer->extend(scorer->user, parent->state, label, state);
    beam->tried_bonuses[place] = bonus;
    if (bonus > -INFINITY && scorer->look_ahead)
        bonus += scorer->look_ahead(scorer->user, state);
    return bonus;
}

INLINE void rank_grown(bool scored, ctck_beam *beam, int32_t label, bool is_best) {
    const ctck_scorer *scorer = &beam->settings.scorer;
    ctck_ranking *ranking = &beam->ranking;
    ctck_candidate floor = ranking->floor, *fresh = ranking->fresh + ranking->fresh_count;
    double emission = beam->logs[label];
    if (emission == -INFINITY)
        return;
    bool apart = scored && scorer->is_apart && scorer->is_apart(scorer->user, label);
    const double *ceiling = beam->ceiling[apart], *most = beam->most[apart];
    for (int64_t slot = 0, count = beam->count; slot < count; slot++) {
        ctck_candidate candidate = {rank_key(ceiling[slot] + emission), order_of(label, slot)};
        if (!beats(candidate, floor))
            break;
        if ((scored && rank_key(most[slot] + emission) < floor.key) ||
            child_in_beam(beam, slot, label))
            continue;
        double total = start_for(beam, slot, label) + emission;
        if (scored && total > -INFINITY)
            total += scored_rank(beam, slot, label, is_best);
        candidate.key = rank_key(total);
        *fresh = candidate;
        fresh += beats(candidate, floor);
        /* The threshold holds from the first candidate on, which spares the scorer. */
        if (scored && candidate.key - ranking->threshold > floor.key)
            floor = (ctck_candidate){candidate.key - ranking->threshold, UINT64_MAX};
    }
    ranking->fresh_count = fresh - ranking->fresh;
    /* Merging less often leaves the floor lower, and more often costs a pass over the beam. When a
     * label wins the frame, its prefixes set the real floor. */
    if (2 * ranking->fresh_count >= ranking->width ||
        (is_best && (scored || ranking->threshold < INFINITY)))
        ctck_merge_fresh(ranking);
}

/* False after a cancel. Only a wide beam over many classes can take long enough to need one. */
INLINE bool rank_all_grown(bool scored, ctck_beam *beam, ctck_team *team, int32_t best) {
    int32_t blank = (int32_t)beam->settings.blank;
    find_ceilings(scored, beam);
    if (best != blank)
        rank_grown(scored, beam, best, true);
    double floor = beam->ranking.floor.key, level = -INFINITY, ceiling = beam->ceiling[0][0];
    if (scored && beam->ceiling[1][0] > ceiling)
        ceiling = beam->ceiling[1][0];
    if (floor > -INFINITY && isfinite(ceiling))
        level = floor - rank_key(ceiling) - 1e-12 * (fabs(floor) + fabs(ceiling));
    int64_t count =
        beam->kernels->classes_above(beam->logs, beam->settings.classes, level, beam->classes);
    for (int64_t i = 0; i < count; i++) {
        if (i % 32 == 31 && beam->count > 256 && ctck_team_poll(team))
            return false;
        if (beam->classes[i] != blank && beam->classes[i] != best)
            rank_grown(scored, beam, beam->classes[i], false);
    }
    ctck_merge_fresh(&beam->ranking);
    return true;
}

static void score_child(const ctck_beam *beam, ctck_node *node, int64_t slot, bool is_best) {
    const ctck_scorer *scorer = &beam->settings.scorer;
    const ctck_scoring *parent = scoring_at(beam, slot);
    void *state = scoring_of(node)->state;
    int64_t place = tried_place(beam, slot, is_best);
    if (place < tried_slots(beam)) {
        memcpy(state, beam->tried_states + place * state_stride(beam), scorer->state_bytes);
        ctck_set_scoring(beam, node, beam->tried_bonuses[place]);
    } else {
        double bonus = scorer->extend(scorer->user, parent->state, node->label, state);
        ctck_set_scoring(beam, node, parent->bonus + bonus);
    }
}

INLINE int32_t child_of(bool scored, ctck_beam *beam, int64_t slot, int32_t label, bool is_best) {
    int32_t parent = beam->now.node[slot], *entry = child_entry(&beam->tree, parent, label);
    if (!*entry) {
        ctck_node *node = add_child(&beam->tree, entry, parent, label);
        if (scored)
            score_child(beam, node, slot, is_best);
    }
    return *entry;
}

/* Fills `next` from the ranking, less the best one's total, which it returns. */
INLINE double keep_best(bool scored, ctck_beam *beam, int32_t best) {
    ctck_prefixes now = beam->now, next = beam->next, stayed = beam->stayed;
    const ctck_candidate *kept = beam->ranking.kept;
    double base = 0;
    for (int64_t slot = 0, count = beam->ranking.kept_count; slot < count; slot++) {
        int32_t from = slot_of(kept[slot]), label = label_of(kept[slot]), node = now.node[from];
        double total =
            label < 0 ? stayed.total[from] : start_for(beam, from, label) + beam->logs[label];
        base = slot ? base : total;
        next.total[slot] = total - base;
        if (label < 0) {
            next.parent[slot] = now.parent[from];
            next.last[slot] = now.last[from];
            next.blank[slot] = stayed.blank[from] - base;
            next.label[slot] = stayed.label[from] - base;
        } else {
            next.parent[slot] = node;
            next.last[slot] = label;
            next.blank[slot] = -INFINITY;
            next.label[slot] = total - base;
            node = child_of(scored, beam, from, label, label == best);
        }
        next.node[slot] = node;
        node_at(&beam->tree, node)->slot = (int32_t)slot;
    }
    return base;
}

/* False after a cancel, which leaves the beam as it was. */
INLINE bool advance(bool scored, ctck_beam *beam, ctck_team *team, const ctck_summary *summary) {
    rank_stayed(scored, beam);
    if (!rank_all_grown(scored, beam, team, summary->best))
        return false;
    double base = keep_best(scored, beam, summary->best);
    if (beam->settings.timestamps)
        ctck_step_paths(beam, summary->log_best, base);
    ctck_prefixes before = beam->now;
    beam->now = beam->next;
    beam->next = before;
    beam->count = beam->ranking.kept_count;
    beam->offset += summary->log_best + base;
    return true;
}

static bool make_room(ctck_beam *beam) {
    ctck_tree *tree = &beam->tree;
    int64_t most_new = min64(beam->settings.width, beam->count * beam->settings.classes);
    if (tree->nodes.count + most_new > tree->nodes.capacity) {
        bool tidy = ctck_tidy_tree(tree, &beam->context, beam->now.node, beam->count, most_new);
        for (int64_t slot = 0; slot < beam->count; slot++)
            beam->now.parent[slot] = node_at(tree, beam->now.node[slot])->parent;
        if (!tidy)
            return false;
    }
    return !beam->settings.timestamps || ctck_make_room_for_spans(beam);
}

bool ctck_step_beam(ctck_beam *beam, ctck_team *team, ctck_rows row, const ctck_summary *summary) {
    if (summary->max == -INFINITY)
        beam->count = 0;
    if (beam->count) {
        if (!make_room(beam))
            return false;
        beam->kernels->take_logs(row, beam->settings.classes, beam->settings.kind, summary->max,
                                 beam->logs);
        if (!(has_scorer(beam) ? advance(true, beam, team, summary)
                               : advance(false, beam, team, summary)))
            return false;
    }
    beam->frames++;
    return true;
}
