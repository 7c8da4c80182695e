/* A beam's memory, and the start of an utterance. */
#include "ctc/search/beam.h"

#include <math.h>
#include <string.h>

#include "base/workspace.h"
#include "ctc/search/paths.h"

typedef struct {
    char *base; /* Null while counting. */
    size_t used;
} arena;

static void *take(arena *a, size_t bytes, int64_t count) {
    size_t offset = reserve(&a->used, size_times(bytes, count));
    return a->base ? a->base + offset : NULL;
}

static void lay_out_prefixes(arena *a, ctck_prefixes *p, int64_t slots, bool named, bool timed) {
    p->node = take(a, sizeof *p->node, named ? slots : 0);
    p->parent = take(a, sizeof *p->parent, named ? slots : 0);
    p->last = take(a, sizeof *p->last, named ? slots : 0);
    p->blank = take(a, sizeof *p->blank, slots);
    p->label = take(a, sizeof *p->label, slots);
    p->total = take(a, sizeof *p->total, slots);
    p->paths = take(a, sizeof *p->paths, timed ? slots : 0);
}

static void lay_out(ctck_beam *beam, arena *a) {
    const ctck_search_settings *settings = &beam->settings;
    int64_t slots = round_up(settings->width, MAX_LANES);
    lay_out_prefixes(a, &beam->now, slots, true, settings->timestamps);
    lay_out_prefixes(a, &beam->next, slots, true, settings->timestamps);
    lay_out_prefixes(a, &beam->stayed, slots, false, false);
    beam->logs = take(a, sizeof *beam->logs, round_up(settings->classes, MAX_LANES));
    beam->classes = take(a, sizeof *beam->classes, settings->classes);
    beam->ranking.kept = take(a, sizeof(ctck_candidate), 2 * slots);
    beam->ranking.fresh = take(a, sizeof(ctck_candidate), 2 * slots);
    beam->ranking.spare = take(a, sizeof(ctck_candidate), 2 * slots);
    beam->parent_slot = take(a, sizeof *beam->parent_slot, slots);
    beam->child_bits = take(a, sizeof *beam->child_bits, slots);
    beam->inherited = take(a, sizeof(double), slots);
    beam->last_log = take(a, sizeof(double), slots);
    beam->never = take(a, sizeof(double), slots);
    for (int apart = 0; apart < 2; apart++) {
        beam->most[apart] = take(a, sizeof(double), has_scorer(beam) ? slots : 0);
        beam->ceiling[apart] = take(a, sizeof(double), has_scorer(beam) || !apart ? slots : 0);
    }
    beam->tried_states = take(a, (size_t)state_stride(beam), tried_slots(beam) + 1);
    beam->tried_bonuses = take(a, sizeof(double), has_scorer(beam) ? tried_slots(beam) + 1 : 0);
}

bool ctck_init_beam(ctck_beam *beam, const ctck_context *context,
                    const ctck_search_settings *settings, ctck_isa isa) {
    *beam = (ctck_beam){.context = *context,
                        .settings = *settings,
                        .kernels = ctck_kernels_for(isa, sizeof(double))->beam,
                        .tree.nodes.record_bytes = sizeof(ctck_node),
                        .spans.record_bytes = sizeof(ctck_span),
                        .ranking = {.width = settings->width, .threshold = settings->threshold}};
    if (has_scorer(beam))
        beam->tree.nodes.record_bytes += (int64_t)sizeof(ctck_scoring) + state_stride(beam);
    arena a = {NULL, 0};
    lay_out(beam, &a);
    char *memory = beam->memory = ctck_allocate(context, size_add(a.used, ALIGNMENT));
    if (!memory)
        return false;
    /* The kernels compute on the padding too. */
    a = (arena){memset(memory + ALIGNMENT - (uintptr_t)memory % ALIGNMENT, 0, a.used), 0};
    lay_out(beam, &a);
    for (int64_t slot = 0; slot < settings->width; slot++)
        beam->never[slot] = -INFINITY;
    return ctck_tidy_tree(&beam->tree, context, NULL, 0, 1) &&
           (!settings->timestamps ||
            ctck_resize_arena(&beam->spans, context, ctck_capacity_for(&beam->spans, 1)));
}

void ctck_free_beam(ctck_beam *beam) {
    ctck_free_tree(&beam->tree, &beam->context);
    ctck_release(&beam->context, beam->spans.records);
    ctck_release(&beam->context, beam->memory);
}

void ctck_set_scoring(const ctck_beam *beam, ctck_node *node, double bonus) {
    const ctck_scorer *scorer = &beam->settings.scorer;
    ctck_scoring *scoring = scoring_of(node);
    scoring->bonus = bonus;
    scoring->look_ahead = scorer->look_ahead ? scorer->look_ahead(scorer->user, scoring->state) : 0;
    scoring->bound[0] = scorer->bound ? scorer->bound(scorer->user, scoring->state) : INFINITY;
    scoring->bound[1] =
        scorer->bound_apart ? scorer->bound_apart(scorer->user, scoring->state) : -INFINITY;
}

void ctck_start_beam(ctck_beam *beam) {
    /* Memory only shrinks here, and what is there serves if that fails. */
    ctck_tidy_tree(&beam->tree, &beam->context, NULL, 0, 1);
    int32_t blank = (int32_t)beam->settings.blank, *entry = child_entry(&beam->tree, 0, blank);
    ctck_node *root = add_child(&beam->tree, entry, 0, blank);
    root->depth = 0;
    if (has_scorer(beam)) {
        beam->settings.scorer.start(beam->settings.scorer.user, scoring_of(root)->state);
        ctck_set_scoring(beam, root, 0);
    }
    ctck_prefixes *now = &beam->now;
    now->node[0] = *entry;
    now->parent[0] = 0;
    now->last[0] = blank;
    now->blank[0] = now->total[0] = 0;
    now->label[0] = -INFINITY;
    if (beam->settings.timestamps) {
        now->paths[0] = (ctck_paths){.label.score = -INFINITY};
        beam->spans.count = 1;
        ctck_resize_arena(&beam->spans, &beam->context, ctck_capacity_for(&beam->spans, 1));
    }
    beam->count = 1;
    beam->frames = 0;
    beam->offset = 0;
}
