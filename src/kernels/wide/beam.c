/* The arithmetic of a beam search's frame. */
#include <float.h>

#include "kernels/log.h"
#include "kernels/network.h"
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

/* logs[c] = ln y(t, c) - shift */
static void take_logs(ctck_rows row, int64_t classes, int kind, double shift, double *logs) {
    WITH_TYPE(row.type, logs_of_long_row, row.data, classes, kind, shift, logs);
}

/* -|a - b|, which is -inf where both are. */
INLINE vreal gap_between(vreal a, vreal b) {
    return v_min(a, b) - v_max(v_max(a, b), v_splat(-DBL_MAX));
}

/* The recursion of prefix beam search for a prefix l that stays, with last label c, in logarithms:
 *
 *   blank = before + logs[blank]               p_b(l, t) = p(l, t-1) y(t, blank)
 *   label = ln(e^own + e^inherited) + logs[c]  p_nb(l, t) = (p_nb(l, t-1) + p(parent, t-1)) y(t, c)
 *   total = ln(e^blank + e^label)              p(l, t) = p_b(l, t) + p_nb(l, t)
 *
 * The third does not wait for the second: both come from the same two exponentials. Most prefixes
 * inherit nothing, which leaves one. */
INLINE void stay_vectors(int count, const ctck_stay *s, int64_t first) {
    vreal blank[IN_STEP], larger[IN_STEP], labels[IN_STEP], ratio[IN_STEP], label[IN_STEP];
    vint inherits = {0};
    EACH(i, count) {
        int64_t at = first + i * LANES;
        vreal own = v_load(s->own + at), inherited = v_load(s->inherited + at), last = {0};
        EACH(lane, LANES) last[lane] = s->logs[s->last[at + lane]];
        blank[i] = v_load(s->before + at) + s->logs[s->blank_class];
        label[i] = larger[i] = v_max(own, inherited) + last;
        labels[i] = gap_between(own, inherited);
        inherits |= labels[i] > -INFINITY;
        ratio[i] = gap_between(blank[i], larger[i]);
    }
    exp_in_range(count, ratio);
    if (v_any(inherits)) {
        exp_in_range(count, labels);
        EACH(i, count) labels[i] += 1;
        EACH(i, count) label[i] += log_normal(labels[i]);
    } else {
        EACH(i, count) labels[i] = v_splat(1);
    }
    EACH(i, count) {
        int64_t at = first + i * LANES;
        vreal all = v_select(blank[i] > larger[i], v_fma(ratio[i], labels[i], v_splat(1)),
                             labels[i] + ratio[i]);
        v_store(s->blank + at, blank[i]);
        v_store(s->label + at, label[i]);
        v_store(s->total + at, v_max(blank[i], larger[i]) + log_normal(all));
    }
}

static void stay(const ctck_stay *given) {
    const ctck_stay s = *given;
    int64_t first = 0;
    for (; first + LANES < s.count; first += 2 * LANES)
        stay_vectors(2, &s, first);
    if (first < s.count)
        stay_vectors(1, &s, first);
}

/* values[i] = e^values[i] */
static void exponentiate(double *values, int64_t count) {
    for (int64_t i = 0; i < count; i += LANES)
        v_store(values + i, exp_any(v_load(values + i)));
}

/* ---- What can enter the beam ---- */

/* Lists the set bits, which stand for the numbers from `first` on, as far as `end`. */
INLINE int32_t *list_bits(unsigned bits, int64_t first, int64_t end, int32_t *list) {
    for (bits &= (1U << min64(end - first, MAX_LANES)) - 1; bits; bits &= bits - 1)
        *list++ = (int32_t)first + __builtin_ctz(bits);
    return list;
}

/* { c : logs[c] > level } */
static int64_t classes_above(const double *logs, int64_t classes, double level, int32_t *list) {
    int32_t *end = list;
    for (int64_t first = 0; first < classes; first += MAX_LANES) {
        unsigned bits = 0;
        UNROLL
        for (int i = 0; i < MAX_LANES; i += LANES)
            bits |= v_bits(v_load(logs + first + i) > level) << i;
        end = list_bits(bits, first, classes, end);
    }
    return end - list;
}

typedef struct {
    vreal unmatched, matched;
    vint features;
} vbound;

INLINE vbound load_bounds(const ctck_bounds *bounds, int64_t at) {
    return (vbound){v_load(bounds->unmatched + at), v_load(bounds->matched + at),
                    (vint)v_load(bounds->features + at)};
}

INLINE vbound splat_bound(const ctck_bound *bound) {
    return (vbound){v_splat(bound->unmatched), v_splat(bound->matched),
                    vi_splat((lane_int)bound->features)};
}

/* As `bound_between` in ctc/search/bounds.h. */
INLINE vreal bounds_between(vbound prefix, vbound label) {
    return v_select((label.features & ~prefix.features) == 0, prefix.matched + label.matched,
                    prefix.unmatched + label.unmatched);
}

/* { c : logs[c] + bound(prefix, c) > level } */
INLINE int64_t list_labels(int parts, const double *logs, const ctck_bounds *labels,
                           int64_t classes, const ctck_bound *prefix, double level, int32_t *list) {
    vbound terms[2 * MOST_BOUND_PARTS];
    EACH(i, 2 * parts) terms[i] = splat_bound(&prefix[i]);
    int32_t *end = list;
    for (int64_t first = 0; first < classes; first += MAX_LANES) {
        unsigned bits = 0;
        UNROLL
        for (int i = 0; i < MAX_LANES; i += LANES) {
            vreal most = v_load(logs + first + i);
            EACH(part, parts) {
                vbound label = load_bounds(&labels[part], first + i);
                most += v_select(label.features < 0, bounds_between(terms[2 * part + 1], label),
                                 bounds_between(terms[2 * part], label));
            }
            bits |= v_bits(most > level) << i;
        }
        end = list_bits(bits, first, classes, end);
    }
    return end - list;
}

