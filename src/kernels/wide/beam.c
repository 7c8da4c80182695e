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
 *   blank = before + logs[blank]                   p_b(l, t) = p(l, t-1) y(t, blank)
 *   label = ln(e^own + e^inherited) + logs[c]      p_nb(l, t) = (p_nb(l, t-1) + p(parent, t-1))
 * y(t, c) total = ln(e^blank + e^label)                  p(l, t) = p_b(l, t) + p_nb(l, t)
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

#define MOST_HALVINGS 12

/* Halves the range of the keys until least <= #{ i : key[i] >= low } <= most. */
static double cutoff(const ctck_candidate *items, int64_t count, int64_t least, int64_t most,
                     double *keys) {
    vreal highest = v_splat(-INFINITY), lowest_negated = highest;
    for (int64_t i = 0; i < count; i += LANES) {
        vreal key = load_keys(items + i);
        vint real_lanes = key_places() < count - i;
        lowest_negated = v_max(lowest_negated, v_select(real_lanes, -key, v_splat(-INFINITY)));
        key = v_select(real_lanes, key, v_splat(-INFINITY));
        highest = v_max(highest, key);
        v_store(keys + i, key);
    }
    double high = v_reduce_max(highest)[0], low = -v_reduce_max(lowest_negated)[0];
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

/* Batcher's bitonic network. Place p is lane p / rows of vector p % rows, so that most comparisons
 * are between whole vectors. Each puts the higher value at the lower place. */
#define EACH_ROW(row, rows) _Pragma("GCC unroll 32") for (int row = 0; row < (rows); row++)

/* Compares each place p with p ^ mask, where `mask` is one bit or all the bits up to `bit`. */
INLINE void compare_places(vreal *v, int rows, int bit, int mask) {
    vint upper = (vi_lanes() & bit / rows) != 0;
    EACH_ROW(row, rows) {
        int other = (row ^ mask) & (rows - 1);
        if (other < row)
            continue;
        vreal a = v[row], b = v[other];
        if (bit < rows) {
            v[row] = v_max(a, b);
            v[other] = v_min(a, b);
            continue;
        }
        UNROLL
        for (int distance = LANES / 2; distance; distance /= 2)
            b = mask / rows & distance ? v_swap(b, distance) : b;
        v[row] = v_select(upper, v_min(a, b), v_max(a, b));
        b = v_select(upper, v_max(a, b), v_min(a, b));
        UNROLL
        for (int distance = LANES / 2; distance; distance /= 2)
            b = mask / rows & distance ? v_swap(b, distance) : b;
        v[other] = other == row ? v[row] : b;
    }
}

/* A key's last bits are replaced by its candidate's number, so that only keys need to move. */
INLINE void presort_padded(int bits, const ctck_candidate *items, int64_t count,
                           ctck_candidate *sorted) {
    const int rows = (1 << bits) / LANES, number_bits = MOST_PRESORTED - 1;
    vreal v[MOST_PRESORTED / LANES];
    EACH_ROW(row, rows) {
        vint numbers = key_places() + row * LANES;
        /* Neither an infinity nor a zero would stay a normal number with its last bits set. */
        vreal key = load_keys(items + (row * LANES < count ? row * LANES : 0)) + 0x1p-99;
        key = (vreal)(((vint)v_min(key, v_splat(DBL_MAX)) | number_bits) ^ numbers);
        v[row] = v_select(numbers < count, key, v_splat(-INFINITY));
    }
    UNROLL
    for (int run = 0; run < bits; run++) {
        compare_places(v, rows, 1 << run, (2 << run) - 1);
        UNROLL
        for (int bit = bits - 2; bit >= 0; bit--)
            if (bit < run)
                compare_places(v, rows, 1 << bit, 1 << bit);
    }
    uint64_t numbers[MOST_PRESORTED];
    EACH_ROW(row, rows) v_store(numbers + row * LANES, (vreal)(~(vint)v[row] & number_bits));
    for (int lane = 0; lane * rows < count; lane++)
        for (int row = 0; row < min64(rows, count - lane * rows); row++)
            sorted[lane * rows + row] = items[numbers[row * LANES + lane]];
}

static void presort(const ctck_candidate *items, int64_t count, ctck_candidate *sorted) {
    if (count <= MOST_PRESORTED / 2)
        presort_padded(6, items, count, sorted);
    else
        presort_padded(7, items, count, sorted);
}

const TABLE(beam) = {take_logs,    stay,           exponentiate, classes_above,
                     labels_above, prefixes_above, cutoff,       presort};
