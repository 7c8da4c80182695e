#include "decoder/commit.h"

#include "ctc/search/paths.h"

/* The labels after a place that are read to learn whether it is clean. */
#define LABELS_AHEAD 64

static bool is_in_beam(const ctck_beam *beam, int32_t node) {
    for (int64_t slot = 0; slot < beam->count; slot++)
        if (beam->now.node[slot] == node)
            return true;
    return false;
}

/* The last clean place of the best hypothesis that is past the deadline, or 0. */
static int64_t last_overdue(const ctck_commit *c, const ctck_beam *beam, int64_t deadline) {
    const ctck_timed_label *labels = c->best.items;
    for (int64_t at = c->best.count - 1; at > 0; at--) {
        const ctck_cut *place = &c->shared.places.items[at];
        if (!place->clean || labels[at - 1].end >= deadline)
            continue;
        /* A cut also drops whatever lacks the next label. After a pause that label may be new, and
         * only a guess. It then has until its own deadline. */
        bool guess = at == c->best.count - 1 && is_in_beam(beam, labels[at - 1].node);
        if (labels[at].begin < deadline || (place->after_text && !guess))
            return at;
    }
    return 0;
}

/* The number of leading labels that are the best hypothesis's, at its frames from `timed` on. */
static int64_t agreeing(const ctck_commit *c, int64_t timed, int64_t most) {
    int64_t count = 0;
    for (most = min64(most, c->other.count); count < most; count++) {
        ctck_timed_label a = c->best.items[count], b = c->other.items[count];
        if (a.label != b.label || (count >= timed && (a.begin != b.begin || a.end != b.end)))
            break;
    }
    return count;
}

/* Drops a hypothesis that lacks the overdue labels, or else lowers the count to what it shares. A
 * later path grows from either of its two, so the times of both matter. */
static ctck_status compare(ctck_commit *c, const ctck_results *r, int64_t slot, int64_t overdue) {
    ctck_paths *paths = &r->beam->now.paths[slot];
    int64_t count = c->count;
    for (int i = 0; i < 2; i++) {
        const ctck_path *path = i ? &paths->label : &paths->blank;
        if (path->score == -INFINITY)
            continue;
        TRY(ctck_read_labelling(r->beam, slot, path, &c->other));
        count = agreeing(c, overdue, min64(count, c->other.count - 1));
        if (overdue && slot &&
            (count < overdue || c->other.items[overdue].begin < c->best.items[overdue - 1].end)) {
            c->kept.items[slot] = false;
            return CTCK_OK;
        }
    }
    ctck_cut *shared = c->shared.places.items;
    if (slot && count > 0) {
        TRY(ctck_find_cuts(&c->cuts, &r->context, r->decoder, r->history.state, c->other.items,
                           min64(c->other.count, count + LABELS_AHEAD)));
        c->kept.items[slot] = !overdue || c->cuts.places.items[overdue].clean;
        if (!c->kept.items[slot])
            return CTCK_OK;
        for (int64_t at = overdue; at <= count; at++)
            shared[at].clean &= c->cuts.places.items[at].clean;
    }
    while (count > 0 && !shared[count].clean)
        count--;
    c->count = max64(count, 0);
    return CTCK_OK;
}

ctck_status ctck_find_commit(ctck_commit *c, const ctck_results *r, int64_t deadline) {
    const ctck_beam *beam = r->beam;
    TRY(RESERVE(&r->context, c->kept, beam->count));
    TRY(ctck_read_labelling(beam, 0, best_path(&beam->now.paths[0]), &c->best));
    TRY(ctck_find_cuts(&c->shared, &r->context, r->decoder, r->history.state, c->best.items,
                       c->best.count));
    int64_t overdue = last_overdue(c, beam, deadline);
    c->count = c->best.count;
    for (int64_t slot = 0; slot < beam->count && c->count; slot++) {
        c->kept.items[slot] = true;
        TRY(compare(c, r, slot, overdue));
    }
    return CTCK_OK;
}

void ctck_free_commit(ctck_commit *c, const ctck_context *context) {
    ctck_release(context, c->kept.items);
    ctck_release(context, c->best.items);
    ctck_release(context, c->other.items);
    ctck_free_cuts(&c->shared, context);
    ctck_free_cuts(&c->cuts, context);
}
