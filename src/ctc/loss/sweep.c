#include "ctc/loss/sweep.h"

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
        .first_worker = backward && layout->ends > 1 ? workers_per_end(layout) : 0,
        .memory = item->memory + layout->sweeps + (backward ? layout->sweep_bytes : 0),
        .window = {0, item->target.labels + 1},
        .boundary = middle * item->lattice->group,
    };
}

ctck_range ctck_cells_of(const ctck_item *item, ctck_range positions) {
    int shift = __builtin_ctz((unsigned)item->lattice->lanes);
    positions = intersect(positions, (ctck_range){0, item->target.labels + 1});
    return (ctck_range){positions.begin >> shift, ((positions.end - 1) >> shift) + 1};
}

/* A path moves by at most one position a frame, and one more is read from the frame before. */
static ctck_range cone_at(const ctck_sweep *sweep, ctck_range frames) {
    ctck_range cone = sweep->window;
    if (sweep->backward)
        cone.end += frames.end - sweep->boundary + 1;
    else
        cone.begin -= sweep->boundary - frames.begin + 1;
    return cone;
}

static ctck_range cone_cells(const ctck_sweep *sweep, int64_t step) {
    return ctck_cells_of(sweep->item,
                         cone_at(sweep, frames_in(sweep->item, group_at(sweep, step))));
}

ctck_range ctck_cells_at(const ctck_sweep *sweep, int64_t step) {
    const ctck_item *item = sweep->item;
    ctck_range frames = frames_in(item, group_at(sweep, step));
    ctck_range band = {item->target.labels - item->frames + frames.begin - 1, frames.end + 1};
    return ctck_cells_of(item, intersect(band, cone_at(sweep, frames)));
}

void ctck_clear_cells(const ctck_item *item, char *row, ctck_range cells) {
    if (length_of(cells))
        item->lattice->clear(row + cells.begin * cell_bytes(item), length_of(cells));
}

static void copy_cells(const ctck_item *item, char *to, const char *from, ctck_range cells) {
    int64_t offset = cells.begin * cell_bytes(item);
    if (length_of(cells))
        memcpy(to + offset, from + offset, (size_t)(length_of(cells) * cell_bytes(item)));
}

static int64_t stored_cell_bytes(const ctck_item *item) {
    return item->layout->packed ? (int64_t)PACKED_POSITION_BYTES * item->lattice->lanes
                                : cell_bytes(item);
}

ctck_tile ctck_tile_at(const ctck_sweep *sweep, int64_t step, ctck_range cells, char *row,
                       bool stored) {
    const ctck_item *item = sweep->item;
    ctck_tile tile = {.backward = sweep->backward,
                      .packed = item->layout->packed,
                      .frames = (int)length_of(frames_in(item, group_at(sweep, step))),
                      .cells = length_of(cells),
                      .state = row + cells.begin * cell_bytes(item),
                      .columns = item->target.label_columns + cells.begin * item->lattice->lanes,
                      .blank_column = item->target.blank_column,
                      .row_bytes = sweep->stored_row_bytes};
    /* Labels pick from a wide table in an order that the processor cannot foresee. */
    if (item->layout->reduced && item->target.columns.count > 64)
        tile.next_table = sweep->backward ? -item->table_bytes : item->table_bytes;
    if (stored)
        tile.rows = sweep->memory + item->layout->stored +
                    step % sweep->segment_steps * item->lattice->group * tile.row_bytes +
                    (cells.begin - sweep->first_stored_cell) * stored_cell_bytes(item);
    return tile;
}

/* ---- Checkpoints: the rows at which segments start ----
 *
 * Write a segment's number in the layout's radix. Its level is its count of trailing zeros, and its
 * checkpoint has the place of that level and of its next digit. On the way to a goal, a checkpoint
 * is kept if its higher digits are the goal's. That leaves a checkpoint at most radix^level
 * segments before each segment that is asked for later.
 */

/* radix^level, for a segment above 0. */
static int64_t span_of(const ctck_sweep *sweep, int64_t segment, int64_t *level) {
    int64_t radix = sweep->item->layout->radix, span = 1;
    for (*level = 0; segment % radix == 0; ++*level, segment /= radix)
        span *= radix;
    return span;
}

/* Null if it is not kept on the way to `goal`. */
static char *checkpoint_of(const ctck_sweep *sweep, int64_t segment, int64_t goal) {
    const ctck_lattice_layout *layout = sweep->item->layout;
    int64_t level, span = span_of(sweep, segment, &level), radix = layout->radix;
    if (segment / span / radix != goal / span / radix)
        return NULL;
    size_t place = (size_t)(level * (radix - 1) + segment / span % radix - 1);
    return sweep->memory + layout->checkpoints + place * layout->row_bytes;
}

/* ---- Sweeps ----
 *
 * A task takes a few steps across all strips of cells. It enters a strip when the task before it
 * has left, so with several workers the tasks move as a wavefront.
 */

typedef struct {
    const ctck_sweep *sweep;
    char *row;
    ctck_range steps;
    int64_t goal; /* The segment to store, or -1. */
    ctck_range cells;
    int64_t task_steps, strips, strip_cells;
    ctck_turn *turns; /* By strip; null for one worker. */
} wavefront;

