/* Passes along one long row: of at least LANES classes, or for a softmax FEW_CLASSES. Its last
 * vector overlaps the one before. */
#pragma once

#include "kernels/softmax.h"

/* The first class after 0 at which a vector does not straddle two cache lines. */
INLINE int64_t first_aligned(int type, const void *row) {
    return LANES - (int64_t)((uintptr_t)row / (uintptr_t)type_bytes(type) % LANES);
}

INLINE vreal max_of_long_row(int type, const void *row, int64_t classes) {
    vreal max[4];
    UNROLL
    for (int i = 0; i < 4; i++)
        max[i] = v_load_as(type, row, i ? classes - LANES : 0);
    int64_t class = first_aligned(type, row);
    for (; class + 4 * LANES <= classes; class += 4 * LANES)
        UNROLL
    for (int i = 0; i < 4; i++)
        max[i] = v_max(max[i], v_load_as(type, row, class + i * LANES));
    for (; class + LANES < classes; class += LANES)
        max[0] = v_max(max[0], v_load_as(type, row, class));
    return v_reduce_max(v_max(v_max(max[0], max[1]), v_max(max[2], max[3])));
}

/* The first class with this score, or 0 if none has it. */
INLINE int64_t first_equal(int type, const void *row, int64_t classes, real score) {
    int64_t class = 0;
    for (; class + 4 * LANES <= classes; class += 4 * LANES) {
        vint equal = {0};
        UNROLL
        for (int i = 0; i < 4; i++)
            equal |= v_load_as(type, row, class + i * LANES) == score;
        if (v_any(equal))
            break;
    }
    for (; class < classes; class += LANES) {
        int64_t first = min64(class, classes - LANES);
        unsigned bits = v_bits(v_load_as(type, row, first) == score);
        if (bits)
            return first + __builtin_ctz(bits);
    }
    return 0;
}

/* The largest score, and the first class that has it. The row is read once, in pieces, and then
 * only the best piece again. */
INLINE real find_top(int type, const void *row, int64_t classes, int64_t *best) {
    enum { PIECE = 128 * LANES };
    real top = -INFINITY;
    int64_t start = 0;
    for (int64_t first = 0, count; first < classes; first += count) {
        count = classes - first < 2 * PIECE ? classes - first : PIECE;
        real max = max_of_long_row(type, (const char *)row + first * type_bytes(type), count)[0];
        start = max > top ? first : start;
        top = max > top ? max : top;
    }
    *best = start +
            first_equal(type, (const char *)row + start * type_bytes(type), classes - start, top);
    return top;
}

/* NaN counts as the largest value. */
INLINE int64_t first_nan(int type, const void *row, int64_t classes, int64_t otherwise) {
    for (int64_t next = 0; next < classes; next += LANES) {
        int64_t first = min64(next, classes - LANES);
        unsigned bits = v_bits(is_nan(v_load_as(type, row, first)));
        if (bits)
            return first + __builtin_ctz(bits);
    }
    return otherwise;
}

/* Writes terms * scale. */
INLINE void store_long_row(int type, void *row, int64_t classes, const real *terms, real scale) {
    v_store_as(type, row, 0, v_load(terms) * scale);
    for (int64_t class = first_aligned(type, row); class < classes - LANES; class += LANES)
        v_store_as(type, row, class, v_load(terms + class) * scale);
    v_store_as(type, row, classes - LANES, v_load(terms + classes - LANES) * scale);
}

/* What a row's arithmetic hides the latency of. */
typedef struct {
    uintptr_t next;   /* A row to fetch. It need not exist. */
    uintptr_t output; /* Where the terms will go, to fetch too, or 0. */
    /* Unless it is null, a row of the same type that is still to get the terms before times
     * `scale`. Stored on its own, it would wait for memory while the vector units idle. */
    void *owed;
    real scale;
    bool streams; /* Owed rows go past the caches, so that their lines are never read. */
} overlap;

#define LINE (ALIGNMENT / (int)sizeof(real))

/* A row's two ends cannot be streamed, and in a short row they cost more than is saved. The limits
 * are from a Zen 3 for AVX2, and from an Emerald Rapids for AVX-512. */
INLINE overlap begin_overlap(bool streams, int64_t classes) {
    const int64_t least_bytes = VECTOR_BYTES == 64 ? 4 << 10 : 16 << 10;
    return (overlap){.streams = streams && classes * (int64_t)sizeof(real) >= least_bytes};
}

INLINE bool is_streamed(int type, overlap o) {
    return HAS_STREAM && type == REAL_TYPE && o.streams;
}

/* Says where a row's terms will go. Of a row that will be streamed, only the ends are fetched. */
INLINE void aim(overlap *o, bool may_owe, ctck_rows row, int64_t classes) {
    o->output = (uintptr_t)row.data;
    if (may_owe && is_streamed(row.type, *o)) {
        fetch(REAL_TYPE, o->output, 0, 2 * LINE);
        fetch(REAL_TYPE, o->output, classes - 1 - 3 * LINE, 4 * LINE);
        o->output = 0;
    }
}

