/* The kernels of the loss. */
#include <math.h>
#include <string.h>

#include "harness.h"

static void check_emit(const variant *v, int64_t classes) {
    int64_t frames = 1 + random_below(v->group);
    sample s = random_sample(v, classes, frames, random_below(40));
    ctck_columns columns = s.frames.columns;
    char *table = guarded(columns.count * 2 * v->group * v->bytes);
    double *shifts = guarded(v->group * 8);
    v->kernels->emission->emit(&s.frames, 0x1p36, table, shifts);
    /* Powers are integers in float32, except with AVX-512. */
    bool integer = v->bytes == 4 && v->lanes < 16;
    for (int64_t column = 0; column < columns.count; column++) {
        for (int64_t t = 0, at = column * 2 * v->group; t < frames; t++, at++) {
            double x = get_number(s.p.type, s.p.scores, t * classes + columns.classes[column]);
            double power = integer ? ((int32_t *)table)[at + v->group]
                                   : get_number(v->real, table, at + v->group);
            double found = log(get_number(v->real, table, at)) + power * M_LN2 + shifts[t];
            double expected = s.p.kind == CTCK_PROBS ? log(x) : x;
            CHECK(isinf(expected) ? power < FLOAT32_LEAST_EXPONENT
                                  : fabs(found - expected) <= v->tolerance,
                  "emit: %.9g, not %.9g", found, expected);
        }
    }
}

/* Only the gradient of logits is streamed, in long rows and the type of the computation. */
static void check_row_pass(const variant *v, int64_t classes, bool streams) {
    int64_t frames = 1 + random_below(v->group), labels = random_below(20);
    sample s = streams ? sample_of(v, v->real, CTCK_LOGITS, classes, frames, labels)
                       : random_sample(v, classes, frames, labels);
    ctck_columns columns = s.frames.columns;
    int out = streams ? v->real : CTCK_FLOAT16 + (int)random_below(4);
    double *shifts = guarded(v->group * 8), *row = guarded(classes * 8);
    double *gamma = memset(guarded(frames * classes * 8), 0, (size_t)(frames * classes * 8));
    ctck_row_pass pass = {
        .frames = s.frames,
        .shifts = shifts,
        .posteriors = guarded(columns.count * v->group * v->bytes),
        .grad = {guarded(frames * classes * type_bytes(out)), classes * type_bytes(out), out},
        .softmax_grad = random_below(2),
        .streams = streams,
        .scratch = guarded(classes > FEW_CLASSES ? classes * v->bytes : 0),
        .next_row = 1};
    for (int64_t t = 0; t < frames; t++) {
        shifts[t] = random_normal();
        for (int64_t column = 0; column < columns.count; column++)
            set_number(v->real, pass.posteriors, column * v->group + t,
                       gamma[t * classes + columns.classes[column]] = (float)random_unit());
    }
    ctck_loss_share share = v->kernels->gradient->pass(&pass);

    double expected_share = 0;
    for (int64_t t = 0; t < frames; t++) {
        reference_probabilities(&s.p, t, row);
        expected_share -= shifts[t];
        if (s.p.kind == CTCK_LOGITS)
            expected_share += get_number(s.p.type, s.p.scores, t * classes) - log(row[0]);
        for (int64_t class = 0, i = t * classes; class < classes; class++, i++) {
            double expected = pass.softmax_grad || s.p.kind == CTCK_LOGITS ? row[class] - gamma[i]
                              : s.p.kind == CTCK_LOG_PROBS                 ? -gamma[i]
                              : row[class] > 0                             ? -gamma[i] / row[class]
                                                                           : 0;
            double found = get_number(out, pass.grad.data, i),
                   least = out == CTCK_FLOAT16 ? 0x1p-25 : 0;
            double bound = v->tolerance * (1 + fabs(expected)) +
                           1.001 * rounding_of(out) * fabs(expected) + least;
            CHECK(fabs(found - expected) <= bound ||
                      (out == CTCK_FLOAT16 && expected < -65504 && isinf(found)),
                  "row pass of %d classes: %.9g, not %.9g", (int)classes, found, expected);
        }
    }
    CHECK(fabs(share.offset + log(share.factor) - expected_share) <= v->tolerance * (double)frames,
          "share");
    pass.posteriors = NULL;
    ctck_loss_share alone = v->kernels->gradient->pass(&pass);
    CHECK(alone.offset == share.offset && alone.factor == share.factor, "share without a gradient");
}

