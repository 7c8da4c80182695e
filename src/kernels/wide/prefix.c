/* The prefix scorer: scores by class, the recursion of a new label, and the sums over frames. */
#include "kernels/prefix.h"

#include "kernels/log.h"
#include "kernels/short_rows.h"

/* ---- Storing: a lane is a frame ---- */

#define PARTS (PREFIX_GROUP / LANES)
#define RUN_CLASSES 64

/* The logarithms of a run of classes, on the frames of one part of the group. */
static void load_logs(const ctck_frames *frames, int part, int64_t first, int64_t count, vreal *x) {
    int64_t frame = min64(part * LANES, frames->frames - 1);
    ctck_rows from = rows_from(frames->scores, frame);
    from.data += first * type_bytes(from.type);
    lane_rows rows = rows_in_lanes(from, frames->frames - frame);
    WITH_TYPE(from.type, load_transposed, &rows, count, x);
    for (int64_t i = 0; frames->kind == CTCK_PROBS && i < count; i++)
        x[i] = log_any(x[i]);
}

static vreal log_sum_of(const ctck_frames *frames, int part, vreal top) {
    vreal x[RUN_CLASSES] = {0}, sum = {0};
    for (int64_t first = 0; first < frames->classes; first += RUN_CLASSES) {
        int64_t count = min64(frames->classes - first, RUN_CLASSES);
        load_logs(frames, part, first, count, x);
        for (int64_t class = 0; class < count; class += IN_STEP) {
            vreal terms[IN_STEP];
            EACH(i, IN_STEP) terms[i] = class + i < count ? x[class + i] - top : v_splat(-INFINITY);
            exp_in_range(IN_STEP, terms);
            EACH(i, IN_STEP) sum += terms[i];
        }
    }
    return log_any(sum);
}

static void store(const ctck_frames *frames, const ctck_summary *summaries, double *columns,
                  int64_t length, double *log_sums) {
    double tops[PREFIX_GROUP];
    for (int i = 0; i < PREFIX_GROUP; i++)
        tops[i] = summaries[min64(i, frames->frames - 1)].max;
    for (int part = 0; part < PARTS; part++)
        v_store(log_sums + part * LANES, log_sum_of(frames, part, v_load(tops + part * LANES)));

    vreal x[RUN_CLASSES] = {0};
    for (int64_t first = 0; first < frames->classes; first += RUN_CLASSES) {
        int64_t count = min64(frames->classes - first, RUN_CLASSES);
        for (int part = 0; part < PARTS; part++) {
            vreal top = v_load(tops + part * LANES), log_sum = v_load(log_sums + part * LANES);
            load_logs(frames, part, first, count, x);
            for (int64_t i = 0; i < count; i++) {
                vreal y = v_max(x[i] - top - log_sum, v_splat(-FLOAT64_DEEPEST_FLOOR)) * LOG2_E;
                v_store(columns + (first + i) * length + part * LANES,
                        v_select(x[i] > -INFINITY, y, v_splat(PREFIX_ZERO)));
            }
        }
    }
}

/* ---- Extending: a lane is a prefix ---- */

INLINE scaled scaled_from_log2(vreal y) {
    vreal n = y + ROUNDER - ROUNDER;
    /* Past 2^51, n is too coarse to leave a small remainder, and is itself accurate enough. */
    vreal r = v_max(v_min(y - n, v_splat(0.5)), v_splat(-0.5)) * LN2;
    exp_reduced(1, &r);
    return (scaled){r, n};
}

/* Scaled numbers for LANES frames. */
typedef struct {
    vreal mantissas[LANES], powers[LANES];
} square;

INLINE void put(square *to, int frame, scaled x) {
    x = normalised(x);
    to->mantissas[frame] = x.mantissa;
    to->powers[frame] = x.power;
}

INLINE void store_square(double *const *rows, int64_t first, int64_t length, const square *from) {
    square by_prefix;
    v_transpose_strided(by_prefix.mantissas, from->mantissas, 1);
    v_transpose_strided(by_prefix.powers, from->powers, 1);
    EACH(i, LANES) {
        v_store(rows[i] + first, by_prefix.mantissas[i]);
        v_store(rows[i] + length + first, by_prefix.powers[i]);
    }
}

/* Lanes past the last prefix repeat it. With y a frame's probabilities:
 *
 *   label[t + 1] = (label[t] + inflow[t]) * y[t](the label)
 *   blank[t + 1] = total[t] * y[t](the blank)
 *   total[t + 1] = label[t + 1] + blank[t + 1]
 */
