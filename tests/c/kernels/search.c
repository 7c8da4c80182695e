/* The kernels of the searches and of the alignment. */
#include <math.h>
#include <string.h>

#include "harness.h"

static double log_score(const problem *p, int64_t frame, int64_t class) {
    double x = get_number(p->type, p->scores, frame * p->classes + class);
    return p->kind == CTCK_PROBS ? log(x) : x;
}

static bool near(double a, double b, double tolerance) {
    return a == b || fabs(a - b) <= tolerance;
}

static ctck_summary *check_summaries(const variant *v, const sample *s) {
    const problem *p = &s->p;
    ctck_summary *summaries = guarded(p->frames * (int64_t)sizeof *summaries);
    double *row = guarded(p->classes * 8);
    v->kernels->summary->summarise(&s->frames, summaries);
    for (int64_t t = 0; t < p->frames; t++) {
        int32_t best = 0;
        for (int32_t class = 1; class < p->classes; class++)
            best = log_score(p, t, class) > log_score(p, t, best) ? class : best;
        reference_probabilities(p, t, row);
        CHECK(summaries[t].best == best && near(summaries[t].max, log_score(p, t, best), 1e-15),
              "best of %d", (int)p->classes);
        CHECK(near(summaries[t].log_best, log(row[best]), v->tolerance), "log_best of %d",
              (int)p->classes);
    }
    return summaries;
}

static void check_classes(const ctck_beam_kernels *kernels, const sample *s) {
    int64_t classes = s->p.classes, last = s->p.frames - 1, listed = 0;
    double *logs = guarded(round_up(classes, MAX_LANES) * 8), level = -3 * random_unit();
    int32_t *list = guarded(classes * 4);
    kernels->take_logs(rows_from(s->frames.scores, last), classes, s->p.kind, 0.5, logs);
    int64_t count = kernels->classes_above(logs, classes, level, list);
    for (int64_t class = 0; class < classes; class++) {
        CHECK(near(logs[class], log_score(&s->p, last, class) - 0.5, 1e-14), "a logarithm");
        CHECK(logs[class] < level || (listed < count && list[listed++] == class),
              "a class is missing");
    }
    CHECK(listed == count, "too many classes");
    kernels->exponentiate(logs, classes);
    for (int64_t class = 0; class < classes; class++)
        CHECK(near(log(logs[class]), log_score(&s->p, last, class) - 0.5, 1e-14), "an exponential");
}

static double log_add(double a, double b) {
    return fmax(a, b) == -INFINITY ? -INFINITY : fmax(a, b) + log1p(exp(-fabs(a - b)));
}

static void check_stay(const ctck_beam_kernels *kernels, int64_t count) {
    double *a[6];
    for (int i = 0; i < 6; i++) {
        a[i] = guarded(round_up(count, MAX_LANES) * 8);
        for (int64_t j = 0; j < count; j++)
            a[i][j] = -(random_unit() + 1e-9) * RANDOM_OF(0, 1, 1, 40, 900, INFINITY);
    }
    kernels->stay(&(ctck_stay){count, a[0], a[1], a[2], a[3], a[4], a[5]});
    for (int64_t j = 0; j < count; j++) {
        double label = log_add(a[0][j], a[1][j]) + a[2][j], total = log_add(label, a[3][j]);
        CHECK(near(a[4][j], label, 4e-15 * (1 + fabs(label))) &&
                  near(a[5][j], total, 4e-15 * (1 + fabs(total))),
              "%.17g, not %.17g", a[5][j], total);
    }
}

static void check_viterbi(const variant *v, const sample *s, const ctck_summary *summaries) {
    int64_t lanes = v->lanes, positions = s->cells * lanes, frames = s->p.frames;
    double *table = guarded(s->frames.columns.count * v->group * 8),
           *state = guarded(positions * 16);
    double *rows = guarded(frames * positions * 16), *plain = guarded(positions * 16);
    for (int64_t i = 0; i < 2 * positions; i++)
        state[i / (2 * lanes) * 2 * lanes + i % 2 * lanes + i / 2 % lanes] = plain[i] =
            random_normal() - RANDOM_OF(0, 0, INFINITY);
    v->kernels->viterbi->emit(&s->frames, summaries, table);
    v->kernels->viterbi->sweep(&(ctck_tile){.frames = (int)frames,
                                            .cells = s->cells,
                                            .state = state,
                                            .columns = s->by_position,
                                            .blank_column = s->blank_column,
                                            .emissions = table,
                                            .rows = (char *)rows,
                                            .row_bytes = positions * 16});
    for (int64_t t = 0; t < frames; t++) {
        for (int64_t i = 2 * positions - 1; i >= 0; i--) {
            int32_t column = i % 2 ? s->by_position[i / 2] : s->blank_column;
            bool skips = i % 2 && i > 1 && column != s->by_position[i / 2 - 1];
            plain[i] = fmax(fmax(plain[i], i ? plain[i - 1] : -INFINITY),
                            skips ? plain[i - 2] : -INFINITY) +
                       (log_score(&s->p, t, s->frames.columns.classes[column]) - summaries[t].max);
            double found = rows[t * 2 * positions + i / (2 * lanes) * 2 * lanes + i % 2 * lanes +
                                i / 2 % lanes];
            CHECK(near(found, plain[i], 2e-10), "state %d is %g, not %g", (int)i, found, plain[i]);
        }
    }
    CHECK(!memcmp((char *)state, rows + (frames - 1) * 2 * positions, (size_t)positions * 16),
          "the state is not the last row");
}

void check_search_kernels(const variant *v) {
    for (int64_t classes = 1; classes < MOST_CLASSES; classes = next_classes(classes)) {
        int64_t frames = 1 + random_below(v->group);
        sample s = random_sample(v, classes, frames, random_below(200));
        const ctck_summary *summaries = check_summaries(v, &s);
        if (v->bytes == 8) {
            check_classes(v->kernels->beam, &s);
            check_stay(v->kernels->beam, classes);
            check_viterbi(v, &s, summaries);
        }
        free_guarded();
    }
}