/* With p - gamma as the gradient and no posterior, a row pass converts from one type to another. */
static void check_conversions(const variant *v, int half) {
    enum { COUNT = 1 << 16 };
    uint16_t *all = guarded(sizeof(uint16_t[COUNT])), *rounded = guarded(sizeof(uint16_t[COUNT]));
    float *wide = guarded(sizeof(float[COUNT]));
    double shift = 0;
    int64_t finite = half == CTCK_FLOAT16 ? 0x7c00 : 0x7f80,
            first = half == CTCK_FLOAT16 ? 0 : 0x80;
    for (int64_t i = 0; i < COUNT; i++)
        all[i] = (uint16_t)(first + i % (finite - first));
    ctck_row_pass pass = {.frames = {{(char *)all, 0, half}, 1, CTCK_PROBS, COUNT, {NULL, 0}},
                          .shifts = &shift,
                          .posteriors = guarded(0),
                          .grad = {(char *)wide, 0, CTCK_FLOAT32},
                          .softmax_grad = true,
                          .scratch = guarded(COUNT * v->bytes)};
    v->kernels->gradient->pass(&pass);
    for (int64_t i = 0; i < COUNT; i++) {
        CHECK(wide[i] == get_number(half, all, i), "reading %#x", all[i]);
        /* Ties, their neighbours, and the overflow. */
        double step =
            get_number(half, all, i) - get_number(half, &(uint16_t){all[i] - (all[i] > 0)}, 0);
        wide[i] = (float)(wide[i] + step * RANDOM_OF(0.499, 0.5, 0.5, 0.501));
    }
    pass.frames.scores = pass.grad;
    pass.grad = (ctck_rows){(char *)rounded, 0, half};
    v->kernels->gradient->pass(&pass);
    for (int64_t i = 0; i < COUNT; i++) {
        set_number(half, all, i, wide[i]);
        CHECK(rounded[i] == all[i], "%a became %#x, not %#x", wide[i], rounded[i], all[i]);
    }
}

/* The whole lattice of a sample, a group at a time. */
typedef struct {
    const variant *v;
    sample s;
    int64_t groups, cell_bytes, row_bytes, table_bytes;
    bool packed;
    char *tables, *rows;
} lattice;

static ctck_tile tile_of(const lattice *l, int64_t group, bool backward, char *state) {
    return (ctck_tile){.backward = backward,
                       .packed = l->packed,
                       .frames = (int)min64(l->s.p.frames - group * l->v->group, l->v->group),
                       .cells = l->s.cells,
                       .state = state,
                       .columns = l->s.by_position,
                       .blank_column = l->s.blank_column,
                       .emissions = l->tables + group * l->table_bytes,
                       .rows = l->rows + group * l->v->group * l->row_bytes,
                       .row_bytes = l->row_bytes};
}

static char *seeded_row(const lattice *l, bool backward) {
    char *row = guarded(l->s.cells * l->cell_bytes);
    l->v->kernels->lattice->clear(row, l->s.cells);
    l->v->kernels->lattice->seed(row, backward ? l->s.p.labels : 0);
    return row;
}

/* Stores all rows, with each group cut into two tiles at a random cell. */
static char *sweep_all(const lattice *l, bool backward) {
    char *state = seeded_row(l, backward), *edge = guarded(EDGE_BYTES);
    for (int64_t step = 0; step < l->groups; step++) {
        ctck_tile low = tile_of(l, backward ? l->groups - 1 - step : step, backward, state),
                  high = low;
        low.cells = random_below(l->s.cells);
        high.cells -= low.cells;
        high.state = state + low.cells * l->cell_bytes;
        high.columns += low.cells * l->v->lanes;
        high.rows += low.cells * l->row_bytes / l->s.cells;
        l->v->kernels->lattice->sweep(backward ? &high : &low, edge, false);
        l->v->kernels->lattice->sweep(backward ? &low : &high, edge, backward || low.cells);
    }
    return state;
}

static void check_posteriors(const lattice *l, bool backward, double exponent,
                             const double *expected) {
    const variant *v = l->v;
    ctck_columns columns = l->s.frames.columns;
    char *state = seeded_row(l, backward), *table = guarded(columns.count * v->group * v->bytes);
    double *found = guarded(columns.count * v->group * 8);
    for (int64_t step = 0; step < l->groups; step++) {
        int64_t group = backward ? l->groups - 1 - step : step;
        ctck_tile tile = tile_of(l, group, backward, state);
        ctck_range live =
            v->kernels->lattice->combine(&tile, exponent, 0x1p-40, columns.count, table);
        CHECK(length_of(live) > 0, "no live cell");
        if (step == l->groups - 1)
            CHECK(backward ? live.begin == 0 && live.end == 1 : live.begin >= l->s.cells - 2,
                  "live cells at the end");
        v->kernels->lattice->export_posteriors(found, table, columns.count);
        for (int64_t column = 0; column < columns.count; column++) {
            for (int64_t t = 0; t < tile.frames; t++) {
                double error =
                    found[column * v->group + t] -
                    expected[(group * v->group + t) * l->s.p.classes + columns.classes[column]];
                CHECK(fabs(error) <= (l->packed ? 1e-3 : 10 * v->tolerance), "posterior off by %g",
                      error);
            }
        }
    }
}

