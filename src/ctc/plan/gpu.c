#include "ctc/plan/gpu.h"

#include "ctc/plan/check.h"
#include "ctc/plan/gpu_limits.h"

/* A GPU's memory is the model's, and the planner cannot know how much is left. */
#define DEFAULT_BYTES ((size_t)1 << 30)

/* An H100's data sheet and the kernels' instruction counts. None of this is fitted to timings. */
#define MULTIPROCESSORS 132
#define CYCLES_A_SECOND 1.7e9
#define BYTES_A_SECOND 2.5e12
#define SECONDS_A_LAUNCH 3e-6
#define LEAST_STEP_CYCLES 100
#define STEP_CYCLES_A_WARP 15
#define SLOWDOWN_WITHOUT_TABLE 6

static void map_positions(const ctck_loss_plan *plan, ctck_gpu_loss_layout *layout) {
    layout->blocks = plan->parallel_label;
    layout->owned = ceil_div(layout->positions, layout->blocks);
    if (layout->blocks > 1)
        layout->overlap =
            min64((GPU_MOST_POSITIONS - layout->owned) / GPU_GROUP * GPU_GROUP, MOST_OVERLAP);
    layout->warps =
        max64(ceil_div(layout->owned + layout->overlap - GPU_GROUP, GPU_WARP_POSITIONS), 1);
}

void ctck_lay_out_on_gpu(const ctck_loss_plan *plan, ctck_gpu_loss_layout *layout) {
    int64_t positions = positions_of(plan), columns = min64(positions, plan->classes);
    int64_t units = ceil_div(half_units(plan), plan->serial_time);
    bool wide = plan->type == CTCK_FLOAT64 || plan->partials == CTCK_FLOAT64;
    *layout = (ctck_gpu_loss_layout){
        .slot_count = plan->parallel_batch,
        .positions = positions,
        .columns = columns,
        .wide = wide,
        .reduced = plan->reduced_classes == CTCK_YES && !wide,
        .segment_frames = plan->grad_type ? units * SEGMENT_UNIT : 0,
        .radix = plan->grad_type ? radix_for(ceil_div(half_units(plan), units), plan->levels) : 1,
        .levels = plan->levels};
    map_positions(plan, layout);

    size_t *slot = &layout->slot_bytes, by_label = size_times(sizeof(int32_t), positions);
    size_t row = size_times(GPU_POSITION_BYTES, positions);
    layout->item = reserve(slot, sizeof(ctck_gpu_item));
    layout->keys = reserve(slot, size_times(sizeof(uint64_t), positions));
    layout->order = reserve(slot, by_label);
    layout->column_of = reserve(slot, by_label);
    layout->column_starts = reserve(slot, size_times(sizeof(int32_t), columns + 1));
    layout->classes = reserve(slot, size_times(sizeof(int32_t), columns));
    layout->frames = reserve(slot, size_times(sizeof(ctck_gpu_frame), plan->max_time));
    layout->table = reserve(
        slot, layout->reduced ? size_times(GPU_EMISSION_BYTES, columns * plan->max_time) : 0);
    layout->checkpoints = reserve(
        slot,
        size_times(row, 2 * (GPU_WORKING_CHECKPOINTS + layout->levels * (layout->radix - 1))));
    layout->lattice = reserve(slot, size_times(row, 2 * layout->segment_frames));

    size_t *all = &layout->bytes;
    layout->uploads =
        reserve(all, size_times(sizeof(int32_t), plan->batch * (plan->max_label + 2)));
    layout->target_starts = reserve(all, size_times(sizeof(int64_t), plan->batch + 1));
    layout->slots = reserve(all, size_times(layout->slot_bytes, layout->slot_count));
    reserve(all, ALIGNMENT);
}

double ctck_estimate_on_gpu(const ctck_loss_plan *plan, const ctck_gpu_loss_layout *layout,
                            double stages[STAGE_COUNT]) {
    bool grad = plan->grad_type;
    double groups = (double)plan->serial_batch,
           frames = (double)plan->batch * (double)plan->max_time;
    double half = (double)plan->max_time / 2, segments = grad ? (double)plan->serial_time : 1;
    double resident =
        ceil(2 * (double)layout->slot_count * (double)layout->blocks / MULTIPROCESSORS);
    double cycles = fmax(LEAST_STEP_CYCLES, STEP_CYCLES_A_WARP * resident * (double)layout->warps) *
                    (layout->reduced ? 1 : SLOWDOWN_WITHOUT_TABLE);
    double launches = fmax(segments, layout->blocks > 1 ? half / (double)layout->overlap : 1);
    double sweep = groups * (half * cycles / CYCLES_A_SECOND + launches * SECONDS_A_LAUNCH);
    double scores =
        frames * (double)plan->classes * (double)type_bytes(plan->type) / BYTES_A_SECOND;
    double lattice = frames * (double)layout->positions * GPU_POSITION_BYTES / BYTES_A_SECOND;

    stages[STAGE_EMISSIONS] = scores + groups * SECONDS_A_LAUNCH;
    stages[STAGE_RECURSION] = grad ? fmax(2 * sweep, lattice) : sweep;
    stages[STAGE_RECOMPUTATION] = sweep * (double)layout->levels * (1 - 1 / (double)layout->radix);
    stages[STAGE_POSTERIORS] = grad ? lattice : 0;
    stages[STAGE_ROWS] = grad ? 2 * scores + groups * segments * SECONDS_A_LAUNCH : 0;
    stages[STAGE_SETUP] = (1 + 2 * groups) * SECONDS_A_LAUNCH;
    double seconds = 0;
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        seconds += stages[stage];
    return seconds;
}

