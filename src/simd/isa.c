#include "simd/isa.h"

#include <stdatomic.h>

#include "base/ascii.h"
#include "base/status.h"
#include "os/environment.h"

#define ISA_NAME(isa, unused) #isa,
#define ISA_WORD(isa, unused) " " #isa

const char *ctck_isa_name(ctck_isa isa) {
    static const char *const names[] = {EACH_ISA(ISA_NAME, )};
    return names[isa];
}

bool ctck_isa_runs_here(ctck_isa isa) {
#ifdef __x86_64__
    __builtin_cpu_init();
    /* Every processor with these has F16C too. */
    bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    if (isa == ISA_avx2)
        return avx2;
#ifndef EMULATE_AVX512
    if (isa == ISA_avx512)
        return avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
               __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
#else
    if (isa == ISA_avx512)
        return avx2;
#endif
#endif
    return isa < ISA_COUNT;
}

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
