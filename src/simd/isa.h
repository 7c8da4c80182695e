/* The instruction sets of this build, and which one runs. */
#pragma once

#include <stdbool.h>

#include "ctckit.h"

/* Calls X(isa, argument) for each, from the slowest to the fastest. */
#if defined(__x86_64__)
#define EACH_ISA(X, argument) X(portable, argument) X(avx2, argument) X(avx512, argument)
#elif defined(__aarch64__)
#define EACH_ISA(X, argument) X(portable, argument) X(neon, argument)
#else
#define EACH_ISA(X, argument) X(portable, argument)
#endif

#define ISA_ENUMERATOR(isa, unused) ISA_##isa,
typedef enum { EACH_ISA(ISA_ENUMERATOR, ) ISA_COUNT } ctck_isa;

const char *ctck_isa_name(ctck_isa isa);
bool ctck_isa_runs_here(ctck_isa isa);

/* The fastest that runs here, or the one that CTCKIT_ISA names. */
ctck_status ctck_choose_isa(ctck_isa *isa);
