/* A plan as text for people. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/arguments.h"
#include "base/status.h"
#include "plan/check.h"
#include "plan/cost.h"

typedef struct {
    char text[2048];
    size_t length;
} page;

__attribute__((format(printf, 2, 3))) static void print(page *to, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(to->text + to->length, sizeof to->text - to->length, format, arguments);
    va_end(arguments);
    to->length += strlen(to->text + to->length);
}

static void print_choices(page *to, const ctck_loss_plan *plan,
                          const ctck_lattice_layout *lattice) {
    print(to, "CTC loss plan for B %" PRId64 ", T %" PRId64 ", L %" PRId64 ", C %" PRId64 "\n",
          plan->batch, plan->max_time, plan->max_label, plan->classes);
    print(to, "  scores           %s %s\n", ctck_type_name(plan->type), ctck_kind_name(plan->kind));
    print(to, "  gradient         %s\n", ctck_type_name(plan->grad_type));
    print(to, "  partials         %s\n", ctck_type_name(plan->partials));
    print(to, "  threads          %" PRId64 "\n", plan->threads);
    print(to, "  parallel         batch %" PRId64 ", time %" PRId64 ", label %" PRId64 "\n",
          plan->parallel_batch, plan->parallel_time, plan->parallel_label);
    print(to, "  serial           batch %" PRId64 ", time %" PRId64, plan->serial_batch,
          plan->serial_time);
    if (plan->grad_type && plan->serial_time > 1)
        print(to, " (segments of %" PRId64 " frames, in %d level%s)", lattice->segment_frames,
              plan->levels, plan->levels > 1 ? "s" : "");
    print(to, "\n  reduced_classes  %s\n", lattice->reduced ? "true" : "false");
}

/* What no stage has goes to the set-up: targets, alignment, and room to redo an item in float64. */
static void count_bytes(const ctck_layout *layout, size_t bytes[STAGE_COUNT]) {
    const ctck_lattice_layout *lattice = &layout->lattice;
    size_t seats = (size_t)(lattice->ends * seats_per_end(lattice));
    bytes[STAGE_EMISSIONS] = lattice->halves + seats * lattice->posteriors;
    bytes[STAGE_RECURSION] = 2 * (lattice->work + lattice->half_bytes - lattice->stored);
    bytes[STAGE_RECOMPUTATION] = 2 * (lattice->stored - lattice->work);
    bytes[STAGE_POSTERIORS] = seats * (lattice->wide - lattice->posteriors);
    bytes[STAGE_ROWS] = seats * (lattice->seat_bytes - lattice->wide);
    bytes[STAGE_SETUP] = layout->bytes;
    for (int stage = 0; stage < STAGE_SETUP; stage++) {
        bytes[stage] *= (size_t)layout->slot_count;
        bytes[STAGE_SETUP] -= bytes[stage];
    }
}

ctck_status ctck_describe_loss_plan(const ctck_loss_plan *plan, char *text, size_t capacity) {
    static const char *const names[STAGE_COUNT] = {"emissions",  "recursion", "recomputation",
                                                   "posteriors", "rows",      "set-up"};
    ctck_loss_plan ours;
    ctck_isa isa;
    TRY(ctck_read_complete_plan(&ours, plan));
    TRY(ctck_choose_isa(&isa));
    ours.threads = workers_of(&ours);
    ctck_layout layout;
    ctck_lay_out(&ours, ctck_redo_bytes(&ours), &layout);
    ctck_workload work =
        ctck_workload_of(&ours, isa, ours.max_time, ours.max_label, (double)ours.batch);
    double stages[STAGE_COUNT], modelled = ctck_estimate(&work, &ours, &layout, stages);
    /* The plan's own total may be measured, or from another machine. */
    double total = ours.estimated_seconds > 0 ? ours.estimated_seconds : modelled;
    size_t bytes[STAGE_COUNT];
    count_bytes(&layout, bytes);

    page out = {.length = 0};
    print_choices(&out, &ours, &layout.lattice);
    print(&out, "  %-14s %12s %16s\n", "stage", "time, ms", "workspace, bytes");
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        print(&out, "  %-14s %12.3f %16zu\n", names[stage], 1e3 * total * stages[stage] / modelled,
              bytes[stage]);
    print(&out, "  %-14s %12.3f %16zu", "total", 1e3 * total, layout.bytes);
    if (!text || out.length >= capacity)
        return FAIL(CTCK_ERROR_VALUE, "text has room for %zu bytes, and the plan needs %zu",
                    text ? capacity : 0, out.length + 1);
    memcpy(text, out.text, out.length + 1);
    return CTCK_OK;
}
