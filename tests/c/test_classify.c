/* The classification kernels against plain C, through the public interface, on the instruction set
 * that CTCKIT_ISA names. Every buffer, the workspace too, ends at a guard page. */
#include <math.h>
#include <string.h>

#include "reference.h"

static ctck_context context_for(int type, int64_t classes, int64_t k) {
    ctck_context context = {.size = sizeof context,
                            .threads = classes > 1000 ? 1 + random_below(3) : 1};
    CHECK_OK(ctck_classify_workspace(&context, type, classes, k, &context.workspace_bytes));
    context.workspace = guarded((int64_t)context.workspace_bytes);
    return context;
}

/* ---- Selections ---- */

static ctck_array values;
static int64_t row_start;
static int direction;

static bool is_nan_at(int64_t index) {
    return is_floating(values.type) && isnan(get_number(values.type, values.data, index));
}

/* No floating type holds every integer: on an Arm Mac, even long double is a double. */
static bool is_above(int64_t i, int64_t j) {
    if (is_floating(values.type))
        return get_number(values.type, values.data, i) > get_number(values.type, values.data, j) ||
               (is_nan_at(i) && !is_nan_at(j));
    if (values.type == CTCK_UINT64)
        return ((const uint64_t *)values.data)[i] > ((const uint64_t *)values.data)[j];
    return integer_at(&values, i) > integer_at(&values, j);
}

static int by_rank(const void *first, const void *second) {
    int64_t i = row_start + *(const int64_t *)first, j = row_start + *(const int64_t *)second;
    int order = is_above(j, i) - is_above(i, j);
    return order ? direction * order : (i > j) - (i < j);
}

/* Any bits at all, and then ties among them. */
static void make_values(int type, int64_t rows, int64_t classes) {
    int64_t bytes = type_bytes(type), distinct = (int64_t)RANDOM_OF(1, 3, 50, 1e9);
    unsigned char *data = guarded(rows * classes * bytes);
    for (int64_t i = 0; i < rows * classes * bytes; i++)
        data[i] = (unsigned char)(random_below(4) ? random_below(256)
                                                  : (int64_t)RANDOM_OF(0, 0x7f, 0x80, 0xff));
    for (int64_t i = distinct; i < rows * classes; i++)
        memcpy(data + i * bytes, data + random_below(distinct) * bytes, (size_t)bytes);
    values = ctck_array_2d(data, type, rows, classes);
}

static void check_selections(int type, int64_t rows, int64_t classes) {
    make_values(type, rows, classes);
    int64_t k = random_below(2) ? random_below(classes + 1) : min64(1 + random_below(8), classes);
    int64_t bytes = type_bytes(type), *order = guarded(classes * 8);
    ctck_context context = context_for(type, classes, k);
    ctck_topk_options options = {.size = sizeof options, .smallest = (int32_t)random_below(2)};
    ctck_array top = ctck_array_2d(guarded(rows * k * bytes), type, rows, k);
    ctck_array indices = ctck_array_2d(guarded(rows * k * 8), CTCK_INT64, rows, k);
    ctck_array extreme = ctck_array_1d(guarded(rows * 8), CTCK_INT64, rows);
    CHECK_OK(ctck_topk(&context, &options, &values, &top, &indices));
    CHECK_OK((options.smallest ? ctck_argmin : ctck_argmax)(&context, &values, NULL, &extreme));
    direction = options.smallest ? -1 : 1;
    for (int64_t row = 0; row < rows; row++) {
        row_start = row * classes;
        int64_t first_nan = -1;
        for (int64_t i = classes - 1; i >= 0; i--) {
            order[i] = i;
            first_nan = is_nan_at(row_start + i) ? i : first_nan;
        }
        qsort(order, (size_t)classes, sizeof *order, by_rank);
        CHECK(integer_at(&extreme, row) == (first_nan < 0 ? order[0] : first_nan),
              "extreme of %d %s", (int)classes, ctck_type_name(type));
        for (int64_t j = 0; j < k; j++) {
            CHECK(integer_at(&indices, row * k + j) == order[j], "top %d of %d %s", (int)k,
                  (int)classes, ctck_type_name(type));
            CHECK(!memcmp((char *)top.data + (row * k + j) * bytes,
                          (char *)values.data + (row_start + order[j]) * bytes, (size_t)bytes),
                  "a value");
        }
    }
    free_guarded();
}

