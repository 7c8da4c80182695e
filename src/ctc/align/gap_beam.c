/* Where the text matches, the best gap state gains on the path that passes over all the speech, and
 * a narrow beam will do. Where it gains nothing the search is lost, and looks ever further. */
#include "ctc/align/gap_beam.h"

#include "ctc/align/gap_rows.h"

/* The beam in nats below the best gap state, and what it grows by for each nat that is lost. */
#define LEAST_BEAM 32
#define BEAM_GROWTH 8

/* In a long text, a search that has lost this many nats looks for the path only now and then, for
 * so many frames, and passes over the rest. That keeps its time to a share of the whole lattice's,
 * or to that of a few cells. */
#define LOST_NATS 64
#define LOOKING_FRAMES 256
#define SHARE_OF_LATTICE 16
#define FEW_CELLS 1024

static double cost_of_speech(const ctck_align_item *a, ctck_range frames) {
    int64_t count = 0;
    for (int64_t frame = frames.begin; frame < frames.end; frame++)
        count += is_speech(a, frame);
    return a->gaps->speech * (double)count;
}

static double best_gap_in(const ctck_align_item *a, const ctck_row *row) {
    double best = -INFINITY;
    ctck_range held = positions_of(a, row);
    for (int64_t position = held.begin; position < held.end; position++)
        best = larger(best, *gap_at(a, row, position));
    return best;
}

/* A beam that grows takes in states that were dropped, so it gives them their gaps anew. `unspoken`
 * is the path that has been in a gap from the start, at any position. */
static void set_window(const ctck_align_item *a, ctck_row *row, double least, double unspoken) {
    ctck_narrow_gap_row(a, row, least, 0);
    if (unspoken >= least) {
        ctck_widen_row(a, &(ctck_row){.states = row->states}, row->window.begin);
        ctck_widen_row(a, row, cone_of(a, end_of(a), 0).end);
        row->window.begin = 0;
    }
    ctck_widen_gap_row(a, end_of(a), row, least);
    ctck_range held = positions_of(a, row);
    double before = -INFINITY;
    for (int64_t position = held.begin; position < held.end; position++) {
        double *gap = gap_at(a, row, position);
        before = *gap = larger(larger(*gap, unspoken), before - a->gaps->label);
    }
}

/* Keeps only the paths that pass over some speech. */
static void pass_over(const ctck_align_item *a, ctck_row *row, double cost) {
    int64_t lanes = a->kernels->lanes;
    for (int64_t cell = row->window.begin; cell < row->window.end; cell++) {
        double *states = cell_at(a, row, cell);
        for (int64_t i = 0; i < 3 * lanes; i++)
            states[i] = i < 2 * lanes ? -INFINITY : states[i] - cost;
    }
}

double ctck_regret_with_gaps(const ctck_align_item *a) {
    ctck_row row = ctck_first_gap_row(a);
    int64_t whole = length_of(row.window), allowed = max64(whole / SHARE_OF_LATTICE, FEW_CELLS);
    int64_t overspent = 0; /* Cells times frames. */
    double unspoken = -a->gaps->opening, lead = 0, lost = 0;
    for (ctck_range step = {0, 0}; step.end < a->reader.frames;) {
        bool looks = step.end % LOOKING_FRAMES || lost < LOST_NATS || overspent <= 0;
        int64_t count = looks ? GAP_STEP_FRAMES : round_up(overspent / allowed + 1, LOOKING_FRAMES);
        step = (ctck_range){step.end, min64(step.end + count, a->reader.frames)};
        double speech = cost_of_speech(a, step);
        if (!looks)
            pass_over(a, &row, speech);
        for (int64_t frame = step.begin; looks && frame < step.end; frame += a->kernels->group)
            if (!ctck_advance_row(a, end_of(a), &row,
                                  (ctck_range){frame, min64(frame + a->kernels->group, step.end)},
                                  NULL, 0))
                return INFINITY;
        overspent += ((looks ? length_of(row.window) : 0) - allowed) * count;
        overspent = max64(overspent, -whole * LOOKING_FRAMES);

        double best = best_gap_in(a, &row);
        unspoken -= speech;
        lost = best - unspoken > lead ? lost * 0.75 : lost + speech;
        lead = best - unspoken;
        set_window(a, &row, best - LEAST_BEAM - BEAM_GROWTH * lost, unspoken);
    }
    return -ctck_best_end(a, &row).total;
}
