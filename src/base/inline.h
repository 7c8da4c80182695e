/* For a function that must be inlined, as when its constant arguments choose its code. */
#pragma once

#define INLINE static inline __attribute__((always_inline))