static void extend_lanes(const ctck_extension *extensions, int64_t count,
                         const double *blank_column, int64_t length) {
    const double *columns[LANES], *inflows[LANES];
    double *total_rows[LANES], *blank_rows[LANES];
    for (int i = 0; i < LANES; i++) {
        const ctck_extension *e = &extensions[min64(i, count - 1)];
        columns[i] = e->column;
        inflows[i] = e->inflow;
        total_rows[i] = e->total;
        blank_rows[i] = e->blank;
    }
    scaled label = scaled_zero(), blank = label, total = label;
    for (int64_t first = 0; first < length; first += LANES) {
        vreal logs[LANES];
        square inflow, totals, blanks;
        v_transpose(logs, columns, first);
        v_transpose(inflow.mantissas, inflows, first);
        v_transpose(inflow.powers, inflows, length + first);
        scaled y_blank = scaled_from_log2(v_load(blank_column + first));
        EACH(t, LANES) {
            put(&totals, t, total);
            put(&blanks, t, blank);
            label = scaled_times(scaled_add(label, (scaled){inflow.mantissas[t], inflow.powers[t]}),
                                 scaled_from_log2(logs[t]));
            blank = scaled_times(total,
                                 (scaled){v_splat(y_blank.mantissa[t]), v_splat(y_blank.power[t])});
            total = scaled_add(label, blank);
        }
        label = normalised(label);
        total = normalised(total);
        store_square(total_rows, first, length, &totals);
        store_square(blank_rows, first, length, &blanks);
    }
}

static void extend(const ctck_extension *extensions, int64_t count, const double *blank_column,
                   int64_t length) {
    for (int64_t first = 0; first < count; first += LANES)
        extend_lanes(extensions + first, count - first, blank_column, length);
}

/* ---- Scoring: a lane is a frame ---- */

/* Terms so many bits below the largest are left out. 2^31 of them would move a score by 2e-5. */
#define NEGLIGIBLE_BITS 48

/* A prefix's paths gather on a few frames, so the sum first takes only those whose power is within
 * this of the row's largest. No probability passes 1, which bounds the terms of the others. */
#define WINDOW_BITS 112

static ctck_range window_of(const double *powers, int64_t length, double *least) {
    *least = v_reduce_max(max_down((const vreal *)powers, length / LANES, 1))[0] - WINDOW_BITS;
    ctck_range window = {0, length};
    while (!v_any(v_load(powers + window.begin) >= *least))
        window.begin += LANES;
    while (!v_any(v_load(powers + window.end - LANES) >= *least))
        window.end -= LANES;
    return window;
}

INLINE double largest_term(const double *powers, const double *column, ctck_range frames) {
    vreal top = v_splat(PREFIX_ZERO);
    for (int64_t t = frames.begin; t < frames.end; t += LANES)
        top = v_max(top, v_load(powers + t) + v_load(column + t));
    return v_reduce_max(top)[0];
}

static void score(const double *row, const double *columns, int64_t length, const int32_t *classes,
                  int64_t count, double *scores) {
    const double *powers = row + length;
    double least;
    ctck_range window = window_of(powers, length, &least);
    for (int64_t k = 0; k < count; k++) {
        const double *column = columns + classes[k] * length;
        if (k + 1 < count)
            for (int64_t t = window.begin; t < min64(window.end, window.begin + 128); t += 8)
                __builtin_prefetch(columns + classes[k + 1] * length + t);
        ctck_range frames = window;
        double top = largest_term(powers, column, frames);
        if (top - NEGLIGIBLE_BITS <= least) {
            frames = (ctck_range){0, length};
            top = largest_term(powers, column, frames);
        }
        if (top < FLOAT64_LEAST_EXPONENT) {
            scores[k] = -INFINITY;
            continue;
        }
        vreal sum = {0};
        for (int64_t t = frames.begin; t < frames.end; t += LANES) {
            vreal term = (v_load(powers + t) + v_load(column + t) - top) * LN2;
            if (v_any(term > -NEGLIGIBLE_BITS * LN2)) {
                exp_in_range(1, &term);
                sum = v_fma(v_load(row + t), term, sum);
            }
        }
        scores[k] = top * LN2 + log(v_reduce_sum(sum)[0]);
    }
}

const TABLE(prefix) = {store, extend, score};
