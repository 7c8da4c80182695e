/* AVX2 with FMA and F16C. See simd.h. */
#pragma once

#include <immintrin.h>

#define FUSED 1
#define HAS_SCALEF 0
#define HAS_STREAM 1
#define HAS_F16 (REAL_BITS == 32)

#if REAL_BITS == 32
#define OP(name) _mm256_##name##_ps
#else
#define OP(name) _mm256_##name##_pd
#endif

INLINE vreal v_fma(vreal a, vreal b, vreal c) { return OP(fmadd)(a, b, c); }
INLINE vreal v_fma_exact(vreal a, vreal b, vreal c) { return v_fma(a, b, c); }
INLINE vreal v_min(vreal a, vreal b) { return OP(min)(a, b); }
INLINE vreal v_max(vreal a, vreal b) { return OP(max)(a, b); }
INLINE vreal v_select(vint mask, vreal a, vreal b) { return OP(blendv)(b, a, (vreal)mask); }
INLINE unsigned v_bits(vint mask) { return (unsigned)OP(movemask)((vreal)mask); }
INLINE void v_stream(real *to, vreal v) { OP(stream)(to, v); }
INLINE void v_end_streams(void) { _mm_sfence(); }
INLINE vreal v_zip_low(vreal a, vreal b) { return OP(unpacklo)(a, b); }
INLINE vreal v_zip_high(vreal a, vreal b) { return OP(unpackhi)(a, b); }

INLINE vreal v_shift_up(vreal below, vreal v) {
    __m256i between = _mm256_permute2x128_si256((__m256i)below, (__m256i)v, 0x21);
    return (vreal)_mm256_alignr_epi8((__m256i)v, between, 16 - sizeof(real));
}

INLINE vreal v_shift_down(vreal v, vreal above) {
    __m256i between = _mm256_permute2x128_si256((__m256i)v, (__m256i)above, 0x21);
    return (vreal)_mm256_alignr_epi8(between, (__m256i)v, sizeof(real));
}

INLINE vreal v_swap(vreal v, int distance) {
    int bytes = distance * (int)sizeof(real);
    return (vreal)(bytes == 16  ? _mm256_permute2f128_ps((__m256)v, (__m256)v, 1)
                   : bytes == 8 ? _mm256_shuffle_ps((__m256)v, (__m256)v, 0x4e)
                                : _mm256_shuffle_ps((__m256)v, (__m256)v, 0xb1));
}

/* A broadcast is a plain load and a blend runs on any port, where an insert takes a shuffle. */
INLINE void v_load_blocks(vreal to[2], const real *const *rows, int64_t offset) {
    UNROLL
    for (int j = 0; j < 2; j++, offset += BLOCK) {
        __m256 low = _mm256_castps128_ps256(_mm_loadu_ps((const float *)(rows[0] + offset)));
        __m256 high = _mm256_broadcast_ps((const void *)(rows[BLOCK] + offset));
        to[j] = (vreal)_mm256_blend_ps(low, high, 0xf0);
    }
}

#if REAL_BITS == 32
INLINE vint vi_min(vint a, vint b) { return (vint)_mm256_min_epi32((__m256i)a, (__m256i)b); }
INLINE vint vi_max(vint a, vint b) { return (vint)_mm256_max_epi32((__m256i)a, (__m256i)b); }
INLINE vreal v_load_f16(const void *from) { return _mm256_cvtph_ps(_mm_loadu_si128(from)); }

INLINE vreal v_load_bf16(const void *from) {
    const __m256i spread = _mm256_setr_epi32(0x0100ffff, 0x0302ffff, 0x0504ffff, 0x0706ffff,
                                             0x0908ffff, 0x0b0affff, 0x0d0cffff, 0x0f0effff);
    return (vreal)_mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128(from)), spread);
}

INLINE void v_store_high_halves(void *to, vuint words) {
    const __m256i gather = _mm256_set1_epi64x(0x0f0e0b0a07060302);
    __m256i halves = _mm256_shuffle_epi8((__m256i)words, gather);
    _mm_storeu_si128(to, _mm_blend_epi32(_mm256_castsi256_si128(halves),
                                         _mm256_extracti128_si256(halves, 1), 0xc));
}

INLINE void v_store_f16(void *to, vreal v) {
    _mm_storeu_si128(to, _mm256_cvtps_ph(v, _MM_FROUND_TO_NEAREST_INT));
}
#endif

#undef OP
