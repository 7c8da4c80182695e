/* One frame of the exact search.
 *
 * The prefixes that stay come first, merges included. Once the beam is full, the worst of them is a
 * floor that any new prefix must beat. One vector pass finds the few classes that could beat it
 * from the best parent, and the parents are walked best first until none can.
 */
#include "ctc/search/step.h"

#include <math.h>
#include <string.h>

#include "base/inline.h"
#include "ctc/search/paths.h"
#include "ctc/search/scoring.h"
#include "ctc/search/silence.h"

/* A prefix whose parent is in the beam inherits the parent's paths that start its last label. */
INLINE void inherit_paths(ctck_beam *beam) {
    const ctck_prefixes now = beam->now;
    int64_t count = beam->count, children = 0;
    for (int64_t slot = 0; slot < count; slot++) {
        beam->child_bits[slot] = 0;
        beam->inherited[slot] = -INFINITY;
    }
    /* Which those are cannot be predicted, so they are listed without a branch. */
    for (int64_t slot = 0; slot < count; slot++) {
        beam->slots[children] = (int32_t)slot;
        children += now.parent[slot] >= 0;
    }
    for (int64_t i = 0; i < children; i++) {
        int32_t slot = beam->slots[i], parent = now.parent[slot];
        beam->inherited[slot] = start_for(beam, parent, now.last[slot]);
        beam->child_bits[parent] |= UINT64_C(1) << (now.last[slot] & 63);
        if (!has_exact_child_bits(beam))
            node_at(&beam->tree, now.node[slot])->slot = slot;
    }
}

/* The kernel `stay`, with a maximum for each sum. That leaves too little arithmetic for vectors. */
static void stay_on_best_path(const ctck_stay *given) {
    const ctck_stay s = *given;
    double blank = s.logs[s.blank_class];
    for (int64_t slot = 0; slot < s.count; slot++) {
        double start = s.own[slot] > s.inherited[slot] ? s.own[slot] : s.inherited[slot];
        double in_blank = s.before[slot] + blank, in_label = start + s.logs[s.last[slot]];
        s.blank[slot] = in_blank;
        s.label[slot] = in_label;
        s.total[slot] = in_blank > in_label ? in_blank : in_label;
    }
}

INLINE void rank_stayed(bool scored, ctck_beam *beam) {
    const ctck_prefixes *now = &beam->now;
    int64_t count = beam->count;
    inherit_paths(beam);
    ctck_stay stay = {count,
                      beam->settings.merge_repeats ? now->label : beam->never,
                      beam->inherited,
                      now->total,
                      now->last,
                      beam->logs,
                      beam->settings.blank,
                      beam->stayed.blank,
                      beam->stayed.label,
                      beam->stayed.total};
    (beam->settings.best_path ? stay_on_best_path : beam->kernels->stay)(&stay);
    ctck_ranking *ranking = &beam->ranking;
    ctck_clear_ranking(ranking);
    ctck_candidate *end = ranking->unsorted;
    for (int64_t slot = 0; slot < count; slot++) {
        double rank = beam->stayed.total[slot];
        if (scored)
            rank += scoring_at(beam, slot)->bonus + scoring_at(beam, slot)->look_ahead;
        if (__builtin_expect(rank > -INFINITY, 1))
            *end++ = (ctck_candidate){rank_key(rank), order_of(-1, slot)};
    }
    ranking->unsorted_count = end - ranking->unsorted;
    ctck_raise_floor(ranking);
}

/* The first slot's total is 0, and slots are in order but for ties. */
INLINE double highest_total(const ctck_beam *beam) {
    double highest = 0;
    for (int64_t slot = 1; slot < beam->count && beam->now.total[slot] > -KEY_MARGIN; slot++)
        highest = beam->now.total[slot] > highest ? beam->now.total[slot] : highest;
    return highest;
}

