/* The arithmetic of a beam search's frame. */
#include <float.h>

#include "kernels/log.h"
#include "kernels/short_rows.h"

INLINE vreal log_of(int kind, vreal x, double shift) {
    return (kind == CTCK_PROBS ? log_any(x) : x) - shift;
}

INLINE void logs_of_long_row(int type, const void *row, int64_t classes, int kind, double shift,
                             double *logs) {
    if (classes < LANES) {
        raw_lanes raw = {.wide = {0}};
        memcpy(&raw, row, (size_t)(classes * type_bytes(type)));
        v_store(logs, log_of(kind, v_load_as(type, &raw, 0), shift));
        return;
    }
    for (int64_t class = 0; class + LANES < classes; class += LANES)
        v_store(logs + class, log_of(kind, v_load_as(type, row, class), shift));
    v_store(logs + classes - LANES, log_of(kind, v_load_as(type, row, classes - LANES), shift));
}

static void take_logs(ctck_rows row, int64_t classes, int kind, double shift, double *logs) {
    WITH_TYPE(row.type, logs_of_long_row, row.data, classes, kind, shift, logs);
}

/* -|a - b|, which is -inf where both are. */
INLINE vreal gap_between(vreal a, vreal b) {
    return v_min(a, b) - v_max(v_max(a, b), v_splat(-DBL_MAX));
}

/* label = ln(e^own + e^inherited) + last, and total = ln(e^blank + e^label). The second does not
 * wait for the first: both come from the same two exponentials. */
static void stay(const ctck_stay *s) {
    for (int64_t i = 0; i < s->count; i += LANES) {
        vreal own = v_load(s->own + i), inherited = v_load(s->inherited + i);
        vreal blank = v_load(s->blank + i), larger = v_max(own, inherited) + v_load(s->last + i);
        vreal ratios[2] = {gap_between(own, inherited), gap_between(blank, larger)};
        exp_in_range(2, ratios);
        vreal labels = 1 + ratios[0];
        vreal all =
            v_select(blank > larger, v_fma(ratios[1], labels, v_splat(1)), labels + ratios[1]);
        v_store(s->label + i, larger + log_normal(labels));
        v_store(s->total + i, v_max(blank, larger) + log_normal(all));
    }
}

static int64_t classes_above(const double *logs, int64_t classes, double level, int32_t *list) {
    int64_t count = 0;
    for (int64_t first = 0; first < classes; first += MAX_LANES) {
        unsigned bits = 0;
        UNROLL
        for (int i = 0; i < MAX_LANES; i += LANES)
            bits |= v_bits(v_load(logs + first + i) >= level) << i;
        for (bits &= (1U << min64(classes - first, MAX_LANES)) - 1; bits; bits &= bits - 1)
            list[count++] = (int32_t)first + __builtin_ctz(bits);
    }
    return count;
}

static void exponentiate(double *values, int64_t count) {
    for (int64_t i = 0; i < count; i += LANES)
        v_store(values + i, exp_any(v_load(values + i)));
}

const TABLE(beam) = {take_logs, stay, classes_above, exponentiate};
