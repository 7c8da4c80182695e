#include "ctc/align/gap_rows.h"

ctck_row ctck_first_gap_row(const ctck_align_item *a) {
    ctck_row row = {.states = (double *)(a->slot + a->layout->levels[0].rows)};
    ctck_widen_row(a, &row, cone_of(a, end_of(a), 0).end);
    for (int64_t position = 0; position <= a->target.labels; position++)
        *gap_at(a, &row, position) = -a->gaps->opening;
    row.states[0] = 0;
    row.states[1] = a->gaps->delimiter >= 0 ? 0 : -INFINITY;
    return row;
}

static double best_gap_in_cell(const ctck_align_item *a, const ctck_row *row, int64_t cell) {
    const double *gaps = gap_at(a, row, cell * a->kernels->lanes);
    double best = -INFINITY;
    for (int lane = 0; lane < a->kernels->lanes; lane++)
        best = larger(best, gaps[lane]);
    return best;
}

static bool is_dead(const ctck_align_item *a, const ctck_row *row, int64_t cell, double least,
                    int64_t needed) {
    int64_t unpaid = max64(needed - (cell + 1) * a->kernels->lanes, 0);
    return larger(best_in_cell(a, row, cell), best_gap_in_cell(a, row, cell)) <
           least + a->gaps->label * (double)unpaid;
}

void ctck_narrow_gap_row(const ctck_align_item *a, ctck_row *row, double least, int64_t needed) {
    ctck_range *window = &row->window;
    while (length_of(*window) > 1 && is_dead(a, row, window->end - 1, least, needed))
        window->end--;
    while (length_of(*window) > 1 && is_dead(a, row, window->begin, least, needed))
        window->begin++;
}

void ctck_widen_gap_row(const ctck_align_item *a, ctck_goal goal, ctck_row *row, double least) {
    int64_t lanes = a->kernels->lanes, last = goal.position / lanes;
    if (row->window.end > last)
        return;
    double cost = a->gaps->label * (double)lanes, most = -INFINITY; /* As if from position 0. */
    for (int64_t cell = row->window.begin; cell < row->window.end; cell++) {
        double gap =
            larger(best_gap_in_cell(a, row, cell), best_in_cell(a, row, cell) - a->gaps->opening);
        most = larger(most, gap + cost * (double)(cell + 1));
    }
    double furthest = (most - least) / cost + (double)GAP_STEP_FRAMES / (double)lanes;
    if (furthest >= (double)row->window.end)
        ctck_widen_row(a, row, (furthest < (double)last ? (int64_t)furthest : last) + 1);
}

double ctck_best_gap(const ctck_align_item *a, const ctck_row *row, int64_t position,
                     int64_t *opened) {
    ctck_range held = positions_of(a, row);
    double best =
        position >= held.begin && position < held.end ? *gap_at(a, row, position) : -INFINITY;
    *opened = -1;
    for (int64_t from = min64(position, held.end); from >= held.begin; from--) {
        if (!a->gaps->word_starts[from])
            continue;
        double gap = best_after(a, row, from) - a->gaps->opening -
                     a->gaps->label * (double)(position - from);
        if (gap > best) {
            best = gap;
            *opened = from;
        }
    }
    return best;
}

static bool may_end_at(const ctck_align_item *a, int64_t position) {
    const ctck_target *target = &a->target;
    return a->gaps->word_starts[position] ||
           (a->gaps->word_starts[position + 1] && !is_wildcard(a, position) &&
            target->columns.classes[target->label_columns[position]] == a->gaps->delimiter);
}

ctck_path_end ctck_best_end(const ctck_align_item *a, const ctck_row *row) {
    ctck_range held = positions_of(a, row);
    ctck_path_end best = {.total = -INFINITY};
    for (int64_t position = held.begin; position < held.end; position++) {
        double gap = *gap_at(a, row, position);
        if (gap > best.total)
            best = (ctck_path_end){position, true, gap, gap};
    }
    int64_t labels = a->target.labels, whole = labels - (a->gaps->delimiter >= 0);
    for (int64_t position = min64(held.end, labels); position >= held.begin; position--) {
        double state = best_after(a, row, position);
        double total = position >= whole ? state : state - a->gaps->opening;
        if (total > best.total && may_end_at(a, position))
            best = (ctck_path_end){position, false, state, total};
    }
    return best;
}