typedef struct {
    ctck_range cells;
    const void *emissions;
    char *checkpoint;
    bool joined;
    _Alignas(ALIGNMENT) char flow[EDGE_BYTES];
} step_state;

static void run_tile(const wavefront *s, int64_t step, step_state *state, ctck_range strip) {
    const ctck_sweep *sweep = s->sweep;
    if (state->checkpoint)
        copy_cells(sweep->item, state->checkpoint, s->row,
                   intersect(strip, cone_cells(sweep, step)));
    ctck_range cells = intersect(strip, state->cells);
    if (!length_of(cells))
        return;
    bool stored = s->goal >= 0 && step >= s->goal * sweep->segment_steps;
    ctck_tile tile = ctck_tile_at(sweep, step, cells, s->row, stored);
    tile.emissions = state->emissions;
    sweep->item->lattice->sweep(&tile, state->flow, state->joined);
    state->joined = true;
}

static void wavefront_task(void *argument, int64_t task, int64_t worker) {
    const wavefront *s = argument;
    const ctck_sweep *sweep = s->sweep;
    int64_t first = s->steps.begin + task * s->task_steps;
    int64_t count = min64(s->task_steps, s->steps.end - first);
    step_state states[TASK_STEPS];
    for (int64_t i = 0; i < count; i++) {
        int64_t step = first + i, segment = step / sweep->segment_steps;
        bool starts =
            step > s->steps.begin && step % sweep->segment_steps == 0 && segment < s->goal;
        states[i].cells = ctck_cells_at(sweep, step);
        states[i].emissions =
            ctck_emissions_of(sweep->item, group_at(sweep, step), sweep->first_worker + worker, i);
        states[i].checkpoint = starts ? checkpoint_of(sweep, segment, s->goal) : NULL;
        states[i].joined = false;
        poll_at(sweep->item, step);
    }
    for (int64_t k = 0; k < s->strips; k++) {
        int64_t begin = s->cells.begin + (sweep->backward ? s->strips - 1 - k : k) * s->strip_cells;
        if (s->turns && !ctck_team_await(sweep->item->team, &s->turns[k], task))
            return;
        for (int64_t i = 0; i < count; i++)
            run_tile(s, first + i, &states[i], (ctck_range){begin, begin + s->strip_cells});
        if (s->turns)
            pass_turn(&s->turns[k], task);
    }
}

static void run_steps(ctck_sweep *sweep, char *row, ctck_range steps, int64_t goal, int64_t width) {
    const ctck_item *item = sweep->item;
    if (goal >= 0) {
        ctck_range stored = cone_cells(sweep, steps_in(sweep, goal).begin);
        sweep->first_stored_cell = stored.begin;
        sweep->stored_row_bytes = length_of(stored) * stored_cell_bytes(item);
    }
    ctck_range cells = cone_cells(sweep, steps.begin);
    wavefront s = {sweep, row, steps, goal, cells, 1, 1, length_of(cells), NULL};
    ctck_turn turns[MOST_STRIPS];
    if (width > 1 && length_of(cells) > 1 &&
        length_of(steps) * item->lattice->group > WAVE_FRAMES) {
        s.task_steps = WAVE_FRAMES / item->lattice->group;
        s.strip_cells = max64(min64(length_of(cells) / (2 * width), 16),
                              ceil_div(length_of(cells), MOST_STRIPS));
        s.strips = ceil_div(length_of(cells), s.strip_cells);
        s.turns = turns;
        for (int64_t k = 0; k < s.strips; k++)
            atomic_init(&turns[k].index, 0);
    }
    ctck_team_for(item->team, ceil_div(length_of(steps), s.task_steps), s.turns ? width : 1,
                  wavefront_task, &s);
}

/* Before the first frame, all probability is in the first blank; after the last, in the last. */
static void start_row(const ctck_sweep *sweep, char *row, ctck_range cells) {
    const ctck_item *item = sweep->item;
    ctck_clear_cells(item, row, cells);
    item->lattice->seed(row, sweep->backward ? item->target.labels : 0);
}

void ctck_first_pass(ctck_sweep *sweep, bool keep) {
    start_row(sweep, live_row(sweep), ctck_cells_of(sweep->item, sweep->window));
    if (sweep->steps)
        run_steps(sweep, live_row(sweep), (ctck_range){0, sweep->steps},
                  keep ? segments_of(sweep) - 1 : -1, sweep->item->layout->wave_width);
}

void ctck_recompute(ctck_sweep *sweep, int64_t segment) {
    const ctck_item *item = sweep->item;
    int64_t level, start = segment + 1 - span_of(sweep, segment + 1, &level);
    ctck_range steps = {steps_in(sweep, start).begin, steps_in(sweep, segment).end};
    char *row = sweep->memory + item->layout->work;
    if (start == 0)
        start_row(sweep, row, cone_cells(sweep, 0));
    else
        copy_cells(item, row, checkpoint_of(sweep, start, start), cone_cells(sweep, steps.begin));
    run_steps(sweep, row, steps, segment, workers_per_end(item->layout));
}
