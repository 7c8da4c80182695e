#include "ctc/align/row.h"

#include <string.h>

/* One step of the grid on which emissions lie. */
#define LEAST_REGRET 0x1p-36

/* Which class each position emits, for the kernels. */
typedef struct {
    ctck_columns columns;
    const int32_t *by_position; /* From the window's first. */
    int32_t blank_column;
} lookup;

ctck_row ctck_first_row(const ctck_align_item *a, void *memory) {
    ctck_row row = {.states = memory};
    ctck_widen_row(a, &row, 1);
    /* On a tie, an optional first label is the one to leave out. */
    row.states[0] = a->optional_ends ? -LEAST_REGRET : 0;
    row.states[1] = a->optional_ends ? 0 : -INFINITY;
    return row;
}

void ctck_widen_row(const ctck_align_item *a, ctck_row *row, int64_t end) {
    double *last = cell_at(a, row, end);
    for (double *state = cell_at(a, row, row->window.end); state < last; state++)
        *state = -INFINITY;
    row->window.end = end;
}

/* A window with far fewer positions than the target has classes looks up only its own. Their lists
 * go in the half of the table that this leaves free. */
static lookup lookup_for(const ctck_align_item *a, ctck_range cells, double *table) {
    const ctck_target *target = &a->target;
    const int32_t *theirs = target->label_columns + cells.begin * a->kernels->lanes;
    int64_t count = length_of(cells) * a->kernels->lanes;
    if (2 * (count + 4) > target->columns.count)
        return (lookup){target->columns, theirs, target->blank_column};
    int32_t *classes = (int32_t *)(table + (count + 4) * a->kernels->group);
    int32_t *columns = classes + count + 3;
    classes[count + 1] = target->columns.classes[target->blank_column];
    for (int64_t i = -1; i < count; i++) {
        int64_t wildcard = theirs[i] - target->columns.count;
        classes[i + 1] = wildcard < 0 ? target->columns.classes[theirs[i]] : classes[count + 1];
        bool same = i >= 0 && theirs[i] == theirs[i - 1];
        columns[i] = (int32_t)(wildcard >= 0 ? count + 2 + wildcard
                               : same        ? columns[i - 1]
                                             : i + 1);
    }
    return (lookup){{classes, count + 2}, columns, (int32_t)count + 1};
}

const double *ctck_regrets_of(const ctck_align_item *a, ctck_columns columns, ctck_range frames) {
    double *table = (double *)(a->slot + a->layout->table);
    ctck_frames scores = frames_from(a->reader.whole, frames.begin, length_of(frames));
    scores.columns = columns;
    a->kernels->emit(&scores, a->summaries + frames.begin, table);
    /* A wildcard is always the frame's best. */
    memset(table + columns.count * a->kernels->group, 0,
           2 * (size_t)a->kernels->group * sizeof *table);
    return table;
}

/* With gaps, regrets are rounded to 2^-20. Sums up to 2^33 are then exact, in any order. */
#define GAP_GRID 0x1.8p32

static void sweep_with_gaps(const ctck_align_item *a, const ctck_tile *tile, int64_t columns,
                            ctck_range cells, ctck_range frames) {
    int64_t group = a->kernels->group;
    double *table = (double *)(a->slot + a->layout->table), *wildcards = table + columns * group;
    for (double *regret = table; regret < wildcards; regret++)
        *regret = (*regret + GAP_GRID) - GAP_GRID;
    ctck_tile_gaps gaps = {a->gaps->word_starts + cells.begin * a->kernels->lanes, a->gaps->opening,
                           .label = a->gaps->label};
    for (int64_t i = 0; i < length_of(frames); i++) {
        if (is_speech(a, frames.begin + i)) {
            gaps.frames[i] = a->gaps->speech;
            wildcards[i] = wildcards[group + i] = -a->gaps->wildcard;
        }
    }
    a->kernels->sweep_gaps(tile, &gaps);
}

bool ctck_advance_row(const ctck_align_item *a, ctck_goal goal, ctck_row *row, ctck_range frames,
                      char *stored, size_t row_bytes) {
    ctck_range cone = cone_of(a, goal, frames.begin);
    row->window = intersect(row->window, cone);
    if (!length_of(row->window))
        return false;
    int64_t furthest = row->window.end + ceil_div(length_of(frames), a->kernels->lanes);
    ctck_widen_row(a, row, min64(furthest, cone.end));

    lookup classes = lookup_for(a, row->window, (double *)(a->slot + a->layout->table));
    ctck_tile tile = {.frames = (int)length_of(frames),
                      .cells = length_of(row->window),
                      .state = cell_at(a, row, row->window.begin),
                      .columns = classes.by_position,
                      .blank_column = classes.blank_column,
                      .emissions = ctck_regrets_of(a, classes.columns, frames),
                      .row_bytes = (int64_t)row_bytes,
                      .keeps_repeats = a->keeps_repeats};
    if (stored)
        tile.rows = stored + ((char *)tile.state - (char *)row->states);
    if (a->gaps)
        sweep_with_gaps(a, &tile, classes.columns.count, row->window, frames);
    else
        a->kernels->sweep(&tile, (int32_t)classes.columns.count);
    return !((tile.cells > 1000 || frames.begin % 1024 == 0) && ctck_team_poll(a->team));
}

void ctck_narrow_row(const ctck_align_item *a, ctck_row *row, double least) {
    ctck_range *window = &row->window;
    while (length_of(*window) > 1 && best_in_cell(a, row, window->end - 1) < least)
        window->end--;
    while (length_of(*window) > 1 && best_in_cell(a, row, window->begin) < least)
        window->begin++;
}

void ctck_apply_bounds(const ctck_align_item *a, const ctck_align_bounds *bounds, int64_t frame,
                       double least, ctck_row *row) {
    if (bounds->total < INFINITY) {
        int64_t step = frame / bounds->step_frames;
        int64_t first =
            min64(bounds->first_position[step] / a->kernels->lanes, row->window.end - 1);
        row->window.begin = max64(row->window.begin, first);
        least = larger(least, -bounds->most_regret[step]);
    }
    if (least > -INFINITY)
        ctck_narrow_row(a, row, least);
}
