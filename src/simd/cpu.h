/* The processor's floating-point mode, and its hint for a waiting loop. */
#pragma once

/* The kernels round by adding constants, so they need round-to-nearest, and they must not trap. A
 * subnormal input counts, as it is a valid probability. x86 is slow to produce subnormals, so there
 * they are flushed to zero. */

#if defined(__x86_64__)

#include <xmmintrin.h>

typedef unsigned float_mode;

static inline float_mode enter_float_mode(void) {
    float_mode before = _mm_getcsr();
    _mm_setcsr(_MM_MASK_MASK | _MM_FLUSH_ZERO_ON);
    return before;
}

static inline void leave_float_mode(float_mode before) { _mm_setcsr(before); }
static inline void cpu_relax(void) { _mm_pause(); }

#else

#include <fenv.h>

typedef fenv_t float_mode;

static inline float_mode enter_float_mode(void) {
    float_mode before;
    fegetenv(&before);
    fesetenv(FE_DFL_ENV);
    return before;
}

static inline void leave_float_mode(float_mode before) { fesetenv(&before); }

static inline void cpu_relax(void) {
#ifdef __aarch64__
    __asm__ volatile("yield");
#endif
}

#endif
