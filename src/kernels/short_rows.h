/* Reading and writing a few rows at once: lane i of each vector belongs to row i. */
#pragma once

#include <math.h>

#include "kernels/variant.h"

/* Up to LANES rows. Lanes past the last row repeat it, so that no other memory is read. */
typedef struct {
    const char *row[LANES];
} lane_rows;

INLINE lane_rows rows_in_lanes(ctck_rows rows, int64_t count) {
    lane_rows lanes;
    UNROLL
    for (int i = 0; i < LANES; i++)
        lanes.row[i] = rows.data + min64(i, count - 1) * rows.stride;
    return lanes;
}

/* Rows that are soon needed, and need not exist. They are fetched only if they are packed. */
typedef struct {
    uintptr_t at, end;
} upcoming;

INLINE upcoming upcoming_rows(ctck_rows rows, int64_t count, int64_t classes) {
    int64_t bytes = classes * type_bytes(rows.type);
    uintptr_t at = (uintptr_t)rows.data;
    return (upcoming){at, at + (uintptr_t)(rows.stride == bytes ? count * bytes : 0)};
}

/* Starts to load the next bytes. A processor has only so many loads under way, so these are best
 * spread among arithmetic. */
INLINE void fetch_some(upcoming *rows, int bytes) {
    if (rows->at >= rows->end)
        return;
    UNROLL
    for (int i = 0; i < bytes; i += ALIGNMENT)
        __builtin_prefetch((const void *)(rows->at + (uintptr_t)i));
    rows->at += (uintptr_t)bytes;
}

INLINE void fetch_all(upcoming rows) {
    while (rows.at < rows.end)
        fetch_some(&rows, 2 * ALIGNMENT);
}

typedef union {
    uint16_t half[LANES];
    float single[LANES];
    double wide[LANES];
    vreal vector;
} raw_lanes;

/* One class of each row. */
INLINE vreal load_class(int type, const lane_rows *rows, int64_t class) {
    raw_lanes raw;
    UNROLL
    for (int i = 0; i < LANES; i++) {
        if (type == CTCK_FLOAT32)
            raw.single[i] = ((const float *)rows->row[i])[class];
        else if (type == CTCK_FLOAT64)
            raw.wide[i] = ((const double *)rows->row[i])[class];
        else
            raw.half[i] = ((const uint16_t *)rows->row[i])[class];
    }
    return v_load_as(type, &raw, 0);
}

INLINE void store_class(int type, ctck_rows rows, int64_t count, int64_t class, vreal v) {
    raw_lanes raw;
    v_store_as(type, &raw, 0, v);
    UNROLL
    for (int i = 0; i < LANES; i++) {
        if (i == count)
            break;
        void *row = rows.data + i * rows.stride;
        if (type == CTCK_FLOAT32)
            ((float *)row)[class] = raw.single[i];
        else if (type == CTCK_FLOAT64)
            ((double *)row)[class] = raw.wide[i];
        else
            ((uint16_t *)row)[class] = raw.half[i];
    }
}

/* Rows that fill half of a vector or more are worth a transposition. */
INLINE bool is_partial_square(int64_t classes) { return classes >= LANES / 2 && classes < LANES; }

/* All classes, into a vector each, where there is room for LANES at least. The last square overlaps
 * the one before it. */
INLINE void load_transposed(int type, const lane_rows *rows, int64_t classes, vreal *columns) {
#if HAS_PARTIAL
    if (is_partial_square(classes) && type_bytes(type) <= (int)sizeof(real)) {
        vreal square[LANES];
        UNROLL
        for (int i = 0; i < LANES; i++) {
            raw_lanes raw = {.vector = v_load_bytes(rows->row[i], classes * type_bytes(type))};
            square[i] = v_load_as(type, &raw, 0);
        }
        v_transpose_strided(columns, square, 1);
        return;
    }
#endif
    if (classes < LANES) {
        for (int64_t class = 0; class < classes; class ++)
            columns[class] = load_class(type, rows, class);
        return;
    }
    for (int64_t next = 0; next < classes; next += LANES) {
        int64_t first = min64(next, classes - LANES);
        if (type == REAL_TYPE) {
            v_transpose(columns + first, (const real *const *)rows->row, first);
        } else {
            vreal square[LANES];
            UNROLL
            for (int i = 0; i < LANES; i++)
                square[i] = v_load_as(type, rows->row[i], first);
            v_transpose_strided(columns + first, square, 1);
        }
    }
}

/* The reverse, for the first `count` rows, each times its lane of `scale`. */
INLINE void store_transposed(int type, ctck_rows rows, int64_t count, int64_t classes,
                             const vreal *columns, vreal scale) {
#if HAS_PARTIAL
    if (is_partial_square(classes) && type == REAL_TYPE) {
        vreal square[LANES];
        v_transpose_strided(square, columns, 1);
        for (int i = 0; i < count; i++)
            v_store_bytes(rows_from(rows, i).data, square[i] * scale[i],
                          classes * type_bytes(type));
        return;
    }
#endif
    if (classes < LANES) {
        for (int64_t class = 0; class < classes; class ++)
            store_class(type, rows, count, class, columns[class] * scale);
        return;
    }
    lane_rows to = rows_in_lanes(rows, count);
    real scales[LANES];
    v_store(scales, scale);
    for (int64_t next = 0; next < classes; next += LANES) {
        int64_t first = min64(next, classes - LANES);
        vreal square[LANES];
        v_transpose_strided(square, columns + first, 1);
        /* The lanes that repeat the last row go first, and its own overwrites them. */
        UNROLL
        for (int i = LANES - 1; i >= 0; i--)
            v_store_as(type, (char *)to.row[i], first, square[i] * scales[i]);
    }
}

/* The scores of each column, into vectors that lie `stride` apart. */
INLINE void gather_columns(int type, const ctck_frames *frames, const lane_rows *rows, vreal *to,
                           int64_t stride) {
    const int32_t *classes = frames->columns.classes;
    int64_t count = frames->columns.count;
    if (frames->classes <= FEW_CLASSES && frames->classes <= 4 * count) {
        vreal all[FEW_CLASSES];
        load_transposed(type, rows, frames->classes, all);
        for (int64_t column = 0; column < count; column++)
            to[column * stride] = all[classes[column]];
    } else {
        for (int64_t column = 0; column < count; column++)
            to[column * stride] = load_class(type, rows, classes[column]);
    }
}

/* The largest of `count` vectors that lie `stride` apart, lane by lane. A NaN is either passed
 * over or returned. */
INLINE vreal max_down(const vreal *vectors, int64_t count, int64_t stride) {
    vreal max[4];
    UNROLL
    for (int j = 0; j < 4; j++)
        max[j] = v_max(vectors[max64(count - 1 - j, 0) * stride], v_splat(-INFINITY));
    for (int64_t i = 0; i + 4 < count; i += 4) {
        UNROLL
        for (int j = 0; j < 4; j++)
            max[j] = v_max(vectors[(i + j) * stride], max[j]);
    }
    return v_max(v_max(max[0], max[1]), v_max(max[2], max[3]));
}
