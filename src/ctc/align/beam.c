#include "ctc/align/beam.h"

/* Beams, in nats. */
#define FIRST_BEAM 32
#define LAST_BEAM (1 << 21)

/* A trained model's path gathers less regret a frame than this, and a search that is lost more. */
#define USUAL_REGRET 0.5

/* A path can rest in a wildcard without any regret. So that the beam does not stay behind with it,
 * a state then ranks this many nats higher for each label that it has passed. */
#define PROGRESS_BONUS 2

typedef struct {
    const ctck_align_item *item;
    double whole, cell_bonus;
    double spent, allowed; /* In the units of frame_cost. */
    float *rises;
} search;

static double rank_of(const search *s, const ctck_row *row, int64_t cell) {
    return best_in_cell(s->item, row, cell) + s->cell_bonus * (double)cell;
}

/* Narrows the window to the beam, and returns the least regret that it had. */
static double keep_beam(const search *s, ctck_row *row, double beam) {
    ctck_range *window = &row->window;
    double best = -INFINITY, top = -INFINITY;
    for (int64_t cell = window->begin; cell < window->end; cell++) {
        double state = best_in_cell(s->item, row, cell);
        best = larger(best, state);
        top = larger(top, state + s->cell_bonus * (double)cell);
    }
    while (length_of(*window) > 1 && rank_of(s, row, window->end - 1) < top - beam)
        window->end--;
    while (length_of(*window) > 1 && rank_of(s, row, window->begin) < top - beam)
        window->begin++;
    return -best;
}

/* Infinity if it loses the path, or has spent all that it may. */
static double search_with(search *s, double beam) {
    const ctck_align_item *a = s->item;
    int64_t group = a->kernels->group, labels = a->target.labels;
    ctck_row row = ctck_first_row(a, a->slot + a->layout->levels[0].rows);
    double regret = 0, excess = 0; /* Over the usual, since the path was last found. */
    for (int64_t frame = 0; frame < a->reader.frames; frame += group) {
        ctck_range frames = {frame, min64(frame + group, a->reader.frames)};
        if (!ctck_advance_row(a, end_of(a), &row, frames, NULL, 0))
            return INFINITY;
        s->spent += frame_cost(a, length_of(row.window)) * (double)group;
        double rise = keep_beam(s, &row, beam) - regret;
        regret += rise;
        excess = larger(excess + rise - USUAL_REGRET * (double)group, 0);
        if (s->rises)
            s->rises[frame / group] = (float)rise;
        /* Frames on which it follows a narrow path show that the search will pay. */
        if (excess < beam && (double)(length_of(row.window) * a->kernels->lanes) < 2 * beam)
            s->allowed = fmin(s->allowed + s->whole * (double)group / 3,
                              s->whole * (double)a->reader.frames / 3);
        if (excess > 4 * beam || s->spent > s->allowed)
            return INFINITY;
    }
    return -larger(best_after(a, &row, labels), best_after(a, &row, labels - a->optional_ends));
}

double ctck_regret_of_a_good_path(const ctck_align_item *a, double whole, bool wildcards,
                                  float *rises) {
    search s = {a, whole, wildcards ? PROGRESS_BONUS * a->kernels->lanes : 0,
                .allowed = whole * (double)a->reader.frames / 32, .rises = rises};
    double regret = INFINITY;
    for (int beam = FIRST_BEAM; beam <= LAST_BEAM && regret == INFINITY && s.spent <= s.allowed &&
                                !ctck_team_cancelled(a->team);
         beam *= 4)
        regret = search_with(&s, beam);
    return regret;
}
