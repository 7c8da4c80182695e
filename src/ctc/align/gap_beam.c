/* Where the text matches, the best gap state gains on the path that passes over all the speech, and
 * a narrow beam will do. Where it gains nothing the search is lost, and looks ever further. */
#include "ctc/align/gap_beam.h"

#include "ctc/align/gap_rows.h"

/* The beam in nats below the best gap state, and what it grows by for each nat that is lost. */
#define LEAST_BEAM 32
#define BEAM_GROWTH 8

/* A search that is lost in a long text looks at all of its beam for only some frames of each
 * period. On the others it keeps to the positions near its best. */
#define LOOKING_FRAMES 1024
#define PERIOD_FRAMES 8192
#define NEAR_POSITIONS 16384

static double cost_of_speech(const ctck_align_item *a, ctck_range frames) {
    int64_t count = 0;
    for (int64_t frame = frames.begin; frame < frames.end; frame++)
        count += is_speech(a, frame);
    return a->gaps->speech * (double)count;
}

static int64_t best_gap_position(const ctck_align_item *a, const ctck_row *row) {
    ctck_range held = positions_of(a, row);
    int64_t best = held.begin;
    double most = -INFINITY;
    for (int64_t position = held.begin; position < held.end; position++) {
        if (*gap_at(a, row, position) > most) {
            most = *gap_at(a, row, position);
            best = position;
        }
    }
    return best;
}

/* Sets the window to those of the cells that have a state of `least` or more. A beam that grows
 * takes in states that were dropped, so it gives them their gaps anew. `unspoken` is the path that
 * has been in a gap from the start, at any position. */
static void set_window(const ctck_align_item *a, ctck_row *row, ctck_range cells, double least,
                       double unspoken) {
    row->window = intersect(row->window, cells);
    ctck_narrow_gap_row(a, row, least, 0);
    if (unspoken >= least) {
        ctck_row before = {row->states, 0, {cells.begin, cells.begin}};
        ctck_widen_row(a, &before, row->window.begin);
        ctck_widen_row(a, row, cells.end);
        row->window.begin = cells.begin;
    }
    ctck_widen_gap_row(a, (ctck_goal){0, (cells.end - 1) * a->kernels->lanes}, row, least);
    ctck_range held = positions_of(a, row);
    double before = -INFINITY;
    for (int64_t position = held.begin; position < held.end; position++) {
        double *gap = gap_at(a, row, position);
        before = *gap = larger(larger(*gap, unspoken), before - a->gaps->label);
    }
}

double ctck_regret_with_gaps(const ctck_align_item *a) {
    ctck_row row = ctck_first_gap_row(a);
    ctck_range whole = row.window;
    int64_t lanes = a->kernels->lanes, wide_frames = 0;
    double unspoken = -a->gaps->opening, lead = 0, lost = 0;
    for (ctck_range step = {0, 0}; step.end < a->reader.frames;) {
        step = (ctck_range){step.end, min64(step.end + GAP_STEP_FRAMES, a->reader.frames)};
        for (int64_t frame = step.begin; frame < step.end; frame += a->kernels->group)
            if (!ctck_advance_row(a, end_of(a), &row,
                                  (ctck_range){frame, min64(frame + a->kernels->group, step.end)},
                                  NULL, 0))
                return INFINITY;

        int64_t position = best_gap_position(a, &row);
        double best = *gap_at(a, &row, position), speech = cost_of_speech(a, step);
        unspoken -= speech;
        lost = best - unspoken > lead ? lost / 2 : lost + speech;
        lead = best - unspoken;

        bool wide = length_of(row.window) * lanes >= NEAR_POSITIONS;
        wide_frames = wide ? wide_frames + GAP_STEP_FRAMES : 0;
        ctck_range near = {(position - NEAR_POSITIONS) / lanes,
                           (position + NEAR_POSITIONS) / lanes + 1};
        set_window(a, &row,
                   wide_frames % PERIOD_FRAMES < LOOKING_FRAMES ? whole : intersect(whole, near),
                   best - LEAST_BEAM - BEAM_GROWTH * lost, unspoken);
    }
    return -ctck_best_end(a, &row).total;
}
