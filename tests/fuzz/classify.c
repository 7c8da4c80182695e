/* Classification losses and selections. */
#include <string.h>

#include "kernels/classify.h"
#include "operators.h"

typedef enum { CROSS_ENTROPY, SUM_SQUARED_LOSS, ARGMAX, ARGMIN, TOPK, ACCURACY } function;

typedef struct {
    function which;
    int64_t rows, classes, k;
    void *options;
    ctck_array *x, *labels, *loss, *grad, *counts, *values, *indices;
} row_call;

static ctck_status call_rows(const ctck_context *context, void *argument) {
    const row_call *c = argument;
    if (c->which == ARGMAX || c->which == ARGMIN)
        return (c->which == ARGMAX ? ctck_argmax : ctck_argmin)(context, c->x, c->values,
                                                                c->indices);
    if (c->which == TOPK)
        return ctck_topk(context, c->options, c->x, c->values, c->indices);
    if (c->which == ACCURACY)
        return ctck_accuracy(context, c->options, c->x, c->labels, c->k, c->counts);
    return (c->which == CROSS_ENTROPY ? ctck_cross_entropy : ctck_sum_squared_loss)(
        context, c->options, c->x, c->labels, c->loss, c->grad, c->counts);
}

static row_call draw_rows(function which, int type, int64_t kind) {
    row_call c = {which, .classes = draw_size(600)};
    if (!draw(16))
        c.classes += (1 + draw(3)) * PIECE_CLASSES;
    c.rows = draw_size(min64(2 + 8000 / max64(c.classes, 1), 600));
    c.x = ARRAY(INPUT, type, c.rows, c.classes);
    fill_scores(c.x, kind);
    return c;
}

static ctck_classify_options draw_labels(row_call *c) {
    ctck_classify_options options = CTCK_INIT(ctck_classify_options);
    int64_t *ignored = case_memory(sizeof *ignored);
    *ignored = draw(2) ? -1 : odd_integer();
    options.ignore_label = *ignored == -1 ? NULL : ignored;
    int type = integer_type();
    c->labels = ARRAY(INPUT, type, c->rows);
    uint64_t choices = (uint64_t)max64(min64(c->classes, type_bytes(type) > 2 ? 1 << 24 : 127), 1);
    bool ignoring = draw(2);
    for (int64_t row = 0; row < c->rows; row++)
        set_integer(c->labels, row,
                    ignoring && noise() % 4 == 0 ? *ignored : (int64_t)(noise() % choices));
    if (spoil())
        set_integer(c->labels, draw(c->rows), odd_integer());
    c->counts = draw(4) ? ARRAY(OUTPUT, CTCK_INT64, 2) : NULL;
    options.accumulate = (int16_t)draw(2);
    return options;
}

static void call_and_count(row_call *c, ctck_classify_options options) {
    c->options = SIZED(options);
    if (call_twice(call_rows, c) != CTCK_OK || !c->counts || options.accumulate)
        return;
    int64_t correct = ELEMENT(int64_t, c->counts, 0, 0, 0, 0);
    int64_t counted = ELEMENT(int64_t, c->counts, 1, 0, 0, 0);
    REQUIRE(0 <= correct && correct <= counted && counted <= c->x->shape[0]);
}

void fuzz_class_loss(void) {
    int type = floating_type(), grad_type = (int)draw(5);
    int64_t kind = integer_or_odd(draw(3));
    row_call c = draw_rows(draw(3) ? CROSS_ENTROPY : SUM_SQUARED_LOSS, type, kind);
    ctck_classify_options options = draw_labels(&c);
    options.kind = (int32_t)kind;
    options.softmax_grad = (int16_t)draw(2);
    double grad_scale = odd_real(), input_scale = kind == CTCK_PROBS ? odd_real() : real_or_odd(1);
    options.grad_scale = draw(4) ? NULL : &grad_scale;
    options.input_scale = draw(4) ? NULL : &input_scale;
    c.loss = ARRAY(OUTPUT, real_type_for(type), c.rows);
    if (grad_type)
        c.grad = grad_type == type && draw(2) ? in_place(c.x)
                                              : ARRAY(OUTPUT, grad_type, c.rows, c.classes);
    options.device_grad_scale = spoil() ? ARRAY(INPUT, CTCK_FLOAT32, 1) : NULL;
    call_and_count(&c, options);
}

/* Each index is in range and new, and each value is the one at its index. */
static void check_row(const row_call *c, int64_t row) {
    int64_t k = c->which == TOPK ? c->indices->shape[1] : 1, classes = c->x->shape[1];
    int64_t bytes = type_bytes(c->x->type);
    bool *seen = calloc((size_t)classes + 1, sizeof *seen);
    for (int64_t j = 0; j < k; j++) {
        int64_t index = ELEMENT(int64_t, c->indices, row, j, 0, 0);
        REQUIRE(index >= 0 && index < classes && !seen[index]);
        seen[index] = true;
        const ctck_array *v = c->values;
        REQUIRE(!v ||
                !memcmp((char *)v->data + (row * v->strides[0] + j * v->strides[1]) * bytes,
                        rows_from(rows_of_matrix(c->x), row).data + index * bytes, (size_t)bytes));
    }
    free(seen);
}

void fuzz_selection(void) {
    int type = CTCK_FLOAT16 + (int)draw(12);
    row_call c = draw_rows(ONE_OF(function, ARGMAX, ARGMIN, TOPK, TOPK, ACCURACY), type, 0);
    c.k = draw_size(c.classes + spoil());
    size_t bytes;
    checked(ctck_classify_workspace(draw_context(), (int32_t)integer_or_odd(type),
                                    integer_or_odd(c.classes), c.k, &bytes));
    if (c.which == ACCURACY) {
        c.k = integer_or_odd(c.k);
        call_and_count(&c, draw_labels(&c));
        return;
    }
    ctck_topk_options options = {sizeof options, (int32_t)draw(2), (int32_t)draw(2)};
    c.options = SIZED(options);
    int64_t shape[] = {c.rows, c.k};
    c.indices = draw_array(OUTPUT, CTCK_INT64, 1 + (c.which == TOPK), shape);
    c.values = draw(4) ? draw_array(OUTPUT, type, 1 + (c.which == TOPK), shape) : NULL;
    if (call_twice(call_rows, &c) == CTCK_OK)
        for (int64_t row = 0; row < c.x->shape[0]; row++)
            check_row(&c, row);
}
