#include "ctc/loss/sweep.h"

#include <math.h>
#include <string.h>

#define MOST_STRIPS 64
#define TASK_STEPS (WAVE_FRAMES / MIN_GROUP)

ctck_sweep ctck_sweep_of(const ctck_item *item, bool backward) {
    const ctck_lattice_layout *layout = item->layout;
    int64_t middle = item->groups / 2;
    return (ctck_sweep){
        .item = item,
        .backward = backward,
        .steps = backward ? item->groups - middle : middle,
        .segment_steps = layout->segment_frames / item->lattice->group,
        .first_worker = backward && layout->ends > 1 ? workers_per_end(layout->workers) : 0,
        .memory = item->memory + layout->sweeps + (backward ? layout->sweep_bytes : 0),
        .window = {0, item->target.labels + 1},
        .boundary = middle * item->lattice->group,
        .goal = -1,
    };
}

/* A path moves by at most one position a frame, and one more is read from the frame before. */
ctck_range ctck_cells_at(const ctck_sweep *sweep, int64_t step) {
    if (!sweep->narrowed)
        return inward_cells(sweep, step);
    ctck_range cone = sweep->window, frames = frames_in(sweep->item, group_at(sweep, step));
    if (sweep->backward)
        cone.end += frames.end - sweep->boundary + 1;
    else
        cone.begin -= sweep->boundary - frames.begin + 1;
    return intersect(inward_cells(sweep, step), cells_of(sweep->item, cone));
}

void ctck_clear_cells(const ctck_item *item, char *row, ctck_range cells) {
    if (length_of(cells))
        item->lattice->clear(row + cells.begin * cell_bytes(item), length_of(cells));
}

/* Before the first frame, all probability is in the first blank; after the last, in the last. */
void ctck_start_row(const ctck_sweep *sweep, char *row, ctck_range cells) {
    ctck_clear_cells(sweep->item, row, cells);
    sweep->item->lattice->seed(row, sweep->backward ? sweep->item->target.labels : 0);
}

/* ---- The stack of checkpoints and stored rows ----
 *
 * A checkpoint is the row at which a segment starts. Write a segment's number in the layout's
 * radix. On the way to a goal, its checkpoint is kept if the digits above its lowest nonzero one
 * are the goal's. That leaves a checkpoint at most radix^level segments before each segment that is
 * asked for later. Each takes only the room of its own cells, so a narrow lattice touches little
 * memory.
 */

/* radix^(trailing zeros), for a segment above 0. */
static int64_t span_of(const ctck_sweep *sweep, int64_t segment) {
    int64_t radix = sweep->item->layout->radix, span = 1;
    for (; segment % radix == 0; segment /= radix)
        span *= radix;
    return span;
}

static bool is_stored(const ctck_sweep *sweep, int64_t step) {
    return sweep->goal >= 0 && step >= sweep->goal * sweep->segment_steps;
}

static bool gets_checkpoint(const ctck_sweep *sweep, int64_t step) {
    if (sweep->goal < 0 || step == sweep->origin || is_stored(sweep, step) ||
        step % sweep->segment_steps)
        return false;
    int64_t segment = step / sweep->segment_steps;
    int64_t above = span_of(sweep, segment) * sweep->item->layout->radix;
    return segment / above == sweep->goal / above;
}

static int64_t stored_cell_bytes(const ctck_item *item) {
    return item->layout->packed ? (int64_t)PACKED_POSITION_BYTES * item->lattice->lanes
                                : cell_bytes(item);
}

static void push(ctck_sweep *sweep, int64_t step, int64_t bytes_per_cell) {
    ctck_step *noted = step_at(sweep, step);
    ctck_range cells = ctck_cells_at(sweep, step);
    noted->first_kept = (int32_t)cells.begin;
    noted->end_kept = (int32_t)cells.end;
    noted->kept_at = sweep->stack_top;
    sweep->stack_top += (size_t)(length_of(cells) * bytes_per_cell);
}

static char *kept_cell(const ctck_sweep *sweep, int64_t step, int64_t cell, int64_t bytes) {
    const ctck_step *noted = step_at(sweep, step);
    return sweep->memory + sweep->item->layout->stack + noted->kept_at +
           (cell - noted->first_kept) * bytes;
}

ctck_tile ctck_tile_at(const ctck_sweep *sweep, int64_t step, ctck_range cells, char *row,
                       bool stored) {
    const ctck_item *item = sweep->item;
    ctck_range frames = frames_in(item, group_at(sweep, step));
    ctck_tile tile = {.backward = sweep->backward,
                      .packed = item->layout->packed,
                      .frames = (int)length_of(frames),
                      .cells = length_of(cells),
                      .state = row + cells.begin * cell_bytes(item),
                      .columns = item->target.label_columns + cells.begin * item->lattice->lanes,
                      .blank_column = item->target.blank_column,
                      .keeps_repeats = item->keeps_repeats,
                      .delay_penalty = item->delay_penalty,
                      .middle = middle_from(frames.begin, item->frames)};
    /* Labels pick from a wide table in an order that the processor cannot foresee. */
    if (item->layout->reduced && item->target.columns.count > 64)
        tile.next_table = sweep->backward ? -item->table_bytes : item->table_bytes;
    if (stored) {
        const ctck_step *noted = step_at(sweep, step);
        tile.rows = kept_cell(sweep, step, cells.begin, stored_cell_bytes(item));
        tile.row_bytes = (noted->end_kept - noted->first_kept) * stored_cell_bytes(item);
    }
    return tile;
}

/* ---- Running ----
 *
 * A task takes a few steps across all strips of cells. It enters a strip when the task before it
 * has left, so with several workers the tasks move as a wavefront.
 */

