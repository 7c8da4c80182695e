#include "kernels/kernels.h"
#include "kernels/prefix.h"

/* In the order of ctck_kernels. */
#define EACH_TABLE(X, isa, bits)                                                                   \
    X(emission, isa##bits)                                                                         \
    X(gradient, isa##bits)                                                                         \
    X(lattice, isa##bits)                                                                          \
    X(tangent, isa##64)                                                                            \
    X(summary, isa##bits)                                                                          \
    X(class_loss, isa##bits)                                                                       \
    X(select, isa##bits) X(beam, isa##64) X(viterbi, isa##64) X(prefix, isa##64)

#define DECLARE(name, variant) extern const ctck_##name##_kernels ctck_##name##_##variant;
#define DECLARE_ISA(isa, unused) EACH_TABLE(DECLARE, isa, 32) EACH_TABLE(DECLARE, isa, 64)
EACH_ISA(DECLARE_ISA, ) /* NOLINT(readability-redundant-declaration) */

#define ADDRESS(name, variant) &ctck_##name##_##variant,
#define ROW(isa, unused) {{EACH_TABLE(ADDRESS, isa, 32)}, {EACH_TABLE(ADDRESS, isa, 64)}},

const ctck_kernels *ctck_kernels_for(ctck_isa isa, int64_t real_bytes) {
    static const ctck_kernels tables[ISA_COUNT][2] = {EACH_ISA(ROW, )};
    return &tables[isa][real_bytes == 8];
}