typedef struct {
    const ctck_loss_plan *wanted;
    size_t memory_limit, least_bytes;
    ctck_loss_plan plan, best; /* The one in hand, and the best, whose size is 0 until one fits. */
} search;

/* Each of these starts with its fastest choice, and returns true if nothing slower can pay. */

static bool try_blocks(search *s) {
    ctck_loss_plan *plan = &s->plan;
    int64_t fixed = s->wanted->parallel_label, least = least_blocks(plan);
    int64_t most = fixed ? fixed : least == 1 ? 1 : 4 * least;
    for (int64_t blocks = fixed ? fixed : least; blocks <= most; blocks += ceil_div(blocks, 4)) {
        ctck_gpu_loss_layout layout;
        double stages[STAGE_COUNT];
        plan->parallel_label = blocks;
        ctck_lay_out_on_gpu(plan, &layout);
        s->least_bytes = layout.bytes < s->least_bytes ? layout.bytes : s->least_bytes;
        if (layout.bytes > s->memory_limit)
            return false;
        plan->threads = workers_of(plan);
        plan->workspace_bytes = layout.bytes;
        plan->estimated_seconds = ctck_estimate_on_gpu(plan, &layout, stages);
        if (!s->best.size || plan->estimated_seconds < s->best.estimated_seconds)
            s->best = *plan;
    }
    return true;
}

static bool try_levels(search *s) {
    ctck_loss_plan *plan = &s->plan;
    for (plan->levels = s->wanted->levels ? s->wanted->levels : 1; !try_blocks(s); plan->levels++)
        if (s->wanted->levels || radix_for(plan->serial_time, plan->levels) <= 2)
            return false;
    return true;
}

static bool try_segments(search *s) {
    ctck_loss_plan *plan = &s->plan;
    int64_t fixed = plan->grad_type ? s->wanted->serial_time : max64(s->wanted->serial_time, 1);
    for (plan->serial_time = max64(fixed, 1);;
         plan->serial_time += ceil_div(plan->serial_time, 2)) {
        if (!fixed)
            plan->serial_time = min64(plan->serial_time, half_units(plan));
        if (try_levels(s) && plan->levels == 1)
            return plan->serial_time == 1;
        if (fixed || plan->serial_time == half_units(plan))
            return false;
    }
}

static bool try_tables(search *s) {
    int fixed = s->wanted->reduced_classes;
    bool wide = s->plan.type == CTCK_FLOAT64 || s->plan.partials == CTCK_FLOAT64;
    s->plan.reduced_classes = fixed ? fixed : wide ? CTCK_NO : CTCK_YES;
    if (try_segments(s))
        return true;
    if (!fixed && !wide) {
        s->plan.reduced_classes = CTCK_NO;
        try_segments(s);
    }
    return false;
}

static void try_groups(search *s) {
    const ctck_loss_plan *wanted = s->wanted;
    ctck_loss_plan *plan = &s->plan;
    int64_t items = max64(wanted->batch, 1);
    plan->parallel_time = ends_of(plan);
    for (int64_t groups = max64(wanted->serial_batch, 1);; groups += ceil_div(groups, 2)) {
        plan->parallel_batch =
            wanted->parallel_batch ? wanted->parallel_batch : ceil_div(items, groups);
        plan->serial_batch = wanted->serial_batch ? groups : ceil_div(items, plan->parallel_batch);
        if (try_tables(s) || wanted->parallel_batch || wanted->serial_batch || groups >= items)
            return;
    }
}

ctck_status ctck_plan_for_gpu(ctck_loss_plan *plan, size_t memory_limit) {
    search s = {.wanted = plan, .least_bytes = SIZE_MAX, .plan = *plan};
    s.memory_limit = !memory_limit ? DEFAULT_BYTES : memory_limit - (memory_limit == SIZE_MAX);
    try_groups(&s);
    /* Where the default is too small it grows well past the least, as plans near that are slow. */
    size_t roomy = size_times(s.least_bytes, 8);
    if (!memory_limit && !s.best.size && roomy < SIZE_MAX) {
        s.memory_limit = roomy;
        try_groups(&s);
    }
    if (!s.best.size)
        return ctck_no_plan_fits(plan, s.least_bytes);
    /* A fixed serial.batch may have left a group empty. */
    return ctck_read_plan(plan, &s.best);
}
