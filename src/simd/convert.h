/* Loading and storing a vector as any floating type. Pass a constant type. */
#pragma once

#include "ctckit.h"
#include "simd/simd.h"

#define REAL_TYPE (REAL_BITS == 32 ? CTCK_FLOAT32 : CTCK_FLOAT64)

typedef VECTOR_OF(float) vfloat;
typedef VECTOR_OF(double) vdouble;
typedef VECTOR_OF(uint16_t) vhalf;
typedef VECTOR_OF(uint32_t) vword;

#define CONVERT(v, type) __builtin_convertvector(v, type)
#define CHOOSE_WORD(condition, a, b) (((vword)(condition) & (a)) | (~(vword)(condition) & (b)))

#if !HAS_F16
INLINE vword load_halves(const void *from) {
    vhalf halves;
    memcpy(&halves, from, sizeof halves);
    return CONVERT(halves, vword);
}

INLINE void store_halves(void *to, vword words) {
    vhalf halves = CONVERT(words, vhalf);
    memcpy(to, &halves, sizeof halves);
}

INLINE vreal v_load_f16(const void *from) {
    vword half = load_halves(from), size = half & 0x7fff;
    vword normal = (size << 13) + CHOOSE_WORD(size >= 0x7c00, 224u << 23, 112u << 23);
    /* The last place of 0.5 is 2^-24, which is the step between subnormal halves. */
    vword subnormal = (vword)((vfloat)(size | 0x3f000000) - 0.5f);
    return CONVERT((vfloat)(CHOOSE_WORD(size < 0x400, subnormal, normal) | (half ^ size) << 16),
                   vreal);
}

INLINE void v_store_f16(void *to, vreal v) {
    vword bits = (vword)CONVERT(v, vfloat), size = bits & 0x7fffffff;
    vword half = (size - (112u << 23) + 0xfff + (size >> 13 & 1)) >> 13;
    half = CHOOSE_WORD(size < 113u << 23, (vword)((vfloat)size + 0.5f) & 0x7ff, half);
    half = CHOOSE_WORD(size >= 143u << 23, CHOOSE_WORD(size > 255u << 23, 0x7e00, 0x7c00), half);
    store_halves(to, half | (bits ^ size) >> 16);
}

INLINE vreal v_load_bf16(const void *from) {
    return CONVERT((vfloat)(load_halves(from) << 16), vreal);
}
INLINE void v_store_high_halves(void *to, vword words) { store_halves(to, words >> 16); }
#endif

INLINE vreal v_load_as(int type, const void *data, int64_t index) {
    if (type == CTCK_FLOAT16)
        return v_load_f16((const uint16_t *)data + index);
    if (type == CTCK_BFLOAT16)
        return v_load_bf16((const uint16_t *)data + index);
    if (type == CTCK_FLOAT32) {
        vfloat floats;
        memcpy(&floats, (const float *)data + index, sizeof floats);
        return CONVERT(floats, vreal);
    }
    vdouble doubles;
    memcpy(&doubles, (const double *)data + index, sizeof doubles);
    return CONVERT(doubles, vreal);
}

/* Rounds to nearest even, and to 16 bits by way of float32. A NaN stays one in bfloat16 unless its
 * payload is all ones. */
INLINE void v_store_as(int type, void *data, int64_t index, vreal v) {
    if (type == CTCK_FLOAT16) {
        v_store_f16((uint16_t *)data + index, v);
    } else if (type == CTCK_BFLOAT16) {
        vword bits = (vword)CONVERT(v, vfloat);
        v_store_high_halves((uint16_t *)data + index, bits + 0x7fff + (bits >> 16 & 1));
    } else if (type == CTCK_FLOAT32) {
        vfloat floats = CONVERT(v, vfloat);
        memcpy((float *)data + index, &floats, sizeof floats);
    } else {
        vdouble doubles = CONVERT(v, vdouble);
        memcpy((double *)data + index, &doubles, sizeof doubles);
    }
}

/* Calls function(type, ...) with the type as a constant. */
#define WITH_TYPE(type, function, ...)                                                             \
    ((type) == CTCK_FLOAT32   ? function(CTCK_FLOAT32, __VA_ARGS__)                                \
     : (type) == CTCK_FLOAT16 ? function(CTCK_FLOAT16, __VA_ARGS__)                                \
     : (type) == CTCK_FLOAT64 ? function(CTCK_FLOAT64, __VA_ARGS__)                                \
                              : function(CTCK_BFLOAT16, __VA_ARGS__))
