#include "simd/isa.h"

#include <stdatomic.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "base/ascii.h"
#include "base/status.h"
#include "os/environment.h"

#define ISA_NAME(isa, unused) #isa,
#define ISA_WORD(isa, unused) " " #isa

const char *ctck_isa_name(ctck_isa isa) {
    static const char *const names[] = {EACH_ISA(ISA_NAME, )};
    return names[isa];
}

#ifdef __x86_64__
static bool has_all(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }

/* The processor must have the instructions, and the system must save their registers. */
bool ctck_isa_runs_here(ctck_isa isa) {
    enum { YMM = 0x06, MASKS_AND_ZMM = 0xe0 };
    unsigned unused, basic, extended, saved;
    if (isa == ISA_portable)
        return true;
    if (!__get_cpuid(1, &unused, &unused, &basic, &unused) ||
        !has_all(basic, bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C) ||
        !__get_cpuid_count(7, 0, &unused, &extended, &unused, &unused))
        return false;
    __asm__ volatile("xgetbv" : "=a"(saved), "=d"(unused) : "c"(0));
#ifndef EMULATE_AVX512
    if (isa == ISA_avx512 &&
        !(has_all(extended, bit_AVX512F | bit_AVX512DQ | bit_AVX512BW | bit_AVX512VL) &&
          has_all(saved, MASKS_AND_ZMM)))
        return false;
#endif
    return has_all(extended, bit_AVX2) && has_all(saved, YMM);
}
#else
bool ctck_isa_runs_here(ctck_isa isa) { return isa < ISA_COUNT; }
#endif

ctck_status ctck_choose_isa(ctck_isa *isa) {
    static atomic_int chosen = -1;
    if (chosen < 0) {
        const char *wanted = environment_variable("CTCKIT_ISA");
        int best = ISA_COUNT - 1;
        while (best >= 0 && !(ctck_isa_runs_here(best) &&
                              (!wanted || !compare_ignoring_case(wanted, ctck_isa_name(best)))))
            best--;
        if (best < 0)
            return FAIL(CTCK_ERROR_VALUE,
                        "CTCKIT_ISA is \"%.40s\", which does not run here; this build has:%s",
                        wanted, EACH_ISA(ISA_WORD, ));
        chosen = best;
    }
    *isa = chosen;
    return CTCK_OK;
}
