#include "ctc/align/trace.h"

#include <string.h>

#include "ctc/align/bounds.h"

/* The path, from the end back to one frame. */
typedef struct {
    ctck_goal goal;
    bool in_label;
    int64_t label_end;
    double least;   /* No earlier state of the path lies below this. */
    int64_t labels; /* Without an optional last one that it leaves out. */
    const ctck_align_bounds *bounds;
} cursor;

/* Steps back to the best state in the row before. On a tie it takes the one furthest on, so that
 * labels start earliest. */
static bool step_back(const ctck_align_item *a, cursor *at, const ctck_row *before) {
    if (a->optional_ends && at->goal.frame == a->reader.frames &&
        best_after(a, before, at->labels - 1) >= best_after(a, before, at->labels))
        at->goal.position = --at->labels;
    int64_t position = at->goal.position;
    const int32_t *columns = a->target.label_columns;
    double label = at->in_label ? state_at(a, before, position, true) : -INFINITY;
    double blank = state_at(a, before, position, false), best = larger(label, blank);
    bool may_enter = !at->in_label || columns[position] != columns[position - 1];
    double previous = may_enter ? state_at(a, before, position - 1, true) : -INFINITY;
    if (at->in_label && (previous > best || blank > label)) {
        set_span(a, position, (ctck_range){at->goal.frame, at->label_end});
        at->in_label = false;
    }
    if (previous > best) {
        at->goal.position--;
        at->in_label = true;
        at->label_end = at->goal.frame;
    }
    at->goal.frame--;
    at->least = larger(previous, best);
    return at->least > -INFINITY;
}

/* Keeps every row from frame `first` on, behind the row that it works in. */
static bool trace_leaf(const ctck_align_item *a, cursor *at, int64_t first, ctck_row row) {
    int64_t end = at->goal.frame, group = a->kernels->group;
    ctck_widen_row(a, &row, cone_of(a, at->goal, first).end);
    ctck_row stored = row;
    size_t bytes = bytes_of_cells(a, (ctck_range){row.first_cell, row.window.end});
    char *rows = (char *)row.states + bytes;
    for (int64_t frame = first; frame < end; frame += group)
        if (!ctck_advance_row(a, at->goal, &row, (ctck_range){frame, min64(frame + group, end)},
                              rows + (size_t)(frame - first) * bytes, bytes))
            return false;
    while (at->goal.frame > first) {
        stored.states = (double *)(rows + (size_t)(at->goal.frame - 1 - first) * bytes);
        if (!step_back(a, at, &stored))
            return false;
    }
    return true;
}

/* Checkpoints are stacked, each as its window's cells and then the window. Both return the top. */
static char *push(const ctck_align_item *a, char *top, const ctck_row *row) {
    size_t bytes = bytes_of_cells(a, row->window);
    memcpy(top, cell_at(a, row, row->window.begin), bytes);
    memcpy(top + bytes, &row->window, sizeof row->window);
    return top + bytes + ALIGNMENT;
}

static char *pop(const ctck_align_item *a, char *top, ctck_row *row) {
    memcpy(&row->window, top - ALIGNMENT, sizeof row->window);
    top -= ALIGNMENT + bytes_of_cells(a, row->window);
    *row = (ctck_row){(double *)top, row->window.begin, row->window};
    return top;
}

/* Takes the cursor back to frame `first`, given the row before that frame. The recursion is as deep
 * as the layout. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static bool trace(const ctck_align_item *a, cursor *at, int64_t level, int64_t first,
                  const ctck_row *start) {
    const ctck_align_level *here = &a->layout->levels[level];
    ctck_range window = intersect(start->window, cone_of(a, at->goal, first));
    if (!length_of(window))
        return false;
    ctck_row row = {(double *)(a->slot + here->rows), window.begin, window};
    memcpy(row.states, cell_at(a, start, window.begin), bytes_of_cells(a, window));
    ctck_narrow_row(a, &row, at->least);
    if (level == a->layout->depth)
        return trace_leaf(a, at, first, row);

    char *top = (char *)row.states + here->row_bytes;
    int64_t frame = first;
    while (frame + here->part_frames < at->goal.frame) {
        top = push(a, top, &row);
        for (int64_t end = frame + here->part_frames; frame < end;) {
            ctck_range frames = {frame, frame + a->kernels->group};
            if (!ctck_advance_row(a, at->goal, &row, frames, NULL, 0))
                return false;
            frame = frames.end;
            ctck_apply_bounds(a, at->bounds, frame, at->least, &row);
        }
    }
    for (; trace(a, at, level + 1, frame, &row); frame -= here->part_frames) {
        if (frame == first)
            return true;
        top = pop(a, top, &row);
    }
    return false;
}

bool ctck_trace_best_path(const ctck_align_item *a, ctck_range *labels) {
    ctck_align_bounds bounds;
    ctck_find_bounds(a, &bounds);
    cursor at = {end_of(a), .least = -bounds.total, .labels = a->target.labels, .bounds = &bounds};
    double cell[2 * MAX_LANES];
    ctck_row start = ctck_first_row(a, cell);
    if (ctck_team_cancelled(a->team) || !trace(a, &at, 0, 0, &start))
        return false;
    if (at.in_label)
        set_span(a, at.goal.position, (ctck_range){0, at.label_end});
    *labels = (ctck_range){at.goal.position, at.labels};
    return true;
}
