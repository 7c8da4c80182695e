/* What is particular to classification on a GPU. Each call runs from a graph. */
#include <math.h>
#include <string.h>

#include "reference.h"
#include "replay.h"

static void start_rows(mirror *m, const ctck_array *x, int64_t k) {
    size_t bytes;
    CHECK_OK(ctck_classify_workspace(NULL, x->type, x->shape[1], k, &bytes));
    start_capture(m, bytes);
}

typedef struct {
    ctck_classify_options options;
    ctck_array scores, labels;
} call;

typedef struct {
    ctck_array loss, grad, counts;
} result;

/* Every seventh label is ignored, and every other one is the best class. */
static call random_call(int kind, int64_t rows, int64_t classes) {
    static const int64_t ignored = INT64_C(1) << 40;
    float *x = random_problem(CTCK_FLOAT32, kind, rows, classes, 0, 2).scores;
    int64_t *labels = guarded(rows * 8);
    for (int64_t row = 0; row < rows; row++) {
        labels[row] = random_below(classes);
        for (int64_t i = 0; i < classes && row % 2; i++)
            labels[row] = x[row * classes + i] > x[row * classes + labels[row]] ? i : labels[row];
        labels[row] = row % 7 == 6 ? ignored : labels[row];
    }
    return (call){.options = {.size = sizeof(ctck_classify_options), &ignored, .kind = kind},
                  .scores = ctck_array_2d(x, CTCK_FLOAT32, rows, classes),
                  .labels = ctck_array_1d(labels, CTCK_INT64, rows)};
}

static result room_for(call c) {
    int64_t rows = c.scores.shape[0], classes = c.scores.shape[1];
    return (result){ctck_array_1d(guarded(rows * 4), CTCK_FLOAT32, rows),
                    ctck_array_2d(guarded(rows * classes * 4), CTCK_FLOAT32, rows, classes),
                    ctck_array_1d(guarded(16), CTCK_INT64, 2)};
}

static result on_cpu(call c) {
    result r = room_for(c);
    CHECK_OK(
        ctck_cross_entropy(NULL, &c.options, &c.scores, &c.labels, &r.loss, &r.grad, &r.counts));
    return r;
}

static result on_device(call c, bool labels_on_host) {
    result r = room_for(c);
    const ctck_array *scores = &c.scores, *labels = &c.labels, *loss = &r.loss, *grad = &r.grad,
                     *counts = &r.counts;
    ctck_classify_options options = c.options;
    MIRROR(m, NULL, 4, &scores, &labels, &options.device_grad_scale, &options.device_input_scale,
           &loss, &grad, &counts);
    start_rows(&m, scores, 0);
    CHECK_OK(
        replay(&m, ctck_cross_entropy(&m.context, &options, scores,
                                      labels_on_host ? &c.labels : labels, loss, grad, counts)));
    return r;
}

static void check_close(const ctck_array *found, const ctck_array *expected) {
    const float *x = found->data, *y = expected->data;
    for (int64_t i = 0; i < size_of(found); i++)
        CHECK(isnan(y[i]) ? isnan(x[i]) : fabsf(x[i] - y[i]) <= 2e-6 * (1 + fabsf(y[i])),
              "%g for %g at %d", x[i], y[i], (int)i);
}

static void check_same(result found, result expected) {
    check_close(&found.loss, &expected.loss);
    check_close(&found.grad, &expected.grad);
    CHECK(same_bytes(&found.counts, &expected.counts), "the counts");
    free_guarded();
}

static void labels_may_be_on_the_host(int kind, int64_t rows, int64_t classes) {
    call c = random_call(kind, rows, classes);
    result expected = on_cpu(c);
    check_same(on_device(c, true), expected);
}

static void a_bad_label_makes_its_own_row_nan(int64_t classes) {
    call c = random_call(CTCK_LOGITS, 6, classes);
    int64_t *labels = c.labels.data;
    labels[0] = labels[2] = labels[4] = 0;
    for (int64_t row = 0; row < 6; row += 2)
        ((float *)c.scores.data)[row * classes + 1] = NAN;
    result expected = on_cpu(c);
    for (int64_t row = 0; row < 6; row += 2)
        ((float *)c.scores.data)[row * classes + 1] = 0;
    labels[0] = -1, labels[2] = classes, labels[4] = INT64_C(1) << 32;
    check_same(on_device(c, false), expected);
}

