#include "ctc/loss/item.h"

#include <math.h>

#include "ctc/sequence/frames.h"

/* About this many states and scores are visited between two polls. */
#define WORK_BETWEEN_POLLS (INT64_C(1) << 19)

void ctck_use_layout(ctck_item *item, const ctck_lattice_layout *layout) {
    item->layout = layout;
    item->lattice = ctck_kernels_for(item->isa, layout->real_bytes)->lattice;
    item->rows = ctck_kernels_for(item->isa, layout->row_real_bytes);
    int64_t group = item->lattice->group;
    item->groups = ceil_div(item->frames, group);
    item->table_bytes = item->target.columns.count * group * 2 * layout->real_bytes;
    int64_t work = group * (item->target.labels + item->whole.classes);
    for (item->poll_mask = 0; work < WORK_BETWEEN_POLLS; work *= 2)
        item->poll_mask = 2 * item->poll_mask + 1;
}

static bool is_mixed(const ctck_item *item) {
    return item->layout->row_real_bytes != item->layout->real_bytes;
}

static void for_all_groups(ctck_item *item, ctck_task *task) {
    ctck_team_for(item->team, item->groups, item->layout->workers, task, item);
}

static void emit(const ctck_item *item, int64_t group, int64_t worker, void *table) {
    ctck_range range = frames_in(item, group);
    ctck_frames frames = frames_from(item->whole, range.begin, length_of(range));
    void *wide = scratch_of(item, worker) + item->layout->wide;
    item->rows->emission->emit(&frames, item->floor, is_mixed(item) ? wide : table,
                               item->shifts + range.begin);
    if (is_mixed(item))
        item->lattice->import_emissions(table, wide, frames.columns.count);
}

static void *reduced_table(const ctck_item *item, int64_t group) {
    return item->memory + item->layout->table + group * item->table_bytes;
}

static void reduce_group(void *argument, int64_t group, int64_t worker) {
    const ctck_item *item = argument;
    emit(item, group, worker, reduced_table(item, group));
    poll_at(item, group);
}

void ctck_reduce_classes(ctck_item *item) {
    if (item->layout->reduced)
        for_all_groups(item, reduce_group);
}

const void *ctck_emissions_of(const ctck_item *item, int64_t group, int64_t worker, int64_t index) {
    if (item->layout->reduced)
        return reduced_table(item, group);
    void *table = scratch_of(item, worker) + item->layout->emissions + index * item->table_bytes;
    emit(item, group, worker, table);
    return table;
}

static void pass_rows(const ctck_item *item, int64_t group, int64_t worker, void *posteriors,
                      bool backward) {
    ctck_range range = frames_in(item, group);
    ctck_row_pass pass = {.frames = frames_from(item->whole, range.begin, length_of(range)),
                          .shifts = item->shifts + range.begin,
                          .posteriors = posteriors,
                          .softmax_grad = item->softmax_grad,
                          .streams = item->streams,
                          .scratch = scratch_of(item, worker) + item->layout->terms,
                          .next_row = backward ? 1 - length_of(range) - item->lattice->group : 1};
    if (posteriors)
        pass.grad = rows_from(item->grad, range.begin);
    item->shares[group] = item->rows->gradient->pass(&pass);
    poll_at(item, group);
}

void ctck_write_gradient(const ctck_item *item, int64_t group, int64_t worker, bool backward) {
    void *posteriors = scratch_of(item, worker) + item->layout->posteriors;
    if (is_mixed(item)) {
        void *wide = scratch_of(item, worker) + item->layout->wide;
        item->lattice->export_posteriors(wide, posteriors, item->target.columns.count);
        posteriors = wide;
    }
    pass_rows(item, group, worker, posteriors, backward);
}

static void read_group(void *item, int64_t group, int64_t worker) {
    pass_rows(item, group, worker, NULL, false);
}

void ctck_read_rows(ctck_item *item) { for_all_groups(item, read_group); }

bool ctck_sum_shares(const ctck_item *item, double *sum) {
    /* A group's factor is at most C^16 <= 2^384, so a logarithm now and then is enough. */
    double offset = 0, factor = 1;
    for (int64_t group = 0; group < item->groups; group++) {
        offset += item->shares[group].offset;
        factor *= item->shares[group].factor;
        if (factor > 0x1p600) {
            offset += log(factor);
            factor = 1;
        }
    }
    *sum = offset + log(factor);
    return !isnan(factor);
}
