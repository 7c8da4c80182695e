/* The kernels of the searches and of the alignment. */
#include <math.h>
#include <string.h>

#include "ctc/search/bounds.h"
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
        CHECK(logs[class] <= level || (listed < count && list[listed++] == class),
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
    double *a[7];
    int32_t *last = guarded(round_up(count, MAX_LANES) * 4);
    memset(last, 0, (size_t)round_up(count, MAX_LANES) * 4);
    for (int i = 0; i < 7; i++) {
        a[i] = guarded(round_up(count, MAX_LANES) * 8);
        for (int64_t j = 0; j < count; j++) {
            a[i][j] = -(random_unit() + 1e-9) * RANDOM_OF(0, 1, 1, 40, 900, INFINITY);
            last[j] = (int32_t)random_below(count);
        }
    }
    kernels->stay(&(ctck_stay){count, a[0], a[1], a[2], last, a[3], count - 1, a[4], a[5], a[6]});
    for (int64_t j = 0; j < count; j++) {
        double blank = a[2][j] + a[3][count - 1];
        double label = log_add(a[0][j], a[1][j]) + a[3][last[j]], total = log_add(label, blank);
        CHECK(a[4][j] == blank && near(a[5][j], label, 4e-15 * (1 + fabs(label))) &&
                  near(a[6][j], total, 4e-15 * (1 + fabs(total))),
              "%.17g, not %.17g", a[6][j], total);
    }
}

static ctck_bound random_term(uint64_t apart) {
    double matched = random_normal();
    return (ctck_bound){matched - RANDOM_OF(0, 1, INFINITY), matched,
                        (uint64_t)random_below(8) << 31 | apart};
}

/* The same terms serve as the labels' and as the prefixes'. */
static void check_bounds(const ctck_beam_kernels *kernels, int64_t count, int parts) {
    int64_t bytes = round_up(count, MAX_LANES) * 8;
    double *logs = guarded(bytes);
    int32_t *labels = guarded(count * 4), *prefixes = guarded(count * 4);
    ctck_bounds many[MOST_BOUND_PARTS];
    ctck_bound prefix[2 * MOST_BOUND_PARTS], label[MOST_BOUND_PARTS];
    for (int part = 0; part < parts; part++) {
        many[part] = (ctck_bounds){guarded(bytes), guarded(bytes), guarded(bytes)};
        prefix[2 * part] = random_term(APART);
        prefix[2 * part + 1] = random_term(APART);
        label[part] = random_term(0);
        for (int64_t i = 0; i < count; i++) {
            set_bound(&many[part], i, random_term(i % 3 ? 0 : APART));
            logs[i] = random_normal();
        }
    }
    const int32_t *labels_end =
        labels + kernels->labels_above(logs, parts, many, count, prefix, -1, labels);
    const int32_t *prefixes_end =
        prefixes + kernels->prefixes_above(parts, many, count, label, -1, prefixes);
    for (int64_t i = 0; i < count; i++) {
        double as_label = logs[i], as_prefix = 0;
        for (int part = 0; part < parts; part++) {
            as_label += bound_between(prefix[2 * part + !(i % 3)], bound_at(&many[part], i));
            as_prefix += bound_between(bound_at(&many[part], i), label[part]);
        }
        CHECK(as_label <= -1 || (labels < labels_end && *labels++ == i), "a label is missing");
        CHECK(as_prefix <= -1 || (prefixes < prefixes_end && *prefixes++ == i),
              "a prefix is missing");
    }
    CHECK(labels == labels_end && prefixes == prefixes_end, "too many are listed");
}

static void check_ranking(const ctck_beam_kernels *kernels, int64_t count) {
    ctck_candidate *items = guarded(round_up(count, MAX_LANES) * (int64_t)sizeof *items);
    for (int64_t i = 0; i < count; i++)
        items[i] = (ctck_candidate){(double)(i - (count >> 1)), (uint64_t)i};
    for (int64_t i = 1; i < count; i++) {
        double *other = &items[random_below(i + 1)].key, key = *other;
        *other = items[i].key;
        items[i].key = key;
    }
    int64_t least = 1 + random_below(count), most = least + 1 + least / 4, reached = 0;
    double key =
        kernels->cutoff(items, count, least, most, guarded(round_up(count, MAX_LANES) * 8));
    for (int64_t i = 0; i < count; i++)
        reached += items[i].key >= key;
    CHECK(reached >= least && reached <= most, "%d reach the cutoff", (int)reached);

    count = min64(count, MOST_PRESORTED);
    ctck_candidate *sorted = guarded(count * (int64_t)sizeof *sorted);
    kernels->presort(items, count, sorted);
    for (int64_t i = 0; i < count; i++)
        CHECK(sorted[i].order < (uint64_t)count && items[sorted[i].order].key == sorted[i].key &&
                  (!i || sorted[i].key < sorted[i - 1].key),
              "place %d of %d", (int)i, (int)count);
}

