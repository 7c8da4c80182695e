#include "ctc/plan/cost.h"

#include <math.h>

#include "base/workspace.h"

/* Seconds, fitted with AVX2 on a Zen 3 core. Other instruction sets are taken to do a vector in the
 * same time, except for portable C. docs/plans.md has the model's measured error. */
#define CELL 4.7e-9         /* A cell of one frame. */
#define CROSSING 8.5e-9     /* The same with its posteriors. */
#define FRAME 7e-9          /* Each frame of a recursion, beside its cells. */
#define EMISSION 6e-9       /* A vector of emissions. */
#define GATHERED 1.5e-9     /* A score fetched from a long row. */
#define COLUMN 1.2e-9       /* A vector of the table of posteriors. */
#define ROW_VECTOR 3.4e-9   /* A vector of the softmax. */
#define ROW_GRADIENT 1.2e-9 /* Writing its gradient. */
#define LABEL 5e-9
#define SEGMENT 60e-9 /* Starting a recomputation. */
#define ITEM 0.5e-6
#define CALL 8e-6        /* As from Python. */
#define WAKE 40e-6       /* Waking the pool. */
#define JOIN 1.5e-6      /* Sharing a loop with workers that are awake. */
#define HAND_OVER 0.3e-6 /* Passing a turn to another core. */
#define PORTABLE_SLOWDOWN 1.5

#define FRESH_BYTE 0.08e-9 /* A byte of new pages. */

ctck_workload ctck_workload_of(const ctck_loss_plan *problem, ctck_isa isa, int64_t frames,
                               int64_t labels, double items) {
    const ctck_lattice_kernels *kernels =
        ctck_kernels_for(isa, lattice_real_bytes(problem))->lattice;
    double lanes = kernels->lanes, group = kernels->group, t = (double)frames, l = (double)labels;
    double row_lanes =
        problem->type == CTCK_FLOAT64 ? ctck_kernels_for(isa, 8)->lattice->lanes : lanes;
    double slow = isa == ISA_portable ? PORTABLE_SLOWDOWN : 1, classes = (double)problem->classes;
    /* Labels drawn evenly use about this many classes. */
    double columns = fmin(1 + classes * l / (classes + 0.4 * l), classes);
    double row = (double)round_up(labels + 1, kernels->lanes);
    double band = fmin(l * fmax(t - l, 0) / fmax(t, 1) + group + lanes, row);
    bool grad = problem->grad_type != CTCK_NO_TYPE;
    return (ctck_workload){
        .items = items,
        .frames = t,
        .band = band,
        /* Of random logits. A trained model's is narrower. */
        .window = fmin(4.5 * sqrt(band) + group + lanes, band),
        .lanes = lanes,
        .group = group,
        .cell = slow * CELL,
        .crossing = slow * CROSSING,
        .emissions =
            t * columns * (slow * EMISSION / row_lanes + (classes > FEW_CLASSES ? GATHERED : 0)),
        .rows = t * classes * slow * (ROW_VECTOR + (grad ? ROW_GRADIENT : 0)) / row_lanes,
        .columns = t * columns * COLUMN / lanes,
        .target = ITEM + l * LABEL,
    };
}

static double sweep_seconds(const ctck_workload *work, double positions, double cell) {
    return work->frames * (FRAME + positions / work->lanes * cell);
}

/* For a byte that is written and read back, by the cache that so many bytes fit in. */
static double byte_seconds(double footprint) {
    return footprint < 400e3  ? 0
           : footprint < 3e6  ? 0.012e-9
           : footprint < 16e6 ? 0.05e-9
                              : 0.09e-9;
}

/* parallel.batch: the batch's time, in heaviest items. Equal items go in rounds, and unequal ones
 * fill the gaps. */
static double rounds_of(const ctck_workload *work, const ctck_loss_plan *plan) {
    double rounds = (double)ceil_div(plan->batch, plan->parallel_batch);
    return plan->batch ? fmax(1, work->items / (double)plan->batch * rounds) : 0;
}

/* parallel.label: the time of sweeps of `frames` each, which would take `alone` on one worker. A
 * wavefront has to fill before it runs at full width, and its states move between cores. */
static double wave_seconds(const ctck_workload *work, double alone, double width, double frames,
                           double positions) {
    double tasks = frames / WAVE_FRAMES, strips = fmax(positions / work->lanes / 16, 2);
    if (width < 2 || tasks <= 1 || positions < 2 * work->lanes)
        return alone;
    double busy = fmin(width, tasks * strips / (tasks + strips - 1));
    return 1.1 * alone / fmin(busy, strips) +
           work->frames * (JOIN / frames + 2 * HAND_OVER / WAVE_FRAMES);
}

