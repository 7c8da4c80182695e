#include "ctc/plan/search.h"

#include <inttypes.h>

#include "base/status.h"
#include "ctc/plan/check.h"

typedef struct {
    const ctck_loss_plan *wanted;
    const ctck_workload *work;
    size_t memory_limit, redo_bytes, least_bytes;
    ctck_shortlist *list;
    ctck_loss_plan plan; /* The one in hand. */
} search;

static bool is_better(const ctck_loss_plan *a, const ctck_loss_plan *b) {
    if (a->estimated_seconds != b->estimated_seconds)
        return a->estimated_seconds < b->estimated_seconds;
    if (a->workspace_bytes != b->workspace_bytes)
        return a->workspace_bytes < b->workspace_bytes;
    return a->threads < b->threads;
}

static void shortlist(ctck_shortlist *list, const ctck_loss_plan *plan) {
    if (list->count == list->capacity && !is_better(plan, &list->plans[list->count - 1]))
        return;
    list->count += list->count < list->capacity;
    int place = list->count - 1;
    for (; place > 0 && is_better(plan, &list->plans[place - 1]); place--)
        list->plans[place] = list->plans[place - 1];
    list->plans[place] = *plan;
}

/* Takes the fewest levels that fit. */
static void try_levels(search *s) {
    ctck_loss_plan *plan = &s->plan;
    ctck_layout layout;
    for (plan->levels = s->wanted->levels ? s->wanted->levels : 1;; plan->levels++) {
        ctck_lay_out(plan, s->redo_bytes, &layout);
        if (layout.bytes <= s->memory_limit)
            break;
        s->least_bytes = layout.bytes < s->least_bytes ? layout.bytes : s->least_bytes;
        if (s->wanted->levels || layout.lattice.radix <= 2)
            return;
    }
    double stages[STAGE_COUNT];
    plan->workspace_bytes = layout.bytes;
    plan->estimated_seconds = ctck_estimate(s->work, plan, &layout, stages);
    shortlist(s->list, plan);
}

static void try_tables(search *s) {
    for (int reduced = CTCK_YES; reduced <= CTCK_NO; reduced++) {
        s->plan.reduced_classes = reduced;
        if (!s->wanted->reduced_classes || s->wanted->reduced_classes == reduced)
            try_levels(s);
    }
}

/* Segments of one unit, of two, of four, and so on to a whole half. */
static void try_segments(search *s) {
    ctck_loss_plan *plan = &s->plan;
    if (s->wanted->serial_time || !plan->grad_type) {
        plan->serial_time = max64(s->wanted->serial_time, 1);
        try_tables(s);
        return;
    }
    plan->serial_time = 0;
    for (int64_t units = 1; plan->serial_time != 1; units *= 2) {
        plan->serial_time = ceil_div(half_units(plan), units);
        try_tables(s);
    }
}

static void try_splits(search *s, int64_t batch, int64_t time, int64_t label) {
    ctck_loss_plan *plan = &s->plan;
    plan->parallel_batch = batch;
    plan->parallel_time = time;
    plan->parallel_label = label;
    plan->threads = workers_of(plan);
    plan->serial_batch =
        s->wanted->serial_batch ? s->wanted->serial_batch : max64(ceil_div(plan->batch, batch), 1);
    const ctck_shortlist *list = s->list;
    if (list->count < list->capacity ||
        ctck_least_estimate(s->work, plan) <= list->plans[list->count - 1].estimated_seconds)
        try_segments(s);
}

/* The widths to try for a split go down from the most by about a third each, and end with 0. */
static int64_t first_width(int64_t fixed, int64_t most) { return fixed ? fixed : max64(most, 1); }

static int64_t next_width(int64_t fixed, int64_t width) {
    if (fixed || width < 2)
        return 0;
    int64_t power = INT64_C(1) << (63 - __builtin_clzll((uint64_t)width - 1));
    return width > power * 3 / 2 ? power * 3 / 2 : power;
}

/* The widest splits of the batch come first: they are usually best, and then rule the others out.
 */
static void try_workers(search *s, int64_t threads) {
    const ctck_loss_plan *wanted = s->wanted;
    int64_t batch = wanted->parallel_batch, time = wanted->parallel_time,
            label = wanted->parallel_label;
    int64_t items =
        wanted->serial_batch > 1 ? (wanted->batch - 1) / (wanted->serial_batch - 1) : wanted->batch;
    int64_t most = min64(threads / (max64(time, 1) * max64(label, 1)), items);
    for (int64_t b = first_width(batch, most); b; b = next_width(batch, b)) {
        most = min64(threads / (b * max64(label, 1)), wanted->max_time / SEGMENT_UNIT);
        for (int64_t t = first_width(time, most); t; t = next_width(time, t)) {
            most = min64(threads / (b * t), wanted->max_label / (INT64_C(4) * MAX_LANES));
            for (int64_t l = first_width(label, most); l; l = next_width(label, l))
                try_splits(s, b, t, l);
        }
    }
}

ctck_status ctck_search_plans(const ctck_loss_plan *wanted, const ctck_workload *work,
                              int64_t threads, size_t memory_limit, ctck_shortlist *list) {
    if (workers_of(wanted) > threads)
        return FAIL(CTCK_ERROR_VALUE,
                    "parallel.batch, parallel.time and parallel.label multiply to %" PRId64
                    ", and threads is %" PRId64,
                    workers_of(wanted), threads);
    search s = {.wanted = wanted,
                .work = work,
                .memory_limit = memory_limit < SIZE_MAX ? memory_limit : SIZE_MAX - 1,
                .redo_bytes = ctck_redo_bytes(wanted),
                .least_bytes = SIZE_MAX,
                .list = list,
                .plan = *wanted};
    list->count = 0;
    try_workers(&s, threads);
    if (list->count)
        return CTCK_OK;
    return ctck_no_plan_fits(wanted, s.least_bytes);
}
