/* Give a free path, which may spell anything, a prize for each label that it starts, and let its
 * gain be its prizes less its regret. A path that has n labels left then has a regret of at least
 * n prizes less the largest gain. */
#include "ctc/align/labels_left.h"

/* In nats. Any value gives a true bound. A small one is weak, and with a large one the free path
 * spells many labels that the model does not hear. */
#define PRIZE 3.0

/* The largest gain from some frame on. It depends on the class of the frame before only if that is
 * the one which the free path would have started. */
typedef struct {
    double gain;
    int64_t column;
    double gain_after_column;
} future;

/* `regrets` has minus those of one frame, a group apart. */
static future step_back(const ctck_align_item *a, future later, const double *regrets) {
    const ctck_target *target = &a->target;
    future now = {-INFINITY, 0, -INFINITY};
    double second = -INFINITY, best = -INFINITY;
    for (int64_t column = 0; column < target->columns.count; column++) {
        double own = regrets[column * a->kernels->group];
        double staying = own + (column == later.column ? later.gain_after_column : later.gain);
        double starting = staying + (column == target->blank_column ? 0 : PRIZE);
        best = larger(best, own);
        second = larger(second, starting < now.gain ? starting : now.gain);
        if (starting > now.gain)
            now = (future){starting, column, a->keeps_repeats ? starting : staying};
    }
    now.gain_after_column = larger(now.gain_after_column, second);
    if (best < 0) { /* A wildcard would take a class that the target lacks. */
        now.gain = larger(now.gain, later.gain);
        now.gain_after_column = larger(now.gain_after_column, later.gain);
    }
    return now;
}

/* A label after a wildcard may have the wildcard's last class, and so start nothing. */
static bool earns_prize(const ctck_align_item *a, int64_t label) {
    return !is_wildcard(a, label) && !is_wildcard(a, label - 1);
}

void ctck_bound_by_labels_left(const ctck_align_item *a, ctck_align_bounds *bounds) {
    int64_t group = a->kernels->group, position = a->target.labels - 1 - a->optional_ends;
    future best = {0};
    double prizes = 0; /* Of the labels after `position`. */
    for (int64_t first = (a->reader.frames - 1) / group * group; first > 0; first -= group) {
        ctck_range frames = {first, min64(first + group, a->reader.frames)};
        const double *regrets = ctck_regrets_of(a, a->target.columns, frames);
        for (int64_t frame = length_of(frames) - 1; frame >= 0; frame--)
            best = step_back(a, best, regrets + frame);
        if (first % bounds->step_frames == 0) {
            while (position > 0 && prizes - best.gain <= bounds->total)
                prizes += earns_prize(a, position--) ? PRIZE : 0;
            bounds->first_position[first / bounds->step_frames] = position;
        }
        if (first % 1024 == 0 && ctck_team_poll(a->team))
            return;
    }
}