static void check_mass(const lattice *l, const char *table, int frames, const double *shifts,
                       int64_t first) {
    ctck_columns columns = l->s.frames.columns;
    double sums = 1, largest = 1;
    for (int t = 0; t < frames; t++) {
        double sum = 0, most = 0.5;
        for (int64_t column = 0; column < columns.count; column++) {
            int64_t at = (first + t) * l->s.p.classes + columns.classes[column];
            double emission = exp(get_number(l->s.p.type, l->s.p.scores, at) - shifts[t]);
            sum += emission;
            most = fmax(most, emission);
        }
        sums *= fmax(sum, most);
        largest *= most;
    }
    ctck_group_mass found = l->v->kernels->lattice->mass(table, columns.count, frames);
    CHECK(fabs(found.sums / sums - 1) <= frames * l->v->tolerance, "%g, not %g", found.sums, sums);
    CHECK(fabs(found.largest / largest - 1) <= frames * l->v->tolerance, "largest emissions");
}

static void check_pruning(const lattice *l) {
    const ctck_lattice_kernels *kernels = l->v->kernels->lattice;
    int64_t cells = l->s.cells, a = random_below(cells * l->v->lanes), b = random_below(a + 1);
    char *row = guarded(cells * l->cell_bytes);
    kernels->clear(row, cells);
    CHECK(kernels->top_exponent(row, cells) < FLOAT32_LEAST_EXPONENT, "an empty row");
    kernels->seed(row, a);
    kernels->seed(row, b);
    ctck_range found = kernels->positions_above(row, cells, 0);
    CHECK(kernels->top_exponent(row, cells) == 0, "the top exponent");
    CHECK(found.begin == b && found.end == a + 1, "positions above");
    CHECK(!length_of(kernels->positions_above(row, cells, 1)), "none is above");
}

static void check_lattice(const variant *v, int64_t labels) {
    int64_t frames = 2 * labels + 1 + random_below(30);
    lattice l = {.v = v, .s = random_sample(v, 2 + random_below(30), frames, labels)};
    l.s.p.kind = l.s.frames.kind = CTCK_LOG_PROBS;
    l.packed = v->bytes == 4 && random_below(2);
    l.groups = ceil_div(frames, v->group);
    l.cell_bytes = POSITION_REALS * v->bytes * v->lanes;
    l.row_bytes = l.s.cells * (l.packed ? PACKED_POSITION_BYTES * v->lanes : l.cell_bytes);
    int64_t columns = l.s.frames.columns.count;
    l.table_bytes = columns * 2 * v->group * v->bytes;
    l.tables = guarded(l.groups * l.table_bytes);
    l.rows = guarded(frames * l.row_bytes);
    double *expected = guarded(frames * l.s.p.classes * 8),
           *wide = guarded(columns * 2 * v->group * 8);
    double log_total = -reference_loss(&l.s.p, expected), shifts[MAX_GROUP];
    for (int64_t group = 0; group < l.groups; group++) {
        ctck_frames part = l.s.frames;
        part.scores = rows_from(part.scores, group * v->group);
        part.frames = tile_of(&l, group, false, NULL).frames;
        v->wide->emission->emit(&part, 0x1p36, wide, shifts);
        v->kernels->lattice->import_emissions(l.tables + group * l.table_bytes, wide, columns);
        check_mass(&l, l.tables + group * l.table_bytes, part.frames, shifts, group * v->group);
        for (int t = 0; t < part.frames; t++)
            log_total -= shifts[t];
    }
    check_pruning(&l);
    for (int backward = 0; backward < 2; backward++) {
        char *swept = sweep_all(&l, backward), *end = seeded_row(&l, !backward);
        ctck_tile alpha = tile_of(&l, 0, false, backward ? end : swept);
        ctck_range live;
        ctck_total total =
            v->kernels->lattice->meet(&alpha, backward ? swept : end, 0x1p-40, &live);
        double found = log(total.mantissa) + total.exponent * M_LN2;
        CHECK(fabs(found - log_total) <= v->tolerance * (double)frames, "total %.9g, not %.9g",
              found, log_total);
        CHECK(live.begin == (backward ? 0 : l.s.cells - 1) && length_of(live) == 1, "live cells");
        check_posteriors(&l, !backward, total.exponent, expected);
    }
}

void check_loss_kernels(const variant *v) {
    for (int64_t classes = 1; classes < MOST_CLASSES; classes = next_classes(classes)) {
        check_emit(v, classes);
        check_row_pass(v, classes, false);
        check_row_pass(v, 4096 + classes, true);
        free_guarded();
    }
    for (int64_t labels = 0; labels < 320; labels += 1 + labels / 8) {
        check_lattice(v, labels);
        free_guarded();
    }
    check_conversions(v, CTCK_FLOAT16);
    check_conversions(v, CTCK_BFLOAT16);
    free_guarded();
}