/* serial.time: each level sweeps its spans again, over the cone that reaches the live window. */
static double recomputation_seconds(const ctck_workload *work, const ctck_lattice_layout *lattice) {
    double half = work->frames / 2, seconds = 0, span = (double)lattice->segment_frames;
    for (int64_t level = 0; level < lattice->levels && span < half; level++) {
        double positions = fmin(work->window + span / 2, work->band);
        double sweeps = sweep_seconds(work, positions, work->cell) + work->frames / span * SEGMENT;
        sweeps += lattice->reduced ? 0 : work->emissions;
        seconds +=
            (1 - span / half) *
            wave_seconds(work, sweeps, (double)workers_per_end(lattice->workers), span, positions);
        span *= (double)lattice->radix;
    }
    return seconds;
}

/* The bytes of an item's rows and checkpoints that are written, and the time that the caches add.
 */
static double storage_seconds(const ctck_workload *work, const ctck_lattice_layout *lattice,
                              double *touched) {
    double position = (double)(POSITION_REALS * lattice->real_bytes);
    double stored = lattice->packed ? PACKED_POSITION_BYTES : position;
    double span = fmin((double)lattice->segment_frames, work->frames / 2) + 1e-9;
    double first = 2 * span * work->band * stored;
    double cone = span * fmin(work->window + span / 2, work->band) * stored;
    double spans = fmax(work->frames / span - 2, 0),
           kept = fmin(spans, (double)(2 * lattice->levels * lattice->radix));
    double checkpoints = kept * (double)lattice->row_bytes;
    *touched = first + checkpoints;
    double packing =
        lattice->packed ? sweep_seconds(work, work->band, work->cell) * span / fmax(work->frames, 1)
                        : 0;
    return (first + 2 * checkpoints) * byte_seconds(first + checkpoints) +
           spans * cone * byte_seconds(cone) + packing;
}

double ctck_estimate(const ctck_workload *work, const ctck_loss_plan *plan,
                     const ctck_layout *layout, double stages[STAGE_COUNT]) {
    const ctck_lattice_layout *lattice = &layout->lattice;
    double ends = (double)lattice->ends,
           sharing = (double)(plan->parallel_time * plan->parallel_label);
    double touched = 0, first = sweep_seconds(work, work->band, work->cell);
    double table = lattice->reduced ? (double)lattice->sweeps : 0;
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        stages[stage] = 0;

    if (plan->grad_type) {
        first += storage_seconds(work, lattice, &touched);
        double crossing = sweep_seconds(work, work->window, work->crossing) + work->columns;
        double rows = work->rows + (lattice->reduced ? 0 : work->emissions);
        double outward = (double)outward_ends(lattice->workers);
        /* With more workers than ends, a group's row pass runs beside the next groups' posteriors.
         */
        double width = fmin((double)workers_per_end(lattice->workers),
                            (double)lattice->segment_frames / work->group);
        if (width > 1) {
            crossing += work->frames / work->group * HAND_OVER +
                        work->frames / (double)lattice->segment_frames * JOIN;
            rows = fmax((crossing + rows) / width - crossing, 0);
        }
        stages[STAGE_RECOMPUTATION] = recomputation_seconds(work, lattice) / outward;
        stages[STAGE_POSTERIORS] = crossing / outward;
        stages[STAGE_ROWS] = rows / outward;
    } else {
        stages[STAGE_ROWS] = work->rows / sharing;
    }
    stages[STAGE_RECURSION] =
        wave_seconds(work, first, (double)lattice->wave_width, work->frames / 2, work->band) / ends;
    stages[STAGE_EMISSIONS] =
        (work->emissions + 2 * table * byte_seconds(table + touched)) / sharing;
    stages[STAGE_SETUP] = work->target + (sharing > 1 ? 3 * JOIN : 0);

    double rounds = rounds_of(work, plan), workers = (double)plan->threads;
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        stages[stage] *= rounds;
    stages[STAGE_SETUP] += CALL + (workers > 1 ? WAKE + workers * JOIN : 0);
    if (layout->bytes > KEPT_WORKSPACE_BYTES)
        stages[STAGE_SETUP] +=
            (table + touched) * (double)layout->slot_count * FRESH_BYTE / workers;

    double seconds = 0;
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        seconds += stages[stage];
    return seconds;
}

double ctck_least_estimate(const ctck_workload *work, const ctck_loss_plan *plan) {
    double ends = (double)min64(plan->parallel_time, 2), label = (double)plan->parallel_label;
    double sharing = (double)plan->parallel_time * label;
    double item = work->target + (sharing > 1 ? 3 * JOIN : 0) + work->emissions / sharing +
                  sweep_seconds(work, work->band, work->cell) / (ends * label);
    if (plan->grad_type) {
        double crossing = sweep_seconds(work, work->window, work->crossing) + work->columns;
        int64_t workers = plan->parallel_time * plan->parallel_label;
        item += fmax(crossing, (crossing + work->rows) / (double)workers_per_end(workers)) /
                (double)outward_ends(workers);
    } else {
        item += work->rows / sharing;
    }
    return item * rounds_of(work, plan) + (plan->threads > 1 ? WAKE : 0);
}
