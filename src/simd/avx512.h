/* AVX-512 F, DQ, BW and VL. See simd.h. */
#pragma once

#ifndef EMULATE_AVX512
#include <immintrin.h>
#endif

#define FUSED 1
#define HAS_SCALEF 1
#define HAS_STREAM 1
#define HAS_PARTIAL 1
#define HAS_F16 (REAL_BITS == 32)

#if REAL_BITS == 32
#define OP(name) _mm512_##name##_ps
#define LANE_OP(name) _mm512_##name##_epi32
#else
#define OP(name) _mm512_##name##_pd
#define LANE_OP(name) _mm512_##name##_epi64
#endif

INLINE vreal v_fma(vreal a, vreal b, vreal c) { return OP(fmadd)(a, b, c); }
INLINE vreal v_fma_exact(vreal a, vreal b, vreal c) { return v_fma(a, b, c); }
INLINE vreal v_min(vreal a, vreal b) { return OP(min)(a, b); }
INLINE vreal v_max(vreal a, vreal b) { return OP(max)(a, b); }
INLINE vreal v_scalef(vreal v, vreal power) { return OP(scalef)(v, power); }
INLINE void v_stream(real *to, vreal v) { OP(stream)(to, v); }
INLINE void v_end_streams(void) { _mm_sfence(); }
INLINE vreal v_zip_low(vreal a, vreal b) { return OP(unpacklo)(a, b); }
INLINE vreal v_zip_high(vreal a, vreal b) { return OP(unpackhi)(a, b); }
INLINE unsigned v_bits(vint mask) {
    return PASTE(LANE_OP(test), _mask)((__m512i)mask, (__m512i)mask);
}

INLINE vreal v_load_bytes(const void *from, int64_t bytes) {
    return (vreal)_mm512_maskz_loadu_epi16((1u << bytes / 2) - 1, from);
}

INLINE void v_store_bytes(void *to, vreal v, int64_t bytes) {
    _mm512_mask_storeu_epi16(to, (1u << bytes / 2) - 1, (__m512i)v);
}

INLINE vreal v_select(vint mask, vreal a, vreal b) {
    return (vreal)_mm512_ternarylogic_epi32((__m512i)mask, (__m512i)a, (__m512i)b, 0xca);
}

INLINE vreal v_shift_up(vreal below, vreal v) {
    return (vreal)LANE_OP(alignr)((__m512i)v, (__m512i)below, LANES - 1);
}

INLINE vreal v_shift_down(vreal v, vreal above) {
    return (vreal)LANE_OP(alignr)((__m512i)above, (__m512i)v, 1);
}

INLINE vreal v_swap(vreal v, int distance) {
    int bytes = distance * (int)sizeof(real);
    return (vreal)(bytes == 32   ? _mm512_shuffle_f32x4((__m512)v, (__m512)v, 0x4e)
                   : bytes == 16 ? _mm512_shuffle_f32x4((__m512)v, (__m512)v, 0xb1)
                   : bytes == 8  ? _mm512_shuffle_ps((__m512)v, (__m512)v, 0x4e)
                                 : _mm512_shuffle_ps((__m512)v, (__m512)v, 0xb1));
}

INLINE __m512 join_halves(const real *low, const real *high) {
    __m512d v = _mm512_castpd256_pd512(_mm256_loadu_pd((const double *)low));
    return (__m512)_mm512_insertf64x4(v, _mm256_loadu_pd((const double *)high), 1);
}

INLINE void v_load_blocks(vreal to[4], const real *const *rows, int64_t offset) {
    UNROLL
    for (int j = 0; j < 4; j += 2, offset += 2 * BLOCK) {
        __m512 a = join_halves(rows[0] + offset, rows[BLOCK] + offset);
        __m512 b = join_halves(rows[2 * BLOCK] + offset, rows[3 * BLOCK] + offset);
        to[j] = (vreal)_mm512_shuffle_f32x4(a, b, 0x88);
        to[j + 1] = (vreal)_mm512_shuffle_f32x4(a, b, 0xdd);
    }
}

#if REAL_BITS == 32
INLINE vint vi_min(vint a, vint b) { return (vint)_mm512_min_epi32((__m512i)a, (__m512i)b); }
INLINE vint vi_max(vint a, vint b) { return (vint)_mm512_max_epi32((__m512i)a, (__m512i)b); }
INLINE vreal v_load_f16(const void *from) { return _mm512_cvtph_ps(_mm256_loadu_si256(from)); }

INLINE vreal v_load_bf16(const void *from) {
    return (vreal)((vuint)_mm512_cvtepu16_epi32(_mm256_loadu_si256(from)) << 16);
}

INLINE void v_store_high_halves(void *to, vuint words) {
    _mm256_storeu_si256(to, _mm512_cvtepi32_epi16((__m512i)(words >> 16)));
}

INLINE void v_store_f16(void *to, vreal v) {
    _mm256_storeu_si256(to, _mm512_cvtps_ph(v, _MM_FROUND_TO_NEAREST_INT));
}
#endif

#undef OP
#undef LANE_OP
