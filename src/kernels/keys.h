/* Values of any type as integers in the same order. */
#pragma once

#include "kernels/short_rows.h"

#define LARGEST_KEY ((lane_int)((lane_uint) - 1 >> 1))
#define SMALLEST_KEY (-LARGEST_KEY - 1)

/* The bits of a float, or of an integer, as wide as a lane. */
INLINE vreal load_bits(int type, const void *row, int64_t index) {
    if (type == CTCK_UINT8) {
        VECTOR_OF(uint8_t) bytes;
        memcpy(&bytes, (const uint8_t *)row + index, sizeof bytes);
        return (vreal)CONVERT(bytes, vint);
    }
    return v_load_as(is_floating(type) ? type : REAL_TYPE, row, index);
}

typedef struct {
    lane_int flip; /* Reverses the order, or turns unsigned into signed. */
    lane_int nan;
} key_rule;

INLINE key_rule rule_for(const ctck_select_job *job) {
    bool unsigned_lane = job->rows.type == CTCK_UINT32 || job->rows.type == CTCK_UINT64;
    return (key_rule){(job->smallest ? -1 : 0) ^ (unsigned_lane ? SMALLEST_KEY : 0),
                      job->smallest && !job->nan_first ? SMALLEST_KEY : LARGEST_KEY};
}

/* Negating the magnitude gives both zeros one key. */
INLINE vint key_of(int type, key_rule rule, vreal bits) {
    if (!is_floating(type))
        return (vint)bits ^ rule.flip;
    vint size = (vint)bits & LARGEST_KEY, negative = ((vint)bits ^ rule.flip) < 0;
    vint nan = size > (vint)v_splat(INFINITY);
    return (vint)v_select(nan, (vreal)vi_splat(rule.nan), (vreal)((size ^ negative) - negative));
}

INLINE vint load_keys(int type, key_rule rule, const void *row, int64_t index) {
    return key_of(type, rule, load_bits(type, row, index));
}

/* Calls function(type, ...) with a constant that stands for the type. */
#if REAL_BITS == 32
#define WITH_KEY_TYPE(type, function, ...)                                                         \
    ((type) == CTCK_FLOAT32    ? function(CTCK_FLOAT32, __VA_ARGS__)                               \
     : (type) == CTCK_FLOAT16  ? function(CTCK_FLOAT16, __VA_ARGS__)                               \
     : (type) == CTCK_BFLOAT16 ? function(CTCK_BFLOAT16, __VA_ARGS__)                              \
     : (type) == CTCK_UINT8    ? function(CTCK_UINT8, __VA_ARGS__)                                 \
                               : function(CTCK_INT32, __VA_ARGS__))
#else
#define WITH_KEY_TYPE(type, function, ...)                                                         \
    ((type) == CTCK_FLOAT64 ? function(CTCK_FLOAT64, __VA_ARGS__)                                  \
                            : function(CTCK_INT64, __VA_ARGS__))
#endif

INLINE lane_int largest_lane(vint v) {
    UNROLL
    for (int distance = LANES / 2; distance; distance /= 2)
        v = vi_max(v, (vint)v_swap((vreal)v, distance));
    return v[0];
}

INLINE lane_int sum_of_lanes(vint v) {
    UNROLL
    for (int distance = LANES / 2; distance; distance /= 2)
        v += (vint)v_swap((vreal)v, distance);
    return v[0];
}
