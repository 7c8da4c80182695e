/* One item of a loss while it is worked on, and the passes over its frames. */
#pragma once

#include "ctc/plan/layout.h"
#include "os/team.h"

typedef struct {
    ctck_team *team;
    ctck_isa isa;
    ctck_frames whole; /* Its scores from frame 0. */
    int64_t frames;
    ctck_target target;
    ctck_rows grad; /* With null data for the loss alone. */
    bool softmax_grad, streams, keeps_repeats;
    double delay_penalty;
    double *shifts;
    ctck_loss_share *shares;
    ctck_step *steps;
    char *memory; /* For the lattice. */

    /* Set by ctck_use_layout, as an item may be redone in another precision. */
    const ctck_lattice_layout *layout;
    const ctck_lattice_kernels *lattice;
    const ctck_kernels *rows;
    int64_t groups;
    int64_t table_bytes; /* Of a group's emissions. */
    int64_t poll_mask;

    double floor; /* See ctck_emission_kernels. */
} ctck_item;

/* The sum of T exponents is exact in float64 if no score is further out than this. */
static inline double exact_floor(int64_t frames) { return 0x1p51 / (double)max64(frames, 1 << 15); }

/* A tile's `middle`: how far an item's middle lies after the tile's first frame. */
static inline double middle_from(int64_t first, int64_t frames) {
    return (double)(frames - 1 - 2 * first) / 2;
}

void ctck_use_layout(ctck_item *item, const ctck_lattice_layout *layout);

static inline ctck_range frames_in(const ctck_item *item, int64_t group) {
    int64_t first = group * item->lattice->group;
    return (ctck_range){first, min64(first + item->lattice->group, item->frames)};
}

static inline char *scratch_of(const ctck_item *item, int64_t worker) {
    return item->memory + item->layout->scratch + (size_t)worker * item->layout->scratch_bytes;
}

static inline ctck_group_mass mass_of(const ctck_item *item, int64_t group, const void *emissions) {
    return item->lattice->mass(emissions, item->target.columns.count,
                               (int)length_of(frames_in(item, group)));
}

/* Asks whether to stop, at one group in so many. */
static inline void poll_at(const ctck_item *item, int64_t group) {
    if ((group & item->poll_mask) == item->poll_mask)
        ctck_team_poll(item->team);
}

/* Fills the item's table of emissions, if the layout has one. */
void ctck_reduce_classes(ctck_item *item);

/* A group's emissions, from that table, or else made now in place `index` of a worker. */
const void *ctck_emissions_of(const ctck_item *item, int64_t group, int64_t worker, int64_t index);

/* The row pass of a group, which writes its gradient from the worker's posteriors. */
void ctck_write_gradient(const ctck_item *item, int64_t group, int64_t worker, bool backward);

/* The row passes of all groups, without a gradient. */
void ctck_read_rows(ctck_item *item);

/* The sum of the groups' shares of the loss. False if a frame holds a bad number. */
bool ctck_sum_shares(const ctck_item *item, double *sum);