INLINE void rank_unscored(ctck_beam *beam, int32_t label) {
    ctck_ranking *ranking = &beam->ranking;
    double emission = beam->logs[label], level = level_of(ranking->floor);
    /* This ends the search at once where thousands of classes tie. */
    if (!beats((ctck_candidate){rank_key(beam->highest_total + emission), order_of(label, 0)},
               ranking->floor))
        return;
    ctck_candidate *end = ranking->unsorted + ranking->unsorted_count;
    /* As far as the compiler knows, writing a candidate could change any field of the beam. */
    const double *totals = beam->now.total, *blanks = beam->now.blank;
    const int32_t *last = beam->now.last, repeated = beam->settings.merge_repeats ? label : -1;
    const uint64_t *child_bits = beam->child_bits, bit = UINT64_C(1) << (label & 63);
    bool exact_bits = has_exact_child_bits(beam);
    for (int64_t slot = 0, count = beam->count; slot < count && totals[slot] + emission > level;
         slot++) {
        double total = (last[slot] == repeated ? blanks : totals)[slot] + emission;
        bool is_new = exact_bits ? !(child_bits[slot] & bit) : !child_in_beam(beam, slot, label);
        *end = (ctck_candidate){rank_key(total), order_of(label, slot)};
        end += is_new & (total > level);
    }
    ranking->unsorted_count = end - ranking->unsorted;
}

INLINE void rank_grown(bool scored, ctck_beam *beam, int32_t label, bool is_best) {
    ctck_ranking *ranking = &beam->ranking;
    if (scored)
        ctck_rank_scored(beam, label, is_best);
    else
        rank_unscored(beam, label);
    /* When a label wins the frame, its prefixes set the real floor. */
    if (ranking->unsorted_count >= ranking->crowded ||
        (is_best && (scored || ranking->threshold < INFINITY)))
        ctck_raise_floor(ranking);
}

/* False after a cancel. Only a wide beam over many classes can take long enough to need one. */
INLINE bool rank_all_grown(bool scored, ctck_beam *beam, ctck_team *team, int32_t best) {
    int32_t blank = (int32_t)beam->settings.blank;
    if (scored)
        ctck_bound_prefixes(beam);
    else
        beam->highest_total = highest_total(beam);
    if (best != blank)
        rank_grown(scored, beam, best, true);
    int64_t count =
        scored ? ctck_list_scored_labels(beam)
               : beam->kernels->classes_above(beam->logs, beam->settings.classes,
                                              level_of(beam->ranking.floor), beam->classes);
    for (int64_t i = 0; i < count; i++) {
        if (i % 32 == 31 && beam->count > 256 && ctck_team_poll(team))
            return false;
        if (beam->classes[i] != blank && beam->classes[i] != best)
            rank_grown(scored, beam, beam->classes[i], false);
    }
    ctck_sort_ranking(&beam->ranking);
    return true;
}

/* Finds each slot's parent through the tree. */
static void find_parents(ctck_tree *tree, ctck_prefixes prefixes, int64_t count) {
    for (int32_t slot = 0; slot < count; slot++)
        node_at(tree, prefixes.node[slot])->slot = slot;
    for (int32_t slot = 0; slot < count; slot++)
        prefixes.parent[slot] =
            find_slot(tree, &prefixes, count, node_at(tree, prefixes.node[slot])->parent);
}

/* Fills `next` from the ranking, less the best one's total, which it returns. */
INLINE double keep_best(bool scored, ctck_beam *beam, int32_t best) {
    const ctck_prefixes now = beam->now, next = beam->next, stayed = beam->stayed;
    const ctck_candidate *sorted = beam->ranking.sorted;
    int64_t count = beam->ranking.sorted_count, grown = 0;
    if (!count)
        return 0;
    int32_t *moved = beam->moved + 1, first = slot_of(sorted[0]), first_label = label_of(sorted[0]);
    double base = first_label < 0 ? stayed.total[first]
                                  : start_for(beam, first, first_label) + beam->logs[first_label];
    memset(beam->moved, -1, (size_t)(beam->count + 1) * sizeof *moved);
    /* All are copied as if they had stayed, in loops that need few registers and no branch. */
    for (int64_t slot = 0; slot < count; slot++) {
        int32_t from = slot_of(sorted[slot]);
        next.blank[slot] = stayed.blank[from] - base;
        next.label[slot] = stayed.label[from] - base;
        next.total[slot] = stayed.total[from] - base;
    }
    for (int64_t slot = 0; slot < count; slot++) {
        int32_t from = slot_of(sorted[slot]);
        if (label_of(sorted[slot]) >= 0) {
            beam->slots[grown++] = (int32_t)slot;
            continue;
        }
        moved[from] = (int32_t)slot;
        next.node[slot] = now.node[from];
        next.parent[slot] = now.parent[from];
        next.last[slot] = now.last[from];
    }
    bool parent_is_back = false;
    for (int64_t i = 0; i < grown; i++) {
        int32_t slot = beam->slots[i], from = slot_of(sorted[slot]), label = label_of(sorted[slot]);
        int32_t *entry = child_entry(&beam->tree, now.node[from], label);
        if (*entry) {
            parent_is_back |= node_at(&beam->tree, *entry)->has_children;
        } else {
            ctck_node *node = add_child(&beam->tree, entry, now.node[from], label);
            if (scored)
                ctck_score_child(beam, node, from, label == best);
        }
        next.node[slot] = *entry;
        next.parent[slot] = from;
        next.last[slot] = label;
        next.blank[slot] = -INFINITY;
        next.label[slot] = next.total[slot] =
            start_for(beam, from, label) + beam->logs[label] - base;
    }
    if (parent_is_back)
        find_parents(&beam->tree, next, count);
    else
        for (int64_t slot = 0; slot < count; slot++)
            next.parent[slot] = moved[next.parent[slot]];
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
    beam->count = beam->ranking.sorted_count;
    beam->offset += summary->log_best + base;
    return true;
}

