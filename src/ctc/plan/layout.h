/* Where everything lies in a loss's workspace. The planner counts with it, and the loss runs on it.
 *
 * The workspace is a list of items and some slots, each of which holds one item at a time. A slot
 * is a target, each frame's part of the loss, and a lattice. Offsets count from the start of their
 * own part.
 */
#pragma once

#include "ctc/sequence/target.h"

/* Segments are multiples of this many frames, which is whole groups on every instruction set. */
#define SEGMENT_UNIT MAX_GROUP

/* Frames in a task of a wavefront: enough to pay for moving a strip of states between cores. */
#define WAVE_FRAMES 64

#define MAX_LEVELS 32

/* What a sweep notes about a group of frames. */
typedef struct {
    int32_t first_cell, end_cell; /* Those that the inward pass computed. */
    /* Those that are on the sweep's stack, as a checkpoint or as a row for each frame, and where.
     */
    int32_t first_kept, end_kept;
    size_t kept_at;
    double log2_mass; /* Of the product of its frames' summed emissions, while pruning. */
} ctck_step;

/* A forward and a backward sweep each run from one end of the item to its middle. */
typedef struct {
    int64_t real_bytes;     /* Of the recursion. */
    int64_t row_real_bytes; /* Of the row kernels, which is 8 too for float64 scores. */
    bool packed, reduced;

    /* Segments are numbered from a sweep's outer end, with `levels` digits in base `radix`. */
    int64_t segment_frames, radix, levels;

    int64_t workers;     /* On the item, each with its scratch. */
    int64_t ends;        /* Sweeps that go inward at once. */
    int64_t wave_width;  /* Workers on each of them. */
    int64_t task_frames; /* In a task of a wavefront, or 0 without one. */

    size_t row_bytes;
    size_t table; /* The emissions of the whole item, if reduced. */
    size_t sweeps, sweep_bytes;
    size_t live, work, stack;      /* Within a sweep. */
    size_t checkpoint_bytes;       /* The stack has room for these, and for a segment's rows. */
    size_t scratch, scratch_bytes; /* Scratch for each worker. */
    size_t emissions, posteriors, wide, terms; /* Within a worker's scratch. */
    size_t bytes;
} ctck_lattice_layout;

typedef struct {
    size_t queue;
    size_t slots, slot_bytes;
    int64_t slot_count;
    ctck_target_layout target; /* These start a slot. */
    size_t shifts;             /* By frame. */
    size_t shares, steps;      /* By group. */
    size_t lattice_start;
    ctck_lattice_layout lattice;
    size_t bytes;
} ctck_layout;

static inline int64_t max_columns(const ctck_loss_plan *plan) {
    return min64(plan->max_label + 1, plan->classes);
}

static inline int64_t lattice_real_bytes(const ctck_loss_plan *plan) {
    return plan->partials == CTCK_FLOAT64 ? 8 : 4;
}

/* Units of SEGMENT_UNIT in the longer half. */
static inline int64_t half_units(const ctck_loss_plan *plan) {
    return max64(ceil_div(plan->max_time, INT64_C(2) * SEGMENT_UNIT), 1);
}

/* The outward pass is too narrow for a wavefront to fill, so any two workers take an end each. */
static inline int64_t outward_ends(int64_t workers) { return min64(workers, 2); }

static inline int64_t workers_per_end(int64_t workers) { return max64(workers / 2, 1); }

/* A slot has room to redo a float32 item in float64, however slowly. This is that room, which
 * depends on the problem alone. */
size_t ctck_redo_bytes(const ctck_loss_plan *problem);

/* `plan` has all its choices. */
void ctck_lay_out(const ctck_loss_plan *plan, size_t redo_bytes, ctck_layout *layout);

/* A float64 lattice for the plan's problem, in `room`, which is at least ctck_redo_bytes. */
void ctck_lay_out_redo(const ctck_loss_plan *plan, size_t room, ctck_lattice_layout *lattice);
