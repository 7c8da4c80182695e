/* The inward pass, which skips the states that cannot matter. docs/numerics.md has the proof.
 *
 * A state's level is log2 of its value, less log2 of the product of the summed emissions of the
 * frames so far. The paths through it hold at most 2^level of the mass of all labellings. So a
 * state is negligible if its level lies far enough below the total's. The total is not known
 * beforehand: a beam search finds a lower bound on it, and is often wide enough to be the result.
 */
#include <math.h>

#include "ctc/loss/passes.h"

/* Narrower lattices are limited by latency, and fewer states would save no time. */
#define LEAST_BAND 96

/* In bits a frame. An untrained model's frames are flatter than the first, and a beam that falls
 * faster than the second has lost the path, or leads to a total that would rule out few states. */
#define MOST_FLATNESS 0.75
#define MOST_FALL 0.5

/* In bits: the loss up to which the first beam is the result, and how each next one widens. */
#define FIRST_BEAM_LOSS 120
#define WIDENING 8

typedef struct {
    ctck_passes *passes;
    double floor, beam; /* A state is dropped below this level, or this far below the best. */
    struct {
        bool lost;
        double log2_mass; /* Of all its frames. */
        double dropped;   /* No dropped state had a higher level. */
    } found[2];
} attempt;

/* Each dropped state changes later posteriors by at most its own, and each pass drops about
 * 2 (T + L) at most. The derivative by a probability is gamma / p, so there a tiny gamma counts. */
static double log2_least_posterior(const ctck_item *item, bool divided) {
    if (item->layout->real_bytes == 8)
        return divided ? -1000 : -70;
    return divided ? -120 : -40;
}

static int64_t band_of(const ctck_item *item) {
    return min64(item->target.labels, item->frames - item->target.labels);
}

static bool looks_trained(const ctck_item *item) {
    ctck_group_mass first = mass_of(item, 0, ctck_emissions_of(item, 0, 0, 0));
    return first.sums < first.largest * exp2(MOST_FLATNESS * item->lattice->group);
}

/* Notes the cells of each step: those that the window reaches, and that lie on a whole path. One
 * more position is taken on each side, which the other direction reads. False if a step has none.
 */
static bool choose_cells(const ctck_sweep *sweep, ctck_range steps, ctck_range *window) {
    const ctck_item *item = sweep->item;
    for (int64_t step = steps.begin; step < steps.end; step++) {
        ctck_range frames = frames_in(item, group_at(sweep, step));
        ctck_range band = {item->target.labels - item->frames + frames.begin - 1, frames.end + 1};
        if (sweep->backward)
            window->begin -= length_of(frames);
        else
            window->end += length_of(frames);
        ctck_range reached = {window->begin - sweep->backward, window->end + !sweep->backward};
        if (!length_of(intersect(band, reached)))
            return false;
        ctck_range cells = cells_of(item, intersect(band, reached));
        step_at(sweep, step)->first_cell = (int32_t)cells.begin;
        step_at(sweep, step)->end_cell = (int32_t)cells.end;
    }
    return true;
}

/* Narrows the window after these steps. False if the beam has lost the path. */
static bool prune(attempt *a, const ctck_sweep *sweep, ctck_range steps, ctck_range *window) {
    const ctck_item *item = sweep->item;
    double *log2_mass = &a->found[sweep->backward].log2_mass, level = a->floor;
    for (int64_t step = steps.begin; step < steps.end; step++)
        *log2_mass += step_at(sweep, step)->log2_mass;
    ctck_range cells = inward_cells(sweep, steps.end - 1);
    const char *row = live_row(sweep) + cells.begin * cell_bytes(item);
    if (a->beam < INFINITY) {
        double best = item->lattice->top_exponent(row, length_of(cells)) - *log2_mass;
        if (!(-best < a->beam + MOST_FALL * (double)(steps.end * item->lattice->group)))
            return false;
        level = best - a->beam > level ? best - a->beam : level;
    }
    double *dropped = &a->found[sweep->backward].dropped;
    *dropped = level > *dropped ? level : *dropped;
    ctck_range kept = item->lattice->positions_above(row, length_of(cells), level + *log2_mass);
    *window = moved(kept, cells.begin * item->lattice->lanes);
    return length_of(*window) > 0;
}

