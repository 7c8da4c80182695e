/* NEON on 64-bit Arm. See simd.h. */
#pragma once

#include <arm_neon.h>

#define FUSED 1
#define HAS_SCALEF 0
#define HAS_STREAM 0
#define HAS_F16 (REAL_BITS == 32)

#if REAL_BITS == 32
#define OP(name) name##_f32
typedef float32x4_t native;
typedef uint32x4_t native_mask;
#else
#define OP(name) name##_f64
typedef float64x2_t native;
typedef uint64x2_t native_mask;
#endif

#define BINARY(name, a, b) ((vreal)OP(name)((native)(a), (native)(b)))

INLINE vreal v_fma(vreal a, vreal b, vreal c) {
    return (vreal)OP(vfmaq)((native)c, (native)a, (native)b);
}

INLINE vreal v_fma_exact(vreal a, vreal b, vreal c) { return v_fma(a, b, c); }
INLINE vreal v_min(vreal a, vreal b) { return BINARY(vminq, a, b); }
INLINE vreal v_max(vreal a, vreal b) { return BINARY(vmaxq, a, b); }
INLINE vreal v_zip_low(vreal a, vreal b) { return BINARY(vzip1q, a, b); }
INLINE vreal v_zip_high(vreal a, vreal b) { return BINARY(vzip2q, a, b); }

INLINE unsigned v_bits(vint mask) {
#if REAL_BITS == 32
    return vaddvq_u32((uint32x4_t)mask & (uint32x4_t){1, 2, 4, 8});
#else
    return (unsigned)vaddvq_u64((uint64x2_t)mask & (uint64x2_t){1, 2});
#endif
}

INLINE vreal v_select(vint mask, vreal a, vreal b) {
    return (vreal)OP(vbslq)((native_mask)mask, (native)a, (native)b);
}

INLINE vreal v_shift_up(vreal below, vreal v) {
    return (vreal)OP(vextq)((native)below, (native)v, LANES - 1);
}

INLINE vreal v_shift_down(vreal v, vreal above) {
    return (vreal)OP(vextq)((native)v, (native)above, 1);
}

INLINE vreal v_swap(vreal v, int distance) {
    float32x4_t x = (float32x4_t)v;
    return (vreal)(distance == LANES / 2 ? vextq_f32(x, x, 2) : vrev64q_f32(x));
}

INLINE void v_load_blocks(vreal to[1], const real *const *rows, int64_t offset) {
    to[0] = v_load(rows[0] + offset);
}

#if REAL_BITS == 32
INLINE vint vi_min(vint a, vint b) { return (vint)vminq_s32((int32x4_t)a, (int32x4_t)b); }
INLINE vint vi_max(vint a, vint b) { return (vint)vmaxq_s32((int32x4_t)a, (int32x4_t)b); }

INLINE vreal v_load_f16(const void *from) {
    return (vreal)vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(from)));
}

INLINE vreal v_load_bf16(const void *from) { return (vreal)vshll_n_u16(vld1_u16(from), 16); }

INLINE void v_store_high_halves(void *to, vuint words) {
    vst1_u16(to, vshrn_n_u32((uint32x4_t)words, 16));
}

INLINE void v_store_f16(void *to, vreal v) {
    vst1_u16(to, vreinterpret_u16_f16(vcvt_f16_f32((native)v)));
}
#endif

#undef OP
#undef BINARY
