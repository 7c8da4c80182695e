/* Kept repeats and the delay penalty against a closed form, on each instruction set. */
#include <math.h>
#include <string.h>

#include "check.h"

enum { T = 70, L = 21, C = 3 };
#define PENALTY 0.05

static double weight(int frame) { return exp(PENALTY * ((T - 1) / 2.0 - frame)); }

/* The sum, over every choice of `count` frames that leaves one out, of their weights' product. */
static double choices(int count, int left_out) {
    double sums[L + 1] = {1};
    for (int frame = 0; frame < T; frame++)
        for (int n = count; n > 0 && frame != left_out; n--)
            sums[n] += sums[n - 1] * weight(frame);
    return sums[count];
}

/* Where all scores are equal and repeats are kept, a path is a choice of L frames. */
static void equal_scores(ctck_type type) {
    int32_t labels[L];
    for (int i = 0; i < L; i++)
        labels[i] = 1 + (int32_t)random_below(C - 1);
    int64_t bytes = type_bytes(type) * T * C;
    ctck_array scores = ctck_array_3d(memset(guarded(bytes), 0, (size_t)bytes), type, 1, T, C),
               grad = ctck_array_3d(guarded(bytes), type, 1, T, C),
               targets = ctck_array_2d(labels, CTCK_INT32, 1, L),
               loss = ctck_array_1d(guarded(type_bytes(type)), type, 1);
    ctck_loss_options options = {sizeof options, .kind = CTCK_LOG_PROBS, .keep_repeats = 1,
                                 .delay_penalty = PENALTY};
    CHECK_OK(ctck_ctc_loss(NULL, &options, &scores, &targets, NULL, NULL, &loss, &grad, NULL));
    double total = choices(L, -1), bound = type == CTCK_FLOAT64 ? 1e-9 : 1e-6;
    CHECK(fabs(get_number(type, loss.data, 0) / log(total) + 1) < bound, "loss");
    for (int frame = 0; frame < T; frame++)
        CHECK(fabs(get_number(type, grad.data, (int64_t)frame * C) + choices(L, frame) / total) <
                  bound,
              "the blank's posterior on frame %d", frame);
    free_guarded();
}

int main(void) {
    start_test();
    equal_scores(CTCK_FLOAT32);
    equal_scores(CTCK_FLOAT64);
    return 0;
}