static void scales_may_be_on_the_device(bool softmax_grad) {
    call c = random_call(CTCK_PROBS, 9, 40), there = c;
    c.options.softmax_grad = there.options.softmax_grad = softmax_grad;
    float scales[] = {-3, 0.25F};
    ctck_array arrays[] = {ctck_array_1d(&scales[0], CTCK_FLOAT32, 1),
                           ctck_array_1d(&scales[1], CTCK_FLOAT32, 1)};
    c.options.grad_scale = &(double){scales[0]};
    c.options.input_scale = &(double){scales[1]};
    there.options.device_grad_scale = &arrays[0];
    there.options.device_input_scale = &arrays[1];
    result expected = on_cpu(c);
    CHECK(ctck_cross_entropy(NULL, &there.options, &c.scores, &c.labels, &expected.loss, NULL,
                             NULL) == CTCK_ERROR_TYPE,
          "the CPU took a device's scale");
    check_same(on_device(there, false), expected);
}

static void an_unusable_scale_on_the_device_makes_every_row_nan(float scale) {
    call c = random_call(CTCK_PROBS, 3, 40);
    ctck_array array = ctck_array_1d(&scale, CTCK_FLOAT32, 1);
    c.options.device_input_scale = &array;
    result found = on_device(c, false);
    for (int i = 0; i < 3 * 40; i++)
        CHECK(isnan(((float *)found.loss.data)[i / 40]) && isnan(((float *)found.grad.data)[i]),
              "a scale of %g", scale);
    free_guarded();
}

/* `period` puts the large values into the shares of few threads, where they overflow the list. */
static void top_k_equals_the_cpu(int type, int64_t classes, int64_t k, int64_t period) {
    problem p = random_problem(type, CTCK_LOGITS, 2, classes, 0, 1);
    for (int64_t i = 0; i < classes; i++)
        if (i % period < 16)
            set_number(type, p.scores, i, 9 + round(100 * random_unit()));
    ctck_array given = ctck_array_2d(p.scores, type, 2, classes), found[2];
    for (int i = 0; i < 2; i++) {
        found[i] = ctck_array_2d(guarded(2 * k * 8), CTCK_INT64, 2, k);
        found[i].strides[0] = 1;
        found[i].strides[1] = 2;
    }
    CHECK_OK(ctck_topk(NULL, NULL, &given, NULL, &found[0]));
    const ctck_array *x = &given, *indices = &found[1];
    MIRROR(m, NULL, 1, &x, &indices);
    CHECK(ctck_topk(&m.context, NULL, x, NULL, &found[1]) == CTCK_ERROR_TYPE, "a host's output");
    start_rows(&m, x, k);
    CHECK_OK(replay(&m, ctck_topk(&m.context, NULL, x, NULL, indices)));
    CHECK(!memcmp(found[0].data, found[1].data, (size_t)(2 * k * 8)), "top %d of %d", (int)k,
          (int)classes);
    free_guarded();
}

int main(void) {
    start_test();
    labels_may_be_on_the_host(CTCK_LOGITS, 0, 3);
    labels_may_be_on_the_host(CTCK_LOGITS, 16001, 3);
    /* Rows of two chunks, and of three. */
    for (int kind = 0; kind < 3; kind++) {
        labels_may_be_on_the_host(kind, 2, 32000);
        labels_may_be_on_the_host(kind, 2, 32769);
    }
    for (int64_t classes = 5; classes < 10000; classes *= 20)
        a_bad_label_makes_its_own_row_nan(classes);
    scales_may_be_on_the_device(false);
    scales_may_be_on_the_device(true);
    an_unusable_scale_on_the_device_makes_every_row_nan(0);
    an_unusable_scale_on_the_device_makes_every_row_nan(INFINITY);
    for (int type = CTCK_BFLOAT16; type <= CTCK_FLOAT64; type++) {
        top_k_equals_the_cpu(type, 32000, 5, 1 << 20);
        top_k_equals_the_cpu(type, 4096, 5, 128);
        top_k_equals_the_cpu(type, 5000, 2049, 64);
    }
#ifdef ON_FIBRES
    mirror_device = 1;
    labels_may_be_on_the_host(CTCK_LOGITS, 2, 32000);
    top_k_equals_the_cpu(CTCK_FLOAT64, 5000, 2049, 64);
#endif
    return 0;
}
