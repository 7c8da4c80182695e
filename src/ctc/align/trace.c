#include "ctc/align/trace.h"

#include <math.h>
#include <string.h>

/* Where the path is on a frame. It starts in the last blank, on the frame after the last. */
typedef struct {
    int64_t frame, position;
    bool in_label;
    int64_t label_end;
} cursor;

/* A row holds a run of cells. */
typedef struct {
    double *states;
    ctck_range cells;
} row;

/* Which class each position emits, for the kernels. */
typedef struct {
    ctck_columns columns;
    const int32_t *by_position;
    int64_t first_position;
    int32_t blank_column;
} lookup;

/* The cells that matter to the cursor on these frames, or on the one before them. */
static ctck_range cells_for(const ctck_align_item *a, const cursor *at, ctck_range frames) {
    int64_t lanes = a->kernels->lanes;
    int64_t first = max64(at->position - (at->frame - frames.begin) - 1, 0);
    return (ctck_range){first / lanes, min64(at->position, frames.end) / lanes + 1};
}

static double *cell_at(const ctck_align_item *a, row r, int64_t cell) {
    return r.states + (cell - r.cells.begin) * 2 * a->kernels->lanes;
}

static double state_at(const ctck_align_item *a, row r, int64_t position, bool label) {
    int64_t lanes = a->kernels->lanes;
    return cell_at(a, r,
                   position >> __builtin_ctzll((
                                   uint64_t)lanes))[(label ? lanes : 0) + (position & (lanes - 1))];
}

/* A leaf has few positions. If the target has more classes than that, it looks up only its own. */
static lookup lookup_for(const ctck_align_item *a, ctck_range cells, bool leaf) {
    const ctck_target *target = &a->target;
    int64_t first = cells.begin * a->kernels->lanes, count = length_of(cells) * a->kernels->lanes;
    if (!leaf || count + 2 >= target->columns.count)
        return (lookup){target->columns, target->label_columns, 0, target->blank_column};
    int32_t *classes = (int32_t *)(a->slot + a->layout->near_classes);
    int32_t *columns = (int32_t *)(a->slot + a->layout->near_columns) + 1;
    const int32_t *theirs = target->label_columns + first;
    classes[count + 1] = target->columns.classes[target->blank_column];
    for (int64_t i = -1; i < count; i++) {
        int64_t wildcard = theirs[i] - target->columns.count;
        classes[i + 1] = wildcard < 0 ? target->columns.classes[theirs[i]] : classes[count + 1];
        bool same = i >= 0 && theirs[i] == theirs[i - 1];
        columns[i] = (int32_t)(wildcard >= 0 ? count + 2 + wildcard
                               : same        ? columns[i - 1]
                                             : i + 1);
    }
    return (lookup){{classes, count + 2}, columns, first, (int32_t)count + 1};
}

/* Moves a row over these frames. Unless `row_bytes` is 0, `stored` gets each frame's row. */
static void sweep(const ctck_align_item *a, const cursor *at, row r, ctck_range frames,
                  char *stored, size_t row_bytes) {
    int64_t group = a->kernels->group;
    lookup classes = lookup_for(a, r.cells, row_bytes > 0);
    double *table = (double *)(a->slot + a->layout->table);
    /* A wildcard is always the frame's best. */
    memset(table + classes.columns.count * group, 0, 2 * (size_t)group * sizeof *table);
    for (int64_t first = frames.begin; first < frames.end; first += group) {
        ctck_range some = {first, min64(first + group, frames.end)}, cells = cells_for(a, at, some);
        ctck_frames scores = a->reader.whole;
        scores.scores = rows_from(scores.scores, first);
        scores.frames = (int)length_of(some);
        scores.columns = classes.columns;
        a->kernels->emit(&scores, a->summaries + first, table);
        ctck_tile tile = {.frames = scores.frames,
                          .cells = length_of(cells),
                          .state = cell_at(a, r, cells.begin),
                          .columns = classes.by_position +
                                     (cells.begin * a->kernels->lanes - classes.first_position),
                          .blank_column = classes.blank_column,
                          .emissions = table,
                          .row_bytes = (int64_t)row_bytes};
        if (row_bytes)
            tile.rows = stored + (first - frames.begin) * tile.row_bytes +
                        ((char *)tile.state - (char *)r.states);
        a->kernels->sweep(&tile);
        if ((tile.cells > 1000 || first % 1024 == 0) && ctck_team_poll(a->team))
            return;
    }
}

/* Steps back to the best state in the row before. On a tie it takes the one furthest on, so that
 * labels start earliest. */
static bool step_back(const ctck_align_item *a, cursor *at, row before) {
    int64_t position = at->position;
    const int32_t *columns = a->target.label_columns;
    double label = at->in_label ? state_at(a, before, position, true) : -INFINITY;
    double blank = state_at(a, before, position, false), best = label > blank ? label : blank;
    bool may_enter = position > 0 && (!at->in_label || columns[position] != columns[position - 1]);
    bool entered = may_enter && state_at(a, before, position - 1, true) > best;
    if (at->in_label && (entered || blank > label)) {
        set_span(a, position, (ctck_range){at->frame, at->label_end});
        at->in_label = false;
    }
    if (entered)
        *at = (cursor){at->frame, position - 1, true, at->frame};
    at->frame--;
    return entered || best > -INFINITY;
}

/* Takes the cursor back to frame `first`, given the row before that frame, or none for frame 0. The
 * recursion is as deep as the layout. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static bool trace(const ctck_align_item *a, cursor *at, int64_t level, int64_t first, row start) {
    const ctck_align_level *here = &a->layout->levels[level];
    int64_t end = at->frame, lanes = a->kernels->lanes;
    char *rows = a->slot + here->rows;
    row r = {(double *)rows, cells_for(a, at, (ctck_range){first, end})};
    size_t bytes = (size_t)(length_of(r.cells) * 2 * lanes) * sizeof(double);
    if (level > 0) {
        memcpy(r.states, cell_at(a, start, r.cells.begin), bytes);
    } else {
        for (size_t i = 0; i < bytes / sizeof(double); i++)
            r.states[i] = i ? -INFINITY : 0;
    }

    int64_t parts = ceil_div(end - first, here->part_frames);
    if (level == a->layout->depth) {
        sweep(a, at, r, (ctck_range){first, end}, rows + bytes, bytes);
        bool found = !ctck_team_cancelled(a->team);
        for (; found && parts > 0; parts--)
            found = step_back(a, at, (row){(double *)(rows + (size_t)parts * bytes), r.cells});
        return found;
    }
    for (int64_t part = 1; part < parts && !ctck_team_cancelled(a->team); part++) {
        r.states = memcpy(rows + (size_t)part * bytes, r.states, bytes);
        sweep(
            a, at, r,
            (ctck_range){first + (part - 1) * here->part_frames, first + part * here->part_frames},
            NULL, 0);
    }
    while (parts--) {
        r.states = (double *)(rows + (size_t)parts * bytes);
        if (ctck_team_cancelled(a->team) ||
            !trace(a, at, level + 1, first + parts * here->part_frames, r))
            return false;
    }
    return true;
}

bool ctck_trace_best_path(const ctck_align_item *a) {
    cursor at = {.frame = a->reader.frames, .position = a->target.labels};
    if (!trace(a, &at, 0, 0, (row){NULL, {0, 0}}))
        return false;
    if (at.in_label)
        set_span(a, 0, (ctck_range){0, at.label_end});
    return true;
}
