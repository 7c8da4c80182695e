/* The kernels of the prefix scorer. */
#include "kernels/prefix.h"

#include <math.h>

#include "harness.h"

/* Logarithms to the base 2, where zero is -inf or anything near PREFIX_ZERO. */
static bool same(double ours, double plain) {
    return plain < PREFIX_ZERO / 2 ? ours < PREFIX_ZERO / 2
                                   : fabs(ours - plain) <= 1e-11 * (1 + fabs(plain));
}

static double log2_add(double a, double b) { return fmax(a, b) + log2(1 + exp2(-fabs(a - b))); }

static double row_at(const double *row, int64_t length, int64_t frame) {
    return log2(row[frame]) + row[length + frame];
}

static double *random_columns(int64_t count, int64_t length) {
    double *columns = guarded(count * length * 8), scale = RANDOM_OF(1, 30, 3000);
    for (int64_t i = 0; i < count * length; i++)
        columns[i] = random_below(9) ? -scale * random_unit() : PREFIX_ZERO;
    return columns;
}

/* It falls away on both sides of one frame. */
static double *random_row(int64_t length) {
    double *row = guarded(2 * length * 8), slope = RANDOM_OF(0, 3, 20, 2000);
    for (int64_t t = 0, peak = random_below(length); t < length; t++) {
        row[t] = 1 + random_unit();
        row[length + t] = random_below(9) ? -slope * (double)llabs(t - peak) : PREFIX_ZERO;
    }
    return row;
}

static void check_store(const variant *v, const ctck_prefix_kernels *kernels, int64_t classes) {
    sample s = random_sample(v, classes, 1 + random_below(PREFIX_GROUP), 0);
    const problem *p = &s.p;
    int64_t length = PREFIX_GROUP * (1 + random_below(2));
    ctck_summary *summaries = guarded(p->frames * (int64_t)sizeof *summaries);
    double *columns = guarded(((classes - 1) * length + PREFIX_GROUP) * 8);
    double *log_sums = guarded(PREFIX_GROUP * sizeof(double)), *row = guarded(classes * 8);
    v->kernels->summary->summarise(&s.frames, summaries);
    kernels->store(&s.frames, summaries, columns, length, log_sums);
    for (int64_t t = 0; t < p->frames; t++) {
        reference_probabilities(p, t, row);
        double sum = 0;
        for (int64_t class = 0; class < classes; class++)
            sum += row[class];
        CHECK(same(log_sums[t], log(sum / row[summaries[t].best])), "a sum of %d", (int)classes);
        for (int64_t class = 0; class < classes; class++)
            CHECK(same(columns[class * length + t], log2(row[class] / sum)), "class %d of %d",
                  (int)class, (int)classes);
    }
}

static void check_extend(const ctck_prefix_kernels *kernels, int64_t count, int64_t length) {
    ctck_extension *extensions = guarded(count * (int64_t)sizeof *extensions);
    const double *blank_column = random_columns(1, length);
    for (int64_t i = 0; i < count; i++)
        extensions[i] = (ctck_extension){random_columns(1, length), random_row(length),
                                         guarded(2 * length * 8), guarded(2 * length * 8)};
    kernels->extend(extensions, count, blank_column, length);
    for (const ctck_extension *e = extensions; e < extensions + count; e++) {
        double label = PREFIX_ZERO, blank = PREFIX_ZERO, total = PREFIX_ZERO;
        for (int64_t t = 0; t < length; t++) {
            CHECK(same(row_at(e->total, length, t), total) &&
                      same(row_at(e->blank, length, t), blank),
                  "frame %d of %d", (int)t, (int)length);
            CHECK(fmin(e->total[t], e->blank[t]) >= 1 && fmax(e->total[t], e->blank[t]) < 2,
                  "a mantissa");
            label = log2_add(label, row_at(e->inflow, length, t)) + e->column[t];
            blank = total + blank_column[t];
            total = log2_add(label, blank);
        }
    }
}

static void check_score(const ctck_prefix_kernels *kernels, int64_t count, int64_t length) {
    const double *row = random_row(length);
    double *columns = random_columns(count, length), *scores = guarded(count * 8);
    int32_t *classes = guarded(count * 4);
    for (int64_t t = 0; t < length; t++)
        columns[t] = PREFIX_ZERO;
    for (int64_t k = 0; k < count; k++)
        classes[k] = (int32_t)random_below(count);
    kernels->score(row, columns, length, classes, count, scores);
    for (int64_t k = 0; k < count; k++) {
        double sum = PREFIX_ZERO;
        for (int64_t t = 0; t < length; t++)
            sum = log2_add(sum, row_at(row, length, t) + columns[classes[k] * length + t]);
        CHECK(sum < PREFIX_ZERO / 2 ? scores[k] == -INFINITY : same(scores[k] / log(2), sum),
              "candidate %d on %d frames", (int)k, (int)length);
    }
}

void check_prefix_kernels(const variant *v) {
    const ctck_prefix_kernels *kernels = v->wide->prefix;
    for (int64_t classes = 1; classes <= MOST_CLASSES; classes = next_classes(classes)) {
        check_store(v, kernels, classes);
        free_guarded();
    }
    for (int64_t round = 0; round < 100; round++) {
        int64_t length = PREFIX_GROUP * (1 + random_below(20));
        check_extend(kernels, 1 + round % (PREFIX_GROUP + 1), length);
        check_score(kernels, 1 + random_below(20), length);
        free_guarded();
    }
}
