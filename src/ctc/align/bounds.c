#include "ctc/align/bounds.h"

#include "ctc/align/beam.h"
#include "ctc/align/labels_left.h"
#include "ctc/align/substrings.h"

/* With a trained model, a window holds about one position for this many nats. */
#define NATS_PER_POSITION 6

/* Below this many cells in a window, a tighter bound costs more than it saves. */
#define NARROW_CELLS 64

static bool has_wildcards(const ctck_align_item *a) {
    for (int64_t i = 0; i < a->target.labels; i++)
        if (is_wildcard(a, i))
            return true;
    return false;
}

/* An untrained model's best classes spell far more labels than the target has, or far fewer. */
static bool may_be_trained(const ctck_align_item *a, bool wildcards) {
    int32_t blank = blank_of(a), before = blank;
    int64_t heard = 0;
    for (int64_t frame = 0; frame < a->reader.frames; before = a->summaries[frame++].best)
        heard += (a->keeps_repeats | (a->summaries[frame].best != before)) &
                 (a->summaries[frame].best != blank);
    return 2 * heard > a->target.labels && (wildcards || heard < 2 * a->target.labels);
}

void ctck_find_bounds(const ctck_align_item *a, ctck_align_bounds *bounds) {
    int64_t frames = a->reader.frames, labels = a->target.labels, lanes = a->kernels->lanes;
    bounds->step_frames = round_up(frames / BOUND_STEPS + 1, MAX_GROUP);
    bounds->total = INFINITY;
    /* The mean cost of a frame without bounds. */
    double whole = frame_cost(a, frames ? labels * (frames - labels) / frames / lanes : 0);
    if (whole < 4 * frame_cost(a, LEAST_BEAM_POSITIONS / lanes))
        return;
    bool wildcards = has_wildcards(a);
    if (!may_be_trained(a, wildcards))
        return;

    /* The search works in the first row, and what lies behind that is free. */
    char *spare = a->slot + a->layout->levels[0].rows + a->layout->levels[0].row_bytes;
    size_t room = (size_t)(a->slot + a->layout->slot_bytes - spare),
           rise_bytes = size_aligned(sizeof(float) * (size_t)ceil_div(frames, a->kernels->group));
    float *rises = rise_bytes < room ? (float *)spare : NULL;
    double found = ctck_regret_of_a_good_path(a, whole, wildcards, rises);
    /* Large sums are rounded, and the bounds on what is to come add their terms in another order.
     */
    bounds->total = found + (found + (double)frames) * 0x1p-20;
    if (found == INFINITY)
        return;
    for (int64_t step = 0; step <= frames / bounds->step_frames; step++) {
        bounds->most_regret[step] = bounds->total;
        bounds->first_position[step] = 0;
    }
    double cells = fmin(found / 2 / NATS_PER_POSITION / (double)lanes, whole);
    if (wildcards && LABELS_LEFT_COST * (double)a->target.columns.count < whole / 4)
        ctck_bound_by_labels_left(a, bounds);
    else if (!wildcards && rises && cells > NARROW_CELLS)
        ctck_bound_by_substrings(a, rises, cells * (double)frames / 4, spare + rise_bytes,
                                 room - rise_bytes, bounds);
}