static void check_viterbi(const variant *v, const sample *s, const ctck_summary *summaries) {
    bool keeps_repeats = random_below(2);
    int32_t wildcard = (int32_t)random_below(s->frames.columns.count + 1);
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
                                            .row_bytes = positions * 16,
                                            .keeps_repeats = keeps_repeats},
                               wildcard);
    for (int64_t t = 0; t < frames; t++) {
        for (int64_t i = 2 * positions - 1; i >= 0; i--) {
            int32_t column = i % 2 ? s->by_position[i / 2] : s->blank_column;
            bool skips = i % 2 && i > 1 && (keeps_repeats || column != s->by_position[i / 2 - 1]);
            bool stays = i % 2 == 0 || !keeps_repeats || column >= wildcard;
            plain[i] = fmax(fmax(stays ? plain[i] : -INFINITY, i ? plain[i - 1] : -INFINITY),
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

/* Where a position's blank (0), label (1) or gap (2) lies in a row. */
static int64_t gap_row_index(const variant *v, int64_t position, int state) {
    return (position / v->lanes * 3 + state) * v->lanes + position % v->lanes;
}

static void check_viterbi_gaps(const variant *v, const sample *s, const ctck_summary *summaries) {
    int64_t positions = s->cells * v->lanes, frames = s->p.frames, bytes = positions * 24;
    double *table = guarded(s->frames.columns.count * v->group * 8), *state = guarded(bytes);
    double *rows = guarded(frames * bytes), (*plain)[3] = guarded(bytes);
    int32_t *starts = guarded(positions * 4);
    ctck_tile_gaps gaps = {starts, .opening = 0.5, .label = 0.125};
    for (int64_t t = 0; t < frames; t++)
        gaps.frames[t] = (double)random_below(2);
    for (int64_t i = 0; i < positions; i++) {
        starts[i] = (int32_t)random_below(2);
        for (int k = 0; k < 3; k++)
            plain[i][k] = random_normal() - RANDOM_OF(0, 3, INFINITY);
        plain[i][2] = fmax(plain[i][2] - 2, i ? plain[i - 1][2] - gaps.label : -INFINITY);
        for (int k = 0; k < 3; k++)
            state[gap_row_index(v, i, k)] = plain[i][k];
    }
    v->kernels->viterbi->emit(&s->frames, summaries, table);
    ctck_tile tile = {.frames = (int)frames,
                      .cells = s->cells,
                      .state = state,
                      .columns = s->by_position,
                      .blank_column = s->blank_column,
                      .emissions = table,
                      .rows = (char *)rows,
                      .row_bytes = bytes};
    v->kernels->viterbi->sweep_gaps(&tile, &gaps);
    for (int64_t t = 0; t < frames; t++) {
        double before = -INFINITY, gap = -INFINITY;
        for (int64_t i = 0; i < positions; i++) {
            double blank = plain[i][0], label = plain[i][1];
            gap = fmax(plain[i][2], gap - gaps.label);
            if (starts[i]) {
                gap = fmax(gap, fmax(blank, before) - gaps.opening);
                blank = fmax(blank, gap);
            }
            bool skips = s->by_position[i] != s->by_position[i - 1];
            plain[i][0] = fmax(blank, before) + table[s->blank_column * v->group + t];
            plain[i][1] = fmax(fmax(label, blank), skips ? before : -INFINITY) +
                          table[s->by_position[i] * v->group + t];
            plain[i][2] = gap - gaps.frames[t];
            before = label;
            for (int k = 0; k < 3; k++)
                CHECK(near(rows[t * 3 * positions + gap_row_index(v, i, k)], plain[i][k], 2e-10),
                      "state %d of position %d", k, (int)i);
        }
    }
    CHECK(!memcmp((char *)state, rows + (frames - 1) * 3 * positions, (size_t)bytes),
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
            check_bounds(v->kernels->beam, classes, 1 + (int)random_below(MOST_BOUND_PARTS));
            check_ranking(v->kernels->beam, classes);
            check_viterbi(v, &s, summaries);
            check_viterbi_gaps(v, &s, summaries);
        }
        free_guarded();
    }
}
