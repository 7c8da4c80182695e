#include "ctc/search/paths.h"

#include <math.h>

void ctck_collect_spans(ctck_beam *beam) {
    ctck_collect(&beam->spans,
                 (ctck_roots){&beam->now.paths->blank.earlier, 2 * beam->count, sizeof(ctck_path)});
    for (int64_t slot = 0; slot < beam->count; slot++)
        beam->now.paths[slot].blank.closed = beam->now.paths[slot].label.closed = 0;
}

bool ctck_make_room_for_spans(ctck_beam *beam) {
    int64_t count = 2 * beam->count;
    if (beam->spans.count + count <= beam->spans.capacity)
        return true;
    ctck_collect_spans(beam);
    return ctck_resize_arena(&beam->spans, &beam->context, ctck_capacity_for(&beam->spans, count));
}

/* The path of the prefix in `slot` on which `label` best starts. */
static inline ctck_path *path_before(const ctck_beam *beam, int64_t slot, int32_t label) {
    ctck_paths *paths = &beam->now.paths[slot];
    return repeats(beam, slot, label) ? &paths->blank : best_path(paths);
}

static inline ctck_path grown(ctck_beam *beam, ctck_path *from) {
    if (!from->closed && from->end) {
        from->closed = (int32_t)beam->spans.count++;
        *span_at(beam, from->closed) = last_span(from);
    }
    return (ctck_path){
        .score = from->score, .earlier = from->closed, .begin = (int32_t)beam->frames};
}

void ctck_step_paths(ctck_beam *beam, double log_best, double base) {
    int64_t count = beam->ranking.sorted_count;
    const int32_t *last = beam->next.last;
    double *probability = beam->spare, blank = beam->logs[beam->settings.blank] - base;
    for (int64_t slot = 0; slot < count; slot++)
        probability[slot] = beam->logs[last[slot]] + log_best;
    for (int64_t slot = 0; beam->settings.silence_score != 0 && slot < count; slot++)
        if (last[slot] == beam->settings.silence)
            probability[slot] -= beam->settings.silence_score;
    beam->kernels->exponentiate(probability, count);

    for (int64_t slot = 0; slot < count; slot++) {
        ctck_candidate candidate = beam->ranking.sorted[slot];
        int32_t from = slot_of(candidate), parent = from;
        ctck_paths *to = &beam->next.paths[slot];
        ctck_path label = {.score = -INFINITY};
        if (label_of(candidate) < 0) {
            parent = beam->now.parent[from];
            to->blank = *best_path(&beam->now.paths[from]);
            to->blank.score += blank;
            if (beam->settings.merge_repeats)
                label = beam->now.paths[from].label;
        } else {
            to->blank = label;
        }
        /* On a tie the label starts earliest. */
        if (parent >= 0 && path_before(beam, parent, last[slot])->score > label.score)
            label = grown(beam, path_before(beam, parent, last[slot]));
        to->label = (ctck_path){.score = label.score + (beam->logs[last[slot]] - base),
                                .mass = label.mass + probability[slot],
                                .earlier = label.earlier,
                                .begin = label.begin,
                                .end = (int32_t)beam->frames + 1};
    }
}
