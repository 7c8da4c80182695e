/* A plan as text for people. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/arguments.h"
#include "base/status.h"
#include "ctc/plan/check.h"
#include "ctc/plan/gpu.h"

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

/* What a plan comes to, on its device. */
typedef struct {
    int64_t segment_frames;
    double seconds[STAGE_COUNT], all_seconds;
    size_t bytes[STAGE_COUNT], all_bytes;
} account;

static void print_choices(page *to, const ctck_loss_plan *plan, int64_t segment_frames) {
    print(to, "CTC loss plan for B %" PRId64 ", T %" PRId64 ", L %" PRId64 ", C %" PRId64 "\n",
          plan->batch, plan->max_time, plan->max_label, plan->classes);
    print(to, "  scores           %s %s\n", ctck_type_name(plan->type), ctck_kind_name(plan->kind));
    print(to, "  gradient         %s\n", ctck_type_name(plan->grad_type));
    print(to, "  partials         %s\n", ctck_type_name(plan->partials));
    print(to, "  %-16s %" PRId64 "\n", plan->device == CTCK_DEVICE_CUDA ? "GPU blocks" : "threads",
          workers_of(plan));
    print(to, "  parallel         batch %" PRId64 ", time %" PRId64 ", label %" PRId64 "\n",
          plan->parallel_batch, plan->parallel_time, plan->parallel_label);
    print(to, "  serial           batch %" PRId64 ", time %" PRId64, plan->serial_batch,
          plan->serial_time);
    if (plan->grad_type && plan->serial_time > 1)
        print(to, " (segments of %" PRId64 " frames, in %d level%s)", segment_frames, plan->levels,
              plan->levels > 1 ? "s" : "");
    print(to, "\n  reduced_classes  %s\n", plan->reduced_classes == CTCK_YES ? "true" : "false");
}

/* What no stage has goes to the set-up: targets, alignment, and room to redo an item in float64. */
static void count_all_slots(account *of_plan, int64_t slots) {
    of_plan->bytes[STAGE_SETUP] = of_plan->all_bytes;
    for (int stage = 0; stage < STAGE_SETUP; stage++) {
        of_plan->bytes[stage] *= (size_t)slots;
        of_plan->bytes[STAGE_SETUP] -= of_plan->bytes[stage];
    }
}

static account account_on_cpu(const ctck_loss_plan *plan, ctck_isa isa) {
    ctck_layout layout;
    ctck_lay_out(plan, ctck_redo_bytes(plan), &layout);
    const ctck_lattice_layout *lattice = &layout.lattice;
    account a = {.segment_frames = lattice->segment_frames, .all_bytes = layout.bytes};
    ctck_workload work =
        ctck_workload_of(plan, isa, plan->max_time, plan->max_label, (double)plan->batch);
    a.all_seconds = ctck_estimate(&work, plan, &layout, a.seconds);
    size_t workers = (size_t)lattice->workers;
    size_t recomputation = lattice->stack - lattice->work + lattice->checkpoint_bytes;
    a.bytes[STAGE_EMISSIONS] = lattice->sweeps + workers * lattice->posteriors;
    a.bytes[STAGE_RECURSION] = 2 * (lattice->sweep_bytes - recomputation);
    a.bytes[STAGE_RECOMPUTATION] = 2 * recomputation;
    a.bytes[STAGE_POSTERIORS] = workers * (lattice->wide - lattice->posteriors);
    a.bytes[STAGE_ROWS] = workers * (lattice->scratch_bytes - lattice->wide);
    count_all_slots(&a, layout.slot_count);
    return a;
}

static account account_on_gpu(const ctck_loss_plan *plan) {
    ctck_gpu_loss_layout layout;
    ctck_lay_out_on_gpu(plan, &layout);
    account a = {.segment_frames = layout.segment_frames, .all_bytes = layout.bytes};
    a.all_seconds = ctck_estimate_on_gpu(plan, &layout, a.seconds);
    size_t working = (size_t)layout.positions * 2 * GPU_WORKING_CHECKPOINTS * GPU_POSITION_BYTES;
    a.bytes[STAGE_EMISSIONS] = layout.checkpoints - layout.frames;
    a.bytes[STAGE_RECURSION] = layout.slot_bytes - layout.lattice + working;
    a.bytes[STAGE_RECOMPUTATION] = layout.lattice - layout.checkpoints - working;
    count_all_slots(&a, layout.slot_count);
    return a;
}

ctck_status ctck_describe_loss_plan(const ctck_loss_plan *plan, char *text, size_t capacity) {
    static const char *const names[STAGE_COUNT] = {"emissions",  "recursion", "recomputation",
                                                   "posteriors", "rows",      "set-up"};
    ctck_loss_plan ours;
    ctck_isa isa;
    TRY(ctck_read_complete_plan(&ours, plan));
    TRY(ctck_choose_isa(&isa));
    ours.threads = workers_of(&ours);
    account a =
        ours.device == CTCK_DEVICE_CUDA ? account_on_gpu(&ours) : account_on_cpu(&ours, isa);
    /* The plan's own total may be measured, or from another machine. */
    double total = ours.estimated_seconds > 0 ? ours.estimated_seconds : a.all_seconds;

    page out = {.length = 0};
    print_choices(&out, &ours, a.segment_frames);
    print(&out, "  %-14s %12s %16s\n", "stage", "time, ms", "workspace, bytes");
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        print(&out, "  %-14s %12.3f %16zu\n", names[stage],
              1e3 * total * a.seconds[stage] / a.all_seconds, a.bytes[stage]);
    print(&out, "  %-14s %12.3f %16zu", "total", 1e3 * total, a.all_bytes);
    if (!text || out.length >= capacity)
        return FAIL(CTCK_ERROR_VALUE, "text has room for %zu bytes, and the plan needs %zu",
                    text ? capacity : 0, out.length + 1);
    memcpy(text, out.text, out.length + 1);
    return CTCK_OK;
}