static bool make_room(ctck_beam *beam) {
    ctck_tree *tree = &beam->tree;
    int64_t most_new = min64(beam->settings.width, beam->count * beam->settings.classes);
    if (tree->nodes.count + most_new > tree->nodes.capacity &&
        !ctck_collect_tree(tree, &beam->context, beam->now.node, beam->count, most_new))
        return false;
    return !beam->settings.timestamps || ctck_make_room_for_spans(beam);
}

/* The logs are known only up to a term that they share. The best class always stays. */
static void drop_unlikely_classes(ctck_beam *beam, double log_best) {
    double *logs = beam->logs, best = -INFINITY;
    for (int64_t i = 0; i < beam->settings.classes; i++)
        best = logs[i] > best ? logs[i] : best;
    double least = best + fmin(beam->settings.min_log_prob - log_best, 0);
    for (int64_t i = 0, classes = beam->settings.classes; i < classes; i++)
        logs[i] = logs[i] < least ? -INFINITY : logs[i];
}

bool ctck_step_beam(ctck_beam *beam, ctck_team *team, ctck_rows row, const ctck_summary *summary) {
    if (summary->max == -INFINITY)
        beam->count = 0;
    if (beam->count) {
        if (!make_room(beam))
            return false;
        beam->kernels->take_logs(row, beam->settings.classes, beam->settings.kind, summary->max,
                                 beam->logs);
        if (beam->settings.min_log_prob > -INFINITY)
            drop_unlikely_classes(beam, summary->log_best);
        beam->logs[beam->settings.blank] -= beam->settings.blank_penalty;
        if (beam->settings.silence >= 0)
            beam->logs[beam->settings.silence] += beam->settings.silence_score;
        if (!(has_scorer(beam) ? advance(true, beam, team, summary)
                               : advance(false, beam, team, summary)))
            return false;
        if (beam->settings.merge_silences)
            ctck_merge_silences(beam);
    }
    beam->frames++;
    return true;
}

void ctck_start_beam(ctck_beam *beam) {
    /* Memory only shrinks here, and what is there serves if that fails. */
    ctck_collect_tree(&beam->tree, &beam->context, NULL, 0, 1);
    int32_t blank = (int32_t)beam->settings.blank, *entry = child_entry(&beam->tree, 0, blank);
    ctck_node *root = add_child(&beam->tree, entry, 0, blank);
    root->depth = 0;
    if (has_scorer(beam))
        ctck_score_root(beam, root);
    ctck_prefixes *now = &beam->now;
    now->node[0] = *entry;
    now->parent[0] = -1;
    now->last[0] = blank;
    now->blank[0] = now->total[0] = 0;
    now->label[0] = -INFINITY;
    if (beam->settings.timestamps) {
        now->paths[0] = (ctck_paths){.label.score = -INFINITY};
        beam->spans.count = 1;
        ctck_resize_arena(&beam->spans, &beam->context, ctck_capacity_for(&beam->spans, 1));
    }
    if (beam->settings.silence >= 0 && beam->settings.silence != blank)
        ctck_start_in_silence(beam);
    beam->count = 1;
    beam->frames = 0;
    beam->watcher.next_frame = beam->watcher.period;
    beam->offset = 0;
}