/* Puts off a row's store until the next row's arithmetic, where it can. */
INLINE void store_or_owe(overlap *o, bool may_owe, ctck_rows row, int64_t classes,
                         const real *terms, real scale) {
    o->owed = may_owe ? row.data : NULL;
    o->scale = scale;
    if (!may_owe)
        WITH_TYPE(row.type, store_long_row, row.data, classes, terms, scale);
}

typedef struct {
    int64_t best; /* The first class with the largest logit. */
    real top;     /* That logit. */
    real rest;
} row_softmax;

/* The terms of `count` vectors from `class` on, into `terms` unless it is null, and into `x`. */
INLINE void terms_at(int type, const void *row, int64_t class, int count, real top, real *terms,
                     vreal *x) {
    EACH(i, count) x[i] = v_load_as(type, row, class + i * LANES) - top;
    exp_in_range(count, x);
    if (terms) {
        EACH(i, count) v_store(terms + class + i * LANES, x[i]);
    }
}

/* Fills `terms`, unless it is null. */
INLINE row_softmax softmax_of_long_row(int type, const void *row, int64_t classes, real *terms,
                                       overlap o) {
    enum { STEP = IN_STEP * LANES, RUN = 16 * STEP };
    int64_t best, class = 0, whole = classes - classes % STEP;
    real top = find_top(type, row, classes, &best);
    /* The owed row's ends go first. The rest is stored in aligned vectors, just ahead of the terms
     * that replace it. */
    int64_t owed_until = terms && o.owed ? whole - STEP : 0, skew = first_aligned(type, o.owed);
    bool streamed = is_streamed(type, o);
    /* A streamed line shares no byte with the ends. */
    if (streamed)
        skew = LANES + (int64_t)(-((uintptr_t)o.owed / sizeof(real) + LANES) % LINE);
    if (terms && o.owed) {
        int64_t tail = owed_until + skew;
        store_long_row(type, o.owed, max64(skew, LANES), terms, o.scale);
        store_long_row(type, (char *)o.owed + tail * type_bytes(type), classes - tail, terms + tail,
                       o.scale);
    }
    vreal rest = {0}, lost = {0}, x[IN_STEP];
    while (class < whole) {
        vreal run = lost;
        for (int64_t end = min64(class + RUN, whole); class < end; class += STEP) {
            fetch(type, o.next, class, STEP);
            if (terms && o.output)
                fetch(type, o.output, class, STEP);
            if (class < owed_until && streamed) {
                EACH(i, IN_STEP)
                v_stream((real *)o.owed + class + skew + i * LANES,
                         v_load(terms + class + skew + i * LANES) * o.scale);
            } else if (class < owed_until) {
                EACH(i, IN_STEP)
                v_store_as(type, o.owed, class + skew + i * LANES,
                           v_load(terms + class + skew + i * LANES) * o.scale);
            }
            terms_at(type, row, class, IN_STEP, top, terms, x);
            if (__builtin_expect(class == best - best % STEP, 0)) {
                EACH(i, IN_STEP)
                x[i] = v_keep(vi_lanes() != (lane_int)(best - class - i * LANES), x[i]);
            }
            run += (x[0] + x[1]) + (x[2] + x[3]);
        }
        /* What this sum rounds away starts the next run. */
        vreal sum = rest + run;
        lost = run - (sum - rest);
        rest = sum;
    }
    for (; class < classes; class += LANES) {
        int64_t first = min64(class, classes - LANES);
        fetch(type, o.next, first, LANES);
        terms_at(type, row, first, 1, top, terms, x);
        rest += v_keep((vi_lanes() >= (lane_int)(class - first)) &
                           (vi_lanes() != (lane_int)(best - first)),
                       x[0]);
    }
    /* The term that was left out is NaN if the top is not finite. */
    real sum = isfinite(top) ? v_reduce_sum(rest)[0] : NAN;
    return (row_softmax){isnan(sum) ? first_nan(type, row, classes, best) : best, top, sum};
}

/* The same for scores that are used as given, whose rest is 0. The row has two vectors or more. */
INLINE row_softmax scan_long_row(int type, int kind, const void *row, int64_t classes, overlap o) {
    vreal max = v_splat(-INFINITY);
    vint bad = {0};
    for (int64_t next = 0; next < classes; next += 2 * LANES) {
        fetch(type, o.next, next, 2 * LANES);
        vreal a = v_load_as(type, row, min64(next, classes - 2 * LANES));
        vreal b = v_load_as(type, row, min64(next, classes - 2 * LANES) + LANES);
        bad |= is_bad(kind, a) | is_bad(kind, b);
        max = v_max(max, v_max(a, b));
    }
    real top = v_reduce_max(max)[0];
    int64_t best = first_equal(type, row, classes, top);
    return v_any(bad) ? (row_softmax){first_nan(type, row, classes, best), top, NAN}
                      : (row_softmax){best, top, 0};
}
