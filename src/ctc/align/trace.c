#include "ctc/align/trace.h"

#include <string.h>

#include "ctc/align/bounds.h"
#include "ctc/align/gap_beam.h"
#include "ctc/align/gap_rows.h"

/* The path, from the end back to one frame. */
typedef struct {
    ctck_goal goal;
    bool in_label;
    int64_t label_end;
    double least;   /* No earlier state of the path lies below this. */
    int64_t labels; /* Without an optional last one that it leaves out. */
    const ctck_align_bounds *bounds;

    /* With gaps. */
    bool in_gap;
    bool has_end;          /* Until then the path may end at any position. */
    ctck_goal passage_end; /* Of the one that it is in. */
} cursor;

/* The cursor has come to a passage's first frame. They are found from the last to the first. */
static void add_passage(const ctck_align_item *a, const cursor *at) {
    if (at->goal.position < at->passage_end.position)
        a->gaps->passages[a->gaps->passage_count++] = (ctck_passage){
            {at->goal.position, at->passage_end.position}, {at->goal.frame, at->passage_end.frame}};
}

/* The states in the row before that the cursor's may follow, or -inf. */
typedef struct {
    double label, blank, previous;
} sources;

static sources sources_of(const ctck_align_item *a, const cursor *at, const ctck_row *before) {
    int64_t position = at->goal.position;
    const int32_t *columns = a->target.label_columns;
    bool may_stay = at->in_label && (!a->keeps_repeats || is_wildcard(a, position));
    bool may_enter =
        !at->in_label || a->keeps_repeats || columns[position] != columns[position - 1];
    return (sources){may_stay ? state_at(a, before, position, true) : -INFINITY,
                     state_at(a, before, position, false),
                     may_enter ? state_at(a, before, position - 1, true) : -INFINITY};
}

/* Returns whether the path is in a gap on the frame before, and then steps back to it. If a gap
 * opens after that frame, the cursor moves to the blank at which it does. */
static bool step_into_gap(const ctck_align_item *a, cursor *at, const ctck_row *before) {
    if (!at->in_gap && !a->gaps->word_starts[at->goal.position])
        return false;
    int64_t opened;
    double gap = ctck_best_gap(a, before, at->goal.position, &opened);
    if (!at->in_gap) {
        sources own = sources_of(a, at, before);
        if (gap <= larger(larger(own.label, own.blank), own.previous))
            return false;
        add_passage(a, at);
    }
    at->in_label = false;
    at->in_gap = opened < 0;
    if (at->in_gap) {
        at->goal.frame--;
        at->least = gap;
    } else {
        at->goal.position = opened;
        at->passage_end = at->goal;
    }
    return at->in_gap;
}

/* Steps back to the best state in the row before. On a tie it takes the one furthest on, so that
 * labels start earliest. */
static bool step_back(const ctck_align_item *a, cursor *at, const ctck_row *before) {
    if (a->optional_ends && at->goal.frame == a->reader.frames &&
        best_after(a, before, at->labels - 1) >= best_after(a, before, at->labels))
        at->goal.position = --at->labels;
    if (a->gaps && step_into_gap(a, at, before))
        return at->least > -INFINITY;
    sources from = sources_of(a, at, before);
    double best = larger(from.label, from.blank), previous = from.previous;
    if (at->in_label && (previous > best || from.blank > from.label)) {
        if (!a->gaps)
            set_span(a, at->goal.position, (ctck_range){at->goal.frame, at->label_end});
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

/* Drops the states before this frame from which the path cannot reach the cursor. */
static void narrow(const ctck_align_item *a, const cursor *at, int64_t frame, ctck_row *row) {
    if (a->gaps)
        ctck_narrow_gap_row(a, row, at->least,
                            at->has_end ? at->goal.position - (at->goal.frame - frame) : 0);
    else
        ctck_narrow_row(a, row, at->least);
}

static bool advance(const ctck_align_item *a, const cursor *at, ctck_row *row, ctck_range frames) {
    for (int64_t frame = frames.begin; frame < frames.end;) {
        if (a->gaps && frame % GAP_STEP_FRAMES == 0)
            ctck_widen_gap_row(a, at->goal, row, at->least);
        ctck_range group = {frame, min64(frame + a->kernels->group, frames.end)};
        if (!ctck_advance_row(a, at->goal, row, group, NULL, 0))
            return false;
        frame = group.end;
        if (!a->gaps)
            ctck_apply_bounds(a, at->bounds, frame, at->least, row);
        else if (frame % GAP_STEP_FRAMES == 0)
            narrow(a, at, frame, row);
    }
    return true;
}

/* Moves the row on from frame `first` to the last, and puts the cursor where the path ends. */
static bool find_end(const ctck_align_item *a, cursor *at, int64_t first, ctck_row *row) {
    if (!advance(a, at, row, (ctck_range){first, a->reader.frames}))
        return false;
    ctck_path_end end = ctck_best_end(a, row);
    at->goal.position = end.position;
    at->passage_end = at->goal;
    at->in_gap = end.in_gap;
    at->least = end.state;
    at->has_end = true;
    return true;
}

/* Takes the cursor back to frame `first`, given the row before that frame. The recursion is as deep
 * as the layout. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static bool trace(const ctck_align_item *a, cursor *at, int64_t level, int64_t first,
                  const ctck_row *start) {
    const ctck_align_level *here = &a->layout->levels[level];
    ctck_row row = *start;
    row.window = intersect(row.window, cone_of(a, at->goal, first));
    if (!length_of(row.window))
        return false;
    narrow(a, at, first, &row);
    row = (ctck_row){(double *)(a->slot + here->rows), row.window.begin, row.window};
    memmove(row.states, cell_at(a, start, row.first_cell), bytes_of_cells(a, row.window));
    if (level == a->layout->depth)
        return trace_leaf(a, at, first, row);

    char *top = (char *)row.states + here->row_bytes;
    int64_t frame = first;
    for (; frame + here->part_frames < at->goal.frame; frame += here->part_frames) {
        top = push(a, top, &row);
        if (!advance(a, at, &row, (ctck_range){frame, frame + here->part_frames}))
            return false;
    }
    if (a->gaps && !at->has_end) {
        top = push(a, top, &row);
        if (!find_end(a, at, frame, &row))
            return false;
        top = pop(a, top, &row);
    }
    for (; trace(a, at, level + 1, frame, &row); frame -= here->part_frames) {
        if (frame == first)
            return true;
        top = pop(a, top, &row);
    }
    return false;
}

static bool trace_passages(const ctck_align_item *a) {
    cursor at = {end_of(a), .least = -ctck_regret_with_gaps(a)};
    ctck_row start = ctck_first_gap_row(a);
    if (ctck_team_cancelled(a->team) || !trace(a, &at, 0, 0, &start))
        return false;
    if (!at.in_gap)
        add_passage(a, &at);
    ctck_passage *passages = a->gaps->passages;
    for (int64_t i = 0, j = a->gaps->passage_count - 1; i < j; i++, j--) {
        ctck_passage first = passages[i];
        passages[i] = passages[j];
        passages[j] = first;
    }
    return true;
}

bool ctck_trace_best_path(const ctck_align_item *a, ctck_range *labels) {
    if (a->gaps)
        return trace_passages(a);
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