static bool run_sweep(attempt *a, ctck_sweep *sweep) {
    const ctck_item *item = sweep->item;
    int64_t start = sweep->backward ? item->target.labels : 0;
    ctck_range window = {start, start + 1};
    if (!sweep->steps)
        ctck_start_row(sweep, live_row(sweep), cells_of(item, window));
    for (ctck_range steps = {0, 0}; steps.end < sweep->steps;) {
        /* A wide window is pruned less often, which leaves a wavefront room to run. */
        int64_t count =
            sweep->weighs ? 1 + length_of(window) / (INT64_C(8) * MAX_GROUP) : sweep->steps;
        steps = (ctck_range){steps.end, min64(steps.end + count, sweep->steps)};
        if (!choose_cells(sweep, steps, &window))
            return false;
        if (!steps.begin)
            ctck_start_row(sweep, live_row(sweep), inward_cells(sweep, 0));
        ctck_run_steps(sweep, live_row(sweep), steps, item->layout->wave_width);
        if (ctck_team_cancelled(item->team) || (sweep->weighs && !prune(a, sweep, steps, &window)))
            return false;
    }
    return true;
}

static void sweep_task(void *argument, int64_t index, int64_t worker) {
    (void)worker;
    attempt *a = argument;
    ctck_sweep *sweep = &a->passes->sweeps[index];
    sweep->weighs = a->floor > -INFINITY || a->beam < INFINITY;
    sweep->goal = a->passes->keep ? segments_of(sweep) - 1 : -1;
    sweep->stack_top = 0;
    a->found[index].dropped = -INFINITY;
    a->found[index].lost = !run_sweep(a, sweep);
    sweep->weighs = false;
}

/* Returns the total's level, or -inf if the sweeps did not meet. */
static double make_attempt(attempt *a) {
    ctck_passes *passes = a->passes;
    const ctck_sweep *forward = &passes->sweeps[0], *backward = &passes->sweeps[1];
    const ctck_item *item = forward->item;
    ctck_team_for(item->team, 2, item->layout->ends, sweep_task, a);
    if (ctck_team_cancelled(item->team) || a->found[0].lost || a->found[1].lost)
        return -INFINITY;
    ctck_range cells = intersect(last_cells(forward), last_cells(backward));
    if (!length_of(cells))
        return -INFINITY;
    ctck_tile alpha = ctck_tile_at(backward, backward->steps - 1, cells, live_row(forward), false);
    passes->total = item->lattice->meet(&alpha, live_row(backward) + cells.begin * cell_bytes(item),
                                        passes->least, &passes->live);
    passes->live = moved(passes->live, cells.begin);
    return passes->total.exponent - a->found[0].log2_mass - a->found[1].log2_mass;
}

/* Tries wider and wider beams. True if one dropped only negligible states. Otherwise `floor` gets a
 * level below which all are negligible, or -inf. */
static bool try_beams(ctck_passes *passes, double *floor) {
    const ctck_item *item = passes->sweeps[0].item;
    /* The loss has the same bits whichever gradient is asked for. 2 covers mantissas and rounding.
     */
    double margin = 2 - log2_least_posterior(item, item->whole.kind == CTCK_PROBS);
    for (double beam = margin + FIRST_BEAM_LOSS;; beam *= WIDENING) {
        attempt a = {passes, *floor, beam, {{0}}};
        double negligible = make_attempt(&a) - margin;
        if (negligible >= fmax(a.found[0].dropped, a.found[1].dropped) && negligible > -INFINITY)
            return true;
        /* A total this low rules out nothing, and masks may have made it inexact. */
        if (negligible > -margin - (double)(16 * item->frames))
            *floor = fmax(*floor, negligible);
        /* A state that strays by one position falls by several bits, so widths compare. */
        if (-*floor <= WIDENING * WIDENING * beam || 2 * WIDENING * beam > (double)band_of(item))
            return false;
    }
}

void ctck_pass_inward(ctck_item *item, bool keep, ctck_passes *passes) {
    bool divided = item->whole.kind == CTCK_PROBS && !item->softmax_grad;
    *passes = (ctck_passes){.sweeps = {ctck_sweep_of(item, false), ctck_sweep_of(item, true)},
                            .keep = keep,
                            .least = ldexp(1, (int)log2_least_posterior(item, divided))};
    ctck_reduce_classes(item);
    if (ctck_team_cancelled(item->team))
        return;
    attempt last = {passes, -INFINITY, INFINITY, {{0}}};
    /* Under a delay penalty, the rest of a path may add to it, so a level bounds nothing. */
    bool may_skip = band_of(item) >= LEAST_BAND && item->delay_penalty == 0 && looks_trained(item);
    if (!may_skip || !try_beams(passes, &last.floor))
        make_attempt(&last);
}
