#include "ctc/search/labelling.h"

#include "ctc/search/paths.h"

ctck_status ctck_read_labelling(const ctck_beam *beam, int64_t slot, const ctck_path *path,
                                ctck_labelling *to) {
    int32_t number = beam->now.node[slot];
    int64_t length = node_at(&beam->tree, number)->depth;
    to->count = 0;
    TRY(RESERVE(&beam->context, *to, length));
    to->count = length;
    for (ctck_span span = last_span(path); length--; span = *span_at(beam, span.link.parent)) {
        const ctck_node *node = node_at(&beam->tree, number);
        to->items[length] =
            (ctck_timed_label){node->label, number, span.begin, span.end, span.mass};
        number = node->parent;
    }
    return CTCK_OK;
}

static void keep_slots(ctck_beam *beam, const bool *kept) {
    const ctck_prefixes now = beam->now;
    int32_t *moved = beam->moved + 1, count = 0;
    moved[-1] = -1;
    for (int64_t slot = 0; slot < beam->count; slot++)
        moved[slot] = kept[slot] ? count++ : -1;
    for (int64_t slot = 0; slot < beam->count; slot++) {
        int32_t to = moved[slot];
        if (to < 0)
            continue;
        now.node[to] = now.node[slot];
        now.parent[to] = moved[now.parent[slot]];
        now.last[to] = now.last[slot];
        now.blank[to] = now.blank[slot];
        now.label[to] = now.label[slot];
        now.total[to] = now.total[slot];
        now.paths[to] = now.paths[slot];
    }
    beam->count = count;
}

/* Leaves a path its last `length` spans, and returns the frame at which they begin. */
static int64_t shorten_path(const ctck_beam *beam, ctck_path *path, int64_t length) {
    if (path->score == -INFINITY) {
        *path = (ctck_path){.score = -INFINITY};
        return beam->frames;
    }
    int32_t *earlier = &path->earlier, begin = path->begin;
    while (--length) {
        begin = span_at(beam, *earlier)->begin;
        earlier = &span_at(beam, *earlier)->link.parent;
    }
    *earlier = 0;
    return begin;
}

static void shift_path(ctck_path *path, int32_t frames) {
    if (path->end) {
        path->begin -= frames;
        path->end -= frames;
    }
}

static void cut_tree(ctck_beam *beam, int64_t count) {
    ctck_tree *tree = &beam->tree;
    ctck_node *root = node_at(tree, beam->now.node[0]);
    while (root->depth > count)
        root = node_at(tree, root->parent);
    root->parent = 0;
    /* If there is no memory to resize it, what is there serves until the next frame asks again. */
    ctck_collect_tree(tree, &beam->context, beam->now.node, beam->count,
                      min64(beam->settings.width, beam->count * beam->settings.classes));
    for (int64_t number = 1; number < tree->nodes.count; number++)
        node_at(tree, number)->depth -= (uint32_t)count;
}

int64_t ctck_cut_beam(ctck_beam *beam, const bool *kept, int64_t count) {
    keep_slots(beam, kept);
    cut_tree(beam, count);
    int64_t first = beam->frames;
    for (int64_t slot = 0; slot < beam->count; slot++) {
        int64_t length = node_at(&beam->tree, beam->now.node[slot])->depth;
        first = min64(first, shorten_path(beam, &beam->now.paths[slot].blank, length));
        first = min64(first, shorten_path(beam, &beam->now.paths[slot].label, length));
    }
    ctck_collect_spans(beam);
    /* Frames have 32 bits, which a stream that never finishes would pass. */
    for (int64_t number = 1; number < beam->spans.count; number++) {
        span_at(beam, number)->begin -= (int32_t)first;
        span_at(beam, number)->end -= (int32_t)first;
    }
    for (int64_t slot = 0; slot < beam->count; slot++) {
        shift_path(&beam->now.paths[slot].blank, (int32_t)first);
        shift_path(&beam->now.paths[slot].label, (int32_t)first);
    }
    beam->frames -= first;
    beam->watcher.next_frame -= first;
    return first;
}