static int64_t labels_above(const double *logs, int parts, const ctck_bounds *labels,
                            int64_t classes, const ctck_bound *prefix, double level,
                            int32_t *list) {
    return parts == 1 ? list_labels(1, logs, labels, classes, prefix, level, list)
                      : list_labels(2, logs, labels, classes, prefix, level, list);
}

/* { l : bound(l, label) > level } */
INLINE int64_t list_prefixes(int parts, const ctck_bounds *prefixes, int64_t count,
                             const ctck_bound *label, double level, int32_t *list) {
    vbound terms[MOST_BOUND_PARTS];
    EACH(part, parts) terms[part] = splat_bound(&label[part]);
    int32_t *end = list;
    for (int64_t first = 0; first < count; first += MAX_LANES) {
        unsigned bits = 0;
        UNROLL
        for (int i = 0; i < MAX_LANES; i += LANES) {
            vreal most = bounds_between(load_bounds(&prefixes[0], first + i), terms[0]);
            if (parts > 1)
                most += bounds_between(load_bounds(&prefixes[1], first + i), terms[1]);
            bits |= v_bits(most > level) << i;
        }
        end = list_bits(bits, first, count, end);
    }
    return end - list;
}

static int64_t prefixes_above(int parts, const ctck_bounds *prefixes, int64_t count,
                              const ctck_bound *label, double level, int32_t *list) {
    return parts == 1 ? list_prefixes(1, prefixes, count, label, level, list)
                      : list_prefixes(2, prefixes, count, label, level, list);
}

/* ---- Ranking ---- */

/* The keys of LANES candidates, in the order of `key_places`. */
INLINE vreal load_keys(const ctck_candidate *items) {
    return v_zip_low(v_load(items), v_load(items + LANES / 2));
}

INLINE vint key_places(void) { return (vi_lanes() >> 1) + (vi_lanes() & 1) * (LANES / 2); }

typedef struct {
    double low, high;
} key_range;

/* Fills the padding with -inf. */
INLINE key_range copy_keys(const ctck_candidate *items, int64_t count, double *keys) {
    vreal highest = v_splat(-INFINITY), lowest_negated = highest;
    for (int64_t i = 0; i < count; i += LANES) {
        vreal key = load_keys(items + i);
        vint real_lanes = key_places() < count - i;
        lowest_negated = v_max(lowest_negated, v_select(real_lanes, -key, v_splat(-INFINITY)));
        key = v_select(real_lanes, key, v_splat(-INFINITY));
        highest = v_max(highest, key);
        v_store(keys + i, key);
    }
    return (key_range){-v_reduce_max(lowest_negated)[0], v_reduce_max(highest)[0]};
}

#define MOST_HALVINGS 12

/* Halves the range of the keys until least <= #{ i : key[i] >= low } <= most. */
static double cutoff(const ctck_candidate *items, int64_t count, int64_t least, int64_t most,
                     double *keys) {
    key_range range = copy_keys(items, count, keys);
    double low = range.low, high = range.high;
    for (int64_t reached = count, halvings = 0; reached > most && halvings < MOST_HALVINGS;
         halvings++) {
        double middle = low + (high - low) / 2;
        vint above = {0};
        for (int64_t i = 0; i < count; i += LANES)
            above -= v_load(keys + i) >= middle;
        UNROLL
        for (int distance = LANES / 2; distance; distance /= 2)
            above += (vint)v_swap((vreal)above, distance);
        reached = above[0] < least ? reached : above[0];
        *(above[0] < least ? &high : &low) = middle;
    }
    return low;
}

/* A key's place in their range takes 23 bits, above 7 for its candidate's number, so that only 32
 * bits need to move. */
static void presort(const ctck_candidate *items, int64_t count, ctck_candidate *sorted) {
    enum { NUMBER = MOST_PRESORTED - 1, LEAST_NORMAL = 1 << 23 };
    double wide[MOST_PRESORTED];
    int32_t keys[MOST_PRESORTED];
    int64_t padded = count <= MOST_PRESORTED / 2 ? MOST_PRESORTED / 2 : MOST_PRESORTED, i = 0;
    key_range range = copy_keys(items, count, wide);
    /* An infinite range leaves them in the order of their numbers. */
    double scale = ((1 << 23) - 2) / (range.high - range.low + 0x1p-40);
    for (; i < count; i += LANES) {
        vreal place = (v_load(wide + i) - range.low) * scale;
        /* Adding 2^52 leaves the nearest integer in the low bits. */
        vint key = ((vint)(v_select(place > 0, place, v_splat(0)) + 0x1p52) & INT32_MAX) << 7;
        vint numbers = key_places() + i;
        key = ((key + (NUMBER - numbers) + 1) & (numbers < count)) + (LEAST_NORMAL + NUMBER);
        VECTOR_OF(int32_t) narrow = CONVERT(key, VECTOR_OF(int32_t));
        memcpy(keys + i, &narrow, sizeof narrow);
    }
    for (; i < padded; i++)
        keys[i] = LEAST_NORMAL;
    ctck_sort_keys(keys, padded);
    for (i = 0; i < count; i++)
        sorted[i] = items[~keys[i] & NUMBER];
}

const TABLE(beam) = {take_logs,    stay,           exponentiate, classes_above,
                     labels_above, prefixes_above, cutoff,       presort};