typedef struct {
    const ctck_sweep *sweep;
    char *row;
    ctck_range steps, cells;
    int64_t task_steps, strips, strip_cells;
    ctck_turn *turns; /* By strip; null for one worker. */
} wavefront;

typedef struct {
    ctck_range cells;
    ctck_range entering; /* Those that the step before did not compute, and so are zero. */
    const void *emissions;
    bool checkpoint, joined;
    _Alignas(ALIGNMENT) char edge[EDGE_BYTES];
} step_state;

static void begin_step(const ctck_sweep *sweep, int64_t step, const void *emissions,
                       step_state *state) {
    const ctck_item *item = sweep->item;
    ctck_range cells = ctck_cells_at(sweep, step), before = inward_cells(sweep, max64(step - 1, 0));
    state->cells = cells;
    state->entering = intersect(cells, sweep->backward ? (ctck_range){0, before.begin}
                                                       : (ctck_range){before.end, cells.end});
    state->emissions = emissions;
    state->checkpoint = gets_checkpoint(sweep, step);
    state->joined = false;
    if (sweep->weighs)
        step_at(sweep, step)->log2_mass =
            log2(mass_of(item, group_at(sweep, step), emissions).sums);
    poll_at(item, step);
}

static void run_tile(const wavefront *w, int64_t step, step_state *state, ctck_range strip) {
    const ctck_sweep *sweep = w->sweep;
    const ctck_item *item = sweep->item;
    ctck_range cells = intersect(strip, state->cells);
    if (!length_of(cells))
        return;
    ctck_clear_cells(item, w->row, intersect(cells, state->entering));
    ctck_tile tile = ctck_tile_at(sweep, step, cells, w->row, is_stored(sweep, step));
    if (state->checkpoint)
        memcpy(kept_cell(sweep, step, cells.begin, cell_bytes(item)), tile.state,
               (size_t)(tile.cells * cell_bytes(item)));
    tile.emissions = state->emissions;
    item->lattice->sweep(&tile, state->edge, state->joined);
    state->joined = true;
}

static void wavefront_task(void *argument, int64_t task, int64_t worker) {
    const wavefront *w = argument;
    const ctck_sweep *sweep = w->sweep;
    int64_t first = w->steps.begin + task * w->task_steps;
    int64_t count = min64(w->task_steps, w->steps.end - first);
    step_state states[TASK_STEPS];
    for (int64_t i = 0; i < count; i++)
        begin_step(sweep, first + i,
                   ctck_emissions_of(sweep->item, group_at(sweep, first + i),
                                     sweep->first_worker + worker, i),
                   &states[i]);
    for (int64_t k = 0; k < w->strips; k++) {
        int64_t begin = w->cells.begin + (sweep->backward ? w->strips - 1 - k : k) * w->strip_cells;
        if (w->turns && !ctck_team_await(sweep->item->team, &w->turns[k], task))
            return;
        for (int64_t i = 0; i < count; i++)
            run_tile(w, first + i, &states[i], (ctck_range){begin, begin + w->strip_cells});
        if (w->turns)
            pass_turn(&w->turns[k], task);
    }
}

void ctck_run_steps(ctck_sweep *sweep, char *row, ctck_range steps, int64_t width) {
    const ctck_item *item = sweep->item;
    ctck_range cells = inward_cells(sweep, steps.begin);
    for (int64_t step = steps.begin; step < steps.end; step++) {
        ctck_range own = inward_cells(sweep, step);
        cells = (ctck_range){min64(cells.begin, own.begin), max64(cells.end, own.end)};
        if (is_stored(sweep, step))
            push(sweep, step, item->lattice->group * stored_cell_bytes(item));
        else if (gets_checkpoint(sweep, step))
            push(sweep, step, cell_bytes(item));
    }
    wavefront w = {sweep, row, steps, cells, 1, 1, length_of(cells), NULL};
    ctck_turn turns[MOST_STRIPS];
    if (width > 1 && length_of(cells) > 1 &&
        length_of(steps) * item->lattice->group > WAVE_FRAMES) {
        int64_t usual = length_of(ctck_cells_at(sweep, (steps.begin + steps.end) / 2));
        w.task_steps = WAVE_FRAMES / item->lattice->group;
        w.strip_cells =
            max64(min64(usual / (2 * width), 16), ceil_div(length_of(cells), MOST_STRIPS));
        w.strips = ceil_div(length_of(cells), max64(w.strip_cells, 1));
        w.turns = turns;
        for (int64_t k = 0; k < w.strips; k++)
            atomic_init(&turns[k].index, 0);
    }
    ctck_team_for(item->team, ceil_div(length_of(steps), w.task_steps), w.turns ? width : 1,
                  wavefront_task, &w);
}

void ctck_recompute(ctck_sweep *sweep, int64_t segment) {
    const ctck_item *item = sweep->item;
    int64_t start = segment + 1 - span_of(sweep, segment + 1), bytes = cell_bytes(item);
    ctck_range steps = {steps_in(sweep, start).begin, steps_in(sweep, segment).end};
    ctck_range cells = ctck_cells_at(sweep, steps.begin);
    char *row = sweep->memory + item->layout->work;
    sweep->origin = steps.begin;
    sweep->goal = segment;
    sweep->stack_top = 0;
    if (start == 0) {
        ctck_start_row(sweep, row, cells);
    } else {
        const ctck_step *noted = step_at(sweep, steps.begin);
        memcpy(row + cells.begin * bytes, kept_cell(sweep, steps.begin, cells.begin, bytes),
               (size_t)(length_of(cells) * bytes));
        /* What lies above this checkpoint has served. */
        sweep->stack_top = noted->kept_at + (size_t)((noted->end_kept - noted->first_kept) * bytes);
    }
    ctck_run_steps(sweep, row, steps, workers_per_end(item->layout->workers));
}
