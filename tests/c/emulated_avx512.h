/* Included first in the AVX-512 kernels under CTCKIT_EMULATE_AVX512: SIMDe, and what it lacks. */
#pragma once

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <math.h>
#include <simde/x86/avx512.h>
#include <stdlib.h>
#include <string.h>

/* SIMDe's scalef multiplies by exp2(power), which underflows before the product does. */
#define EMULATE_SCALEF(name, vector, lanes)                                                        \
    static inline vector name(vector v, vector power) {                                            \
        for (int i = 0; i < (lanes); i++)                                                          \
            v[i] = ldexp(v[i], (int)(power[i] < -4000  ? -4000                                     \
                                     : power[i] < 4000 ? power[i]                                  \
                                                       : 4000));                                   \
        return v;                                                                                  \
    }
EMULATE_SCALEF(emulated_scalef_ps, simde__m512, 16)
EMULATE_SCALEF(emulated_scalef_pd, simde__m512d, 8)
#undef _mm512_scalef_ps
#undef _mm512_scalef_pd
#define _mm512_scalef_ps emulated_scalef_ps
#define _mm512_scalef_pd emulated_scalef_pd

static inline simde__m512i emulated_alignr(simde__m512i high, simde__m512i low, int bytes) {
    simde__m512i both[2] = {low, high};
    memcpy(&low, (const char *)both + bytes, sizeof low);
    return low;
}
#undef _mm512_alignr_epi32
#undef _mm512_alignr_epi64
#define _mm512_alignr_epi32(high, low, count) emulated_alignr(high, low, 4 * (count))
#define _mm512_alignr_epi64(high, low, count) emulated_alignr(high, low, 8 * (count))

static inline simde__m512 emulated_cvtph_ps(__m256i halves) {
    __m256 parts[2] = {_mm256_cvtph_ps(_mm256_castsi256_si128(halves)),
                       _mm256_cvtph_ps(_mm256_extracti128_si256(halves, 1))};
    return simde_mm512_loadu_ps(parts);
}

static inline __m256i emulated_cvtps_ph(simde__m512 v) {
    __m256 parts[2];
    memcpy(parts, &v, sizeof parts);
    return _mm256_set_m128i(_mm256_cvtps_ph(parts[1], _MM_FROUND_TO_NEAREST_INT),
                            _mm256_cvtps_ph(parts[0], _MM_FROUND_TO_NEAREST_INT));
}
#undef _mm512_cvtph_ps
#undef _mm512_cvtps_ph
#define _mm512_cvtph_ps emulated_cvtph_ps
#define _mm512_cvtps_ph(v, rounding) emulated_cvtps_ph(v)

/* The real one faults if it is not aligned. */
#define EMULATE_STREAM(to, v) ((uintptr_t)(to) % 64 ? abort() : v_store(to, v))
#undef _mm512_stream_ps
#undef _mm512_stream_pd
#define _mm512_stream_ps EMULATE_STREAM
#define _mm512_stream_pd EMULATE_STREAM

/* The masks are of the first few elements. */
#define MASKED_BYTES(mask) (2 * (size_t)__builtin_popcount(mask))
#undef _mm512_maskz_loadu_epi16
#undef _mm512_mask_storeu_epi16
#define _mm512_maskz_loadu_epi16(mask, from)                                                       \
    *(simde__m512i *)memcpy(&(simde__m512i){0}, from, MASKED_BYTES(mask))
#define _mm512_mask_storeu_epi16(to, mask, v) memcpy(to, (simde__m512i[]){v}, MASKED_BYTES(mask))

#undef _mm512_shuffle_f32x4
#define _mm512_shuffle_f32x4 simde_mm512_shuffle_f32x4

typedef uint16_t emulated_halves __attribute__((vector_size(32)));
typedef uint32_t emulated_words __attribute__((vector_size(64)));
#undef _mm512_cvtepu16_epi32
#undef _mm512_cvtepi32_epi16
#define _mm512_cvtepu16_epi32(v) __builtin_convertvector((emulated_halves)(v), emulated_words)
#define _mm512_cvtepi32_epi16(v)                                                                   \
    (__m256i) __builtin_convertvector((emulated_words)(v), emulated_halves)