/* ---- Losses ---- */

/* Turns a row's probabilities into its gradient, and returns its loss. */
static double plain_loss(const problem *p, bool squared, int64_t row, int32_t label, double *grad) {
    double loss = squared ? 0 : -log(grad[label]);
    for (int64_t class = 0; class < p->classes; class++) {
        grad[class] =
            (squared ? get_number(p->type, p->scores, row * p->classes + class) : grad[class]) -
            (class == label);
        loss += squared ? grad[class] * grad[class] / 2 : 0;
    }
    if (squared || p->kind != CTCK_PROBS)
        return loss;
    return -log(get_number(p->type, p->scores, row * p->classes + label) +
                (p->type == CTCK_FLOAT16 ? 0x1p-24 : 0));
}

static void check_losses(int type, int64_t rows, int64_t classes) {
    int kind = (int)random_below(4), real = real_type_for(type);
    bool squared = kind == 3;
    problem p = random_problem(type, kind % 3, rows, classes, 0, 3);
    int32_t *labels = guarded(rows * 4);
    for (int64_t row = 0; row < rows; row++)
        labels[row] = (int32_t)random_below(classes + 1) - 1;
    int64_t counts[2] = {100, 200}, expected[2] = {100, 200};
    ctck_context context = context_for(type, classes, 0);
    ctck_classify_options options = {
        .size = sizeof options, .kind = p.kind, .softmax_grad = 1, .accumulate = 1};
    ctck_array scores = ctck_array_2d(p.scores, type, rows, classes),
               label_array = ctck_array_1d(labels, CTCK_INT32, rows);
    ctck_array loss = ctck_array_1d(guarded(rows * type_bytes(real)), real, rows),
               count_array = ctck_array_1d(counts, CTCK_INT64, 2);
    ctck_array grad =
        ctck_array_2d(guarded(rows * classes * type_bytes(real)), real, rows, classes);
    CHECK_OK((squared ? ctck_sum_squared_loss : ctck_cross_entropy)(
        &context, &options, &scores, &label_array, &loss, &grad, &count_array));
    CHECK_OK(ctck_accuracy(&context, &options, &scores, &label_array, 1, &count_array));

    double *plain = guarded(classes * 8), bound = real == CTCK_FLOAT64 ? 1e-12 : 1e-6;
    for (int64_t row = 0; row < rows; row++) {
        reference_probabilities(&p, row, plain);
        int64_t best = 0, counted = labels[row] >= 0;
        for (int64_t class = 1; class < classes; class++)
            best = plain[class] > plain[best] ? class : best;
        expected[0] += 2 * (best == labels[row]);
        expected[1] += 2 * counted;
        double value = counted ? plain_loss(&p, squared, row, labels[row], plain) : 0;
        CHECK(fabs(get_number(real, loss.data, row) - value) <= bound * (1 + fabs(value)),
              "loss %d of %d classes", kind, (int)classes);
        for (int64_t class = 0; class < classes; class++)
            CHECK(fabs(get_number(real, grad.data, row * classes + class) -
                       (counted ? plain[class] : 0)) <= bound * (1 + fabs(plain[class])),
                  "gradient %d of %d classes", kind, (int)classes);
    }
    CHECK(!memcmp(counts, expected, sizeof counts), "the counts");
    free_guarded();
}

int main(void) {
    static const int types[] = {CTCK_FLOAT16, CTCK_BFLOAT16, CTCK_FLOAT32, CTCK_FLOAT64, CTCK_UINT8,
                                CTCK_INT32,   CTCK_UINT32,   CTCK_INT64,   CTCK_UINT64};
    start_test();
    for (int i = 0; i < 9; i++) {
        for (int64_t classes = 1; classes < 3000;
             classes += classes < 70 ? 1 : 1 + random_below(classes / 4)) {
            check_selections(types[i], 1 + random_below(classes < 200 ? 20 : 2), classes);
            if (is_floating(types[i]))
                check_losses(types[i], 1 + random_below(20), classes);
        }
        check_selections(types[i], 300, 9);
    }
    for (int round = 0; round < 4; round++) {
        check_selections(types[random_below(9)], 1, 131072 + random_below(70000));
        check_losses(types[round], 1 + round % 2, 131072 + random_below(70000));
    }
    return 0;
}
