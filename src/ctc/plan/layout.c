#include "ctc/plan/layout.h"

#include "ctc/sequence/queue.h"

static void lay_out_slot(const ctck_loss_plan *plan, ctck_layout *layout) {
    int64_t frames = round_up(plan->max_time, MAX_GROUP);
    size_t used = 0;
    layout->target = ctck_lay_out_target(&used, plan->max_label, plan->classes);
    layout->shifts = reserve(&used, size_times(sizeof(double), frames));
    layout->shares = reserve(&used, size_times(sizeof(ctck_loss_share), frames / MIN_GROUP));
    layout->steps = reserve(&used, size_times(sizeof(ctck_step), frames / MIN_GROUP));
    layout->lattice_start = used;
}

static void lay_out_sweep(const ctck_loss_plan *plan, ctck_lattice_layout *lattice) {
    int64_t positions = round_up(plan->max_label + 1, MAX_LANES);
    int64_t units = ceil_div(half_units(plan), plan->serial_time);
    int64_t segments = ceil_div(half_units(plan), units);
    lattice->row_bytes = size_times((size_t)(POSITION_REALS * lattice->real_bytes), positions);
    lattice->segment_frames = units * SEGMENT_UNIT;
    lattice->levels = plan->levels;
    lattice->radix = radix_for(segments, plan->levels);

    size_t used = 0;
    size_t stored_row =
        lattice->packed ? size_times(PACKED_POSITION_BYTES, positions) : lattice->row_bytes;
    bool stores = plan->grad_type != CTCK_NO_TYPE, recomputes = stores && segments > 1;
    lattice->live = reserve(&used, lattice->row_bytes);
    lattice->work = reserve(&used, recomputes ? lattice->row_bytes : 0);
    lattice->checkpoint_bytes =
        size_times(lattice->row_bytes, recomputes ? lattice->levels * (lattice->radix - 1) : 0);
    size_t segment_bytes = size_times(stored_row, stores ? lattice->segment_frames : 0);
    lattice->stack = reserve(&used, size_add(lattice->checkpoint_bytes, segment_bytes));
    lattice->sweep_bytes = used;
}

static void lay_out_scratch(const ctck_loss_plan *plan, ctck_lattice_layout *lattice) {
    size_t column = size_times((size_t)lattice->real_bytes, max_columns(plan)), used = 0;
    int64_t frames = lattice->reduced ? 0 : max64(lattice->task_frames, MAX_GROUP);
    bool mixed = lattice->row_real_bytes != lattice->real_bytes;
    lattice->emissions = reserve(&used, size_times(column, 2 * frames));
    lattice->posteriors = reserve(&used, size_times(column, plan->grad_type ? MAX_GROUP : 0));
    lattice->wide =
        reserve(&used, size_times(sizeof(double[2][MAX_GROUP]), mixed ? max_columns(plan) : 0));
    lattice->terms = reserve(&used, size_times((size_t)lattice->row_real_bytes,
                                               plan->classes > FEW_CLASSES ? plan->classes : 0));
    lattice->scratch_bytes = used;
}

static void lay_out_lattice(const ctck_loss_plan *plan, ctck_lattice_layout *lattice) {
    lattice->real_bytes = lattice_real_bytes(plan);
    lattice->row_real_bytes = plan->type == CTCK_FLOAT64 ? 8 : lattice->real_bytes;
    lattice->packed = plan->partials == CTCK_FLOAT16;
    lattice->reduced = plan->reduced_classes == CTCK_YES;
    lattice->ends = min64(plan->parallel_time, 2);
    lattice->wave_width = plan->parallel_label;
    lattice->workers = plan->parallel_time * plan->parallel_label;
    lattice->task_frames = lattice->workers > lattice->ends ? WAVE_FRAMES : 0;
    lay_out_sweep(plan, lattice);
    lay_out_scratch(plan, lattice);

    size_t used = 0, frame = size_times((size_t)(2 * lattice->real_bytes), max_columns(plan));
    lattice->table = reserve(
        &used, size_times(frame, lattice->reduced ? round_up(plan->max_time, MAX_GROUP) : 0));
    lattice->sweeps = reserve(&used, size_times(lattice->sweep_bytes, 2));
    lattice->scratch = reserve(&used, size_times(lattice->scratch_bytes, lattice->workers));
    lattice->bytes = used;
}

/* The smallest float64 plan: one worker, the shortest segments, and a binary tree of checkpoints.
 */
static ctck_loss_plan smallest_redo(const ctck_loss_plan *problem) {
    ctck_loss_plan plan = *problem;
    plan.partials = CTCK_FLOAT64;
    plan.parallel_time = plan.parallel_label = 1;
    plan.reduced_classes = CTCK_NO;
    plan.serial_time = half_units(problem);
    plan.levels = 1;
    while (INT64_C(1) << plan.levels < plan.serial_time)
        plan.levels++;
    return plan;
}

size_t ctck_redo_bytes(const ctck_loss_plan *problem) {
    if (problem->partials == CTCK_FLOAT64)
        return 0;
    ctck_loss_plan plan = smallest_redo(problem);
    ctck_lattice_layout lattice;
    lay_out_lattice(&plan, &lattice);
    return lattice.bytes;
}

void ctck_lay_out_redo(const ctck_loss_plan *plan, size_t room, ctck_lattice_layout *lattice) {
    ctck_loss_plan smallest = smallest_redo(plan), redo = smallest;
    redo.parallel_time = plan->parallel_time;
    redo.parallel_label = plan->parallel_label;
    for (redo.levels = 1; redo.levels <= smallest.levels; redo.levels++) {
        for (redo.serial_time = smallest.serial_time; redo.serial_time; redo.serial_time /= 2) {
            lay_out_lattice(&redo, lattice);
            if (lattice->bytes <= room)
                return;
        }
    }
    lay_out_lattice(&smallest, lattice);
}

void ctck_lay_out(const ctck_loss_plan *plan, size_t redo_bytes, ctck_layout *layout) {
    lay_out_slot(plan, layout);
    lay_out_lattice(plan, &layout->lattice);
    size_t lattice_bytes = layout->lattice.bytes > redo_bytes ? layout->lattice.bytes : redo_bytes;
    layout->slot_bytes = size_add(layout->lattice_start, lattice_bytes);
    layout->slot_count = max64(plan->parallel_batch, ceil_div(plan->batch, plan->serial_batch));

    size_t used = 0;
    layout->queue = reserve(&used, queue_bytes(plan->batch));
    layout->slots = reserve(&used, size_times(layout->slot_bytes, layout->slot_count));
    layout->bytes = size_add(used, ALIGNMENT);
}
