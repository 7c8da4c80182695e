/* The outward pass, which gives the posteriors and writes the gradient. */
#include "ctc/loss/passes.h"

/* The outward pass through one stored segment. Its groups take the recursion in turn, so that one
 * group's row pass can run beside the next one's posteriors. */
typedef struct {
    ctck_turn turn;
    const ctck_passes *passes;
    ctck_sweep *sweep;
    char *row;
    int64_t first_step;
} crossing;

/* Narrows the window to the live cells. Those ahead of it come back later, so they become zero. */
static void narrow(ctck_sweep *sweep, char *row, ctck_range cells, ctck_range live) {
    int64_t lanes = sweep->item->lattice->lanes;
    ctck_clear_cells(sweep->item, row,
                     sweep->backward ? (ctck_range){live.end, cells.end}
                                     : (ctck_range){cells.begin, live.begin});
    sweep->narrowed = true;
    sweep->window = intersect(sweep->window, (ctck_range){live.begin * lanes, live.end * lanes});
}

static void crossing_task(void *argument, int64_t task, int64_t worker) {
    crossing *c = argument;
    ctck_sweep *sweep = c->sweep;
    const ctck_item *item = sweep->item;
    int64_t step = c->first_step - task, group = group_at(sweep, step);
    worker += sweep->first_worker;
    const void *emissions = ctck_emissions_of(item, group, worker, 0);
    if (!ctck_team_await(item->team, &c->turn, task))
        return;

    ctck_range cells = ctck_cells_at(sweep, step), frames = frames_in(item, group);
    ctck_tile tile = ctck_tile_at(sweep, step, cells, c->row, true);
    tile.backward = !sweep->backward;
    tile.next_table = -tile.next_table;
    tile.emissions = emissions;
    ctck_range live = item->lattice->combine(&tile, c->passes->total.exponent, c->passes->least,
                                             item->target.columns.count,
                                             scratch_of(item, worker) + item->layout->posteriors);
    if (sweep->backward)
        sweep->window.end += length_of(frames);
    else
        sweep->window.begin -= length_of(frames);
    sweep->boundary = sweep->backward ? frames.end : frames.begin;
    narrow(sweep, c->row, cells, moved(live, cells.begin));
    pass_turn(&c->turn, task);

    ctck_write_gradient(item, group, worker, tile.backward);
}

static void outward_task(void *argument, int64_t index, int64_t worker) {
    (void)worker;
    ctck_passes *passes = argument;
    ctck_sweep sweep = passes->sweeps[index];
    const ctck_item *item = sweep.item;
    sweep.first_worker = index * (item->layout->workers / 2);
    char *row = live_row(&passes->sweeps[!index]);
    /* The live cells are of the second half's first frame, and alpha stands one frame before it. */
    ctck_range live = {passes->live.begin - sweep.backward, passes->live.end};
    ctck_range all = cells_of(item, sweep.window);
    narrow(&sweep, row, all, intersect(live, last_cells(&passes->sweeps[!index])));

    int64_t last = segments_of(&sweep) - 1;
    for (int64_t segment = last; segment >= 0 && !ctck_team_cancelled(item->team); segment--) {
        if (segment < last)
            ctck_recompute(&sweep, segment);
        ctck_range steps = steps_in(&sweep, segment);
        crossing c = {.passes = passes, .sweep = &sweep, .row = row, .first_step = steps.end - 1};
        ctck_team_for(item->team, length_of(steps), workers_per_end(item->layout->workers),
                      crossing_task, &c);
    }
}

void ctck_pass_outward(ctck_passes *passes) {
    const ctck_item *item = passes->sweeps[0].item;
    ctck_team_for(item->team, 2, outward_ends(item->layout->workers), outward_task, passes);
}
