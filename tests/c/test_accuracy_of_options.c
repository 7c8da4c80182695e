/* Kept repeats, the delay penalty and the second derivative, on each instruction set. */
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

static void hessian_against_differences(ctck_loss_options options) {
    static double x[T * C], v[T * C], moved[T * C], grads[2][T * C], found[T * C];
    int32_t labels[L];
    for (int i = 0; i < L; i++)
        labels[i] = 1 + (int32_t)random_below(C - 1);
    for (int i = 0; i < T * C; i++) {
        x[i] = random_normal();
        v[i] = random_normal();
    }
    const double step = 1e-5;
    double value = 0;
    ctck_array targets = ctck_array_2d(labels, CTCK_INT32, 1, L),
               loss = ctck_array_1d(&value, CTCK_FLOAT64, 1);
#define FRAMES(data) ((ctck_array[]){ctck_array_3d(data, CTCK_FLOAT64, 1, T, C)})
    for (int side = 0; side < 2; side++) {
        for (int i = 0; i < T * C; i++)
            moved[i] = x[i] + (side ? step : -step) * v[i];
        CHECK_OK(ctck_ctc_loss(NULL, &options, FRAMES(moved), &targets, NULL, NULL, &loss,
                               FRAMES(grads[side]), NULL));
    }
    CHECK_OK(ctck_ctc_hessian_product(NULL, &options, FRAMES(x), &targets, NULL, NULL, FRAMES(v),
                                      FRAMES(found)));
    for (int i = 0; i < T * C; i++)
        CHECK(fabs(found[i] - (grads[1][i] - grads[0][i]) / (2 * step)) < 1e-7, "entry %d", i);
}

int main(void) {
    start_test();
    equal_scores(CTCK_FLOAT32);
    equal_scores(CTCK_FLOAT64);
    ctck_loss_options options = CTCK_INIT(ctck_loss_options);
    hessian_against_differences(options);
    options.keep_repeats = 1;
    options.delay_penalty = PENALTY;
    hessian_against_differences(options);
    return 0;
}
