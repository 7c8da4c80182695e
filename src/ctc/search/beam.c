/* A beam's memory. */
#include "ctc/search/beam.h"

#include <math.h>
#include <string.h>

#include "base/workspace.h"

typedef struct {
    char *base; /* Null while counting. */
    size_t used;
} layout;

static void *take(layout *a, size_t bytes, int64_t count) {
    size_t offset = reserve(&a->used, size_times(bytes, count));
    return a->base ? a->base + offset : NULL;
}

static void lay_out_prefixes(layout *a, ctck_prefixes *p, int64_t slots, bool named, bool timed) {
    p->node = take(a, sizeof *p->node, named ? slots : 0);
    p->parent = take(a, sizeof *p->parent, named ? slots : 0);
    p->last = take(a, sizeof *p->last, named ? slots : 0);
    p->blank = take(a, sizeof *p->blank, slots);
    p->label = take(a, sizeof *p->label, slots);
    p->total = take(a, sizeof *p->total, slots);
    p->paths = take(a, sizeof *p->paths, timed ? slots : 0);
}

static ctck_bounds take_bounds(layout *a, int64_t count) {
    ctck_bounds bounds;
    bounds.unmatched = take(a, sizeof(double), round_up(count, MAX_LANES));
    bounds.matched = take(a, sizeof(double), round_up(count, MAX_LANES));
    bounds.features = take(a, sizeof(uint64_t), round_up(count, MAX_LANES));
    return bounds;
}

static void lay_out(ctck_beam *beam, layout *a) {
    const ctck_search_settings *settings = &beam->settings;
    int64_t slots = round_up(settings->width, MAX_LANES);
    lay_out_prefixes(a, &beam->now, slots, true, settings->timestamps);
    lay_out_prefixes(a, &beam->next, slots, true, settings->timestamps);
    lay_out_prefixes(a, &beam->stayed, slots, false, false);
    beam->logs = take(a, sizeof *beam->logs, round_up(settings->classes, MAX_LANES));
    beam->classes = take(a, sizeof *beam->classes, settings->classes);
    beam->ranking.sorted = take(a, sizeof(ctck_candidate), RANKING_ROOM * slots);
    beam->ranking.unsorted = take(a, sizeof(ctck_candidate), RANKING_ROOM * slots);
    beam->ranking.spare = take(a, sizeof(ctck_candidate), RANKING_ROOM * slots);
    beam->moved = take(a, sizeof *beam->moved, slots + 1);
    beam->child_bits = take(a, sizeof *beam->child_bits, slots);
    beam->inherited = take(a, sizeof(double), slots);
    beam->spare = take(a, sizeof(double), slots);
    beam->never = take(a, sizeof(double), slots);
    beam->slots = take(a, sizeof *beam->slots, slots);
    if (!has_scorer(beam))
        return;
    for (int part = 0; part < beam->parts; part++) {
        beam->label_bounds[part] =
            beam->bounded ? beam->bounded->labels[part] : take_bounds(a, settings->classes);
        beam->prefix_bounds[0][part] = take_bounds(a, slots);
        beam->prefix_bounds[1][part] = take_bounds(a, slots);
    }
    beam->cached_states = take(a, (size_t)state_stride(beam), cached_slots(beam) + 1);
    beam->cached_bonuses = take(a, sizeof(double), cached_slots(beam) + 1);
}

bool ctck_init_beam(ctck_beam *beam, const ctck_context *context,
                    const ctck_search_settings *settings, ctck_isa isa) {
    const ctck_beam_kernels *kernels = ctck_kernels_for(isa, sizeof(double))->beam;
    const ctck_scorer *scorer = &settings->scorer;
    const ctck_bounded_scorer *bounded = ctck_bounded_scorer_of(scorer);
    *beam = (ctck_beam){
        .context = *context,
        .settings = *settings,
        .kernels = kernels,
        .tree.nodes.record_bytes = sizeof(ctck_node),
        .spans.record_bytes = sizeof(ctck_span),
        .ranking = {kernels, .width = settings->width, .threshold = settings->threshold},
        .bounded = bounded,
        .parts = bounded ? bounded->parts : 1,
        .bounded_classes = min64(settings->classes, bounded ? bounded->classes : INT64_MAX)};
    if (has_scorer(beam))
        beam->tree.nodes.record_bytes += (int64_t)sizeof(ctck_scoring) + state_stride(beam);
    layout a = {NULL, 0};
    lay_out(beam, &a);
    char *memory = beam->memory = ctck_allocate(context, size_add(a.used, ALIGNMENT));
    if (!memory)
        return false;
    /* The kernels compute on the padding too. */
    a = (layout){memset(aligned_from(memory), 0, a.used), 0};
    lay_out(beam, &a);
    for (int64_t slot = 0; slot < settings->width; slot++)
        beam->never[slot] = -INFINITY;
    for (int32_t label = 0; !bounded && scorer->is_apart && label < settings->classes; label++)
        if (label != settings->blank && scorer->is_apart(scorer->user, label))
            beam->label_bounds[0].features[label] = APART;
    return ctck_collect_tree(&beam->tree, context, NULL, 0, 1) &&
           (!settings->timestamps ||
            ctck_resize_arena(&beam->spans, context, ctck_capacity_for(&beam->spans, 1)));
}

bool ctck_watch_beam(ctck_beam *beam, ctck_watcher watcher, int64_t node_bytes) {
    beam->watcher = watcher;
    ctck_free_tree(&beam->tree, &beam->context);
    beam->tree = (ctck_tree){.nodes.record_bytes = beam->tree.nodes.record_bytes + node_bytes};
    return ctck_collect_tree(&beam->tree, &beam->context, NULL, 0, 1);
}

void ctck_free_beam(ctck_beam *beam) {
    ctck_free_tree(&beam->tree, &beam->context);
    ctck_release(&beam->context, beam->spans.records);
    ctck_release(&beam->context, beam->memory);
}
