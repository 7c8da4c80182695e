#include "harness.h"

#include <string.h>

#include "simd/cpu.h"

sample sample_of(const variant *v, int type, int kind, int64_t classes, int64_t frames,
                 int64_t labels) {
    sample s = {.p = random_problem(type, kind, frames, classes, classes > 1 ? labels : 0, 3)};
    s.cells = s.p.labels / v->lanes + 1;
    s.by_position = (int32_t *)guarded((s.cells * v->lanes + 1) * 4) + 1;
    int32_t used[MOST_CLASSES], count = 0;
    for (int32_t class = 0; class < classes; class++) {
        bool found = false;
        for (int64_t i = -1; i < s.cells * v->lanes; i++) {
            if ((i >= 0 && i < s.p.labels ? s.p.target[i] : s.p.blank) == class) {
                s.by_position[i] = count;
                found = true;
            }
        }
        if (found)
            used[count++] = class;
    }
    s.blank_column = s.by_position[-1];
    s.frames = (ctck_frames){{s.p.scores, classes * type_bytes(type), type},
                             (int)frames,
                             kind,
                             classes,
                             {memcpy(guarded((int64_t)count * 4), used, (size_t)count * 4), count}};
    return s;
}

sample random_sample(const variant *v, int64_t classes, int64_t frames, int64_t labels) {
    int type = CTCK_FLOAT16 + (int)random_below(v->bytes == 8 ? 4 : 3), kind = (int)random_below(3);
    return sample_of(v, type, kind, classes, frames, labels);
}

int main(void) {
    start_test();
    enter_float_mode();
    for (int i = 0; i < 2 * ISA_COUNT; i++) {
        ctck_isa isa = i / 2;
        bool wide = i % 2;
        printf("%s, float%d%s\n", ctck_isa_name(isa), wide ? 64 : 32,
               ctck_isa_runs_here(isa) ? "" : ": does not run here");
        if (!ctck_isa_runs_here(isa))
            continue;
        const ctck_kernels *kernels = ctck_kernels_for(isa, wide ? 8 : 4);
        variant v = {kernels,
                     ctck_kernels_for(isa, 8),
                     wide ? CTCK_FLOAT64 : CTCK_FLOAT32,
                     wide ? 8 : 4,
                     kernels->lattice->lanes,
                     kernels->lattice->group,
                     wide ? 1e-12 : 4e-7};
        check_loss_kernels(&v);
        check_search_kernels(&v);
        check_prefix_kernels(&v);
    }
    return 0;
}
