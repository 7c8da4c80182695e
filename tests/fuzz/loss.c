/* The loss and its plans. */
#include <string.h>

#include "check.h"
#include "operators.h"

static int64_t draw_choice(int64_t most) { return integer_or_odd(draw(2) ? 0 : draw_size(most)); }

static void draw_choices(ctck_loss_plan *plan, int64_t items, int64_t frames, int64_t labels) {
    plan->partials =
        (int32_t)integer_or_odd(ONE_OF(int, 0, CTCK_FLOAT16, CTCK_FLOAT32, CTCK_FLOAT64));
    plan->parallel_batch = draw_choice(min64(items, 2));
    plan->parallel_time = draw_choice(min64(frames, 3));
    plan->parallel_label = draw_choice(min64(labels, 3));
    plan->serial_batch = draw_choice(items / 2);
    plan->serial_time = draw_choice(frames);
    plan->levels = (int32_t)draw_choice(4);
    plan->reduced_classes = (int32_t)draw_choice(2);
}

/* Returns null if the plan is refused. */
static ctck_loss_plan *complete(ctck_loss_plan wanted, bool measure) {
    ctck_plan_options options = {sizeof options, draw(2) ? 0 : (size_t)draw_size(INT64_C(1) << 40),
                                 real_or_odd(0), measure};
    options.memory_limit = (size_t)integer_or_odd((int64_t)options.memory_limit);
    ctck_loss_plan *plan = SIZED(wanted), before;
    size_t bytes = plan && plan->size <= sizeof before ? plan->size : 0;
    memcpy(&before, plan ? plan : &wanted, bytes);
    const ctck_context *context = measure ? plain_context() : draw_context();
    if (checked(ctck_plan_ctc_loss(context, SIZED(options), plan)) != CTCK_OK) {
        REQUIRE(!bytes || !memcmp(&before, plan, bytes));
        return NULL;
    }
    if (plan->size < sizeof *plan)
        return NULL;
    REQUIRE(plan->estimated_seconds >= 0 && isfinite(plan->estimated_seconds));
    REQUIRE(!options.memory_limit || plan->workspace_bytes <= options.memory_limit);
    REQUIRE(!wanted.serial_time || plan->serial_time == wanted.serial_time);
    size_t capacity = spoil() ? (size_t)draw(1024) : 2048;
    char *text = case_memory(capacity);
    if (checked(ctck_describe_loss_plan(plan, text, capacity)) == CTCK_OK)
        REQUIRE(strlen(text) < capacity);
    else
        REQUIRE(capacity < 2048);
    return plan;
}

/* A stored plan may come back with any choices. */
static void tamper(ctck_loss_plan *plan) {
    *ONE_OF(int64_t *, &plan->parallel_batch, &plan->parallel_time, &plan->parallel_label,
            &plan->serial_batch, &plan->serial_time, &plan->threads) = draw_choice(8);
    plan->levels = draw(2) ? plan->levels : (int32_t)draw_size(40);
    plan->workspace_bytes = (size_t)odd_integer();
    plan->estimated_seconds = odd_real();
    checked(ctck_describe_loss_plan(plan, case_memory(2048), 2048));
}

void fuzz_plan(void) {
    bool measure = !draw(64);
    int64_t most = measure ? 9 : MAX_LENGTH;
    int64_t items = draw_size(most), frames = draw_size(most), labels = draw_size(most);
    ctck_loss_plan wanted = {sizeof wanted, items, frames, labels,
                             .classes = draw_size(min64(most, MAX_CLASSES))};
    if (!measure && spoil())
        *ONE_OF(int64_t *, &wanted.batch, &wanted.max_time, &wanted.max_label, &wanted.classes) =
            odd_integer();
    wanted.type = (int32_t)integer_or_odd(floating_type());
    wanted.grad_type = (int32_t)integer_or_odd(draw(5));
    wanted.kind = (int32_t)integer_or_odd(draw(3));
    wanted.device = integer_or_odd(!draw(4));
    if (draw(2))
        draw_choices(&wanted, items, frames, labels);
    ctck_loss_plan *plan = complete(wanted, measure);
    if (plan)
        tamper(plan);
}

typedef struct {
    batch b;
    ctck_loss_options *options;
    ctck_array *loss, *grad, *status, *direction;
} loss_call;

static ctck_status call_loss(const ctck_context *context, void *argument) {
    const loss_call *c = argument;
    return ctck_ctc_loss(context, c->options, c->b.scores, c->b.targets, c->b.input_lengths,
                         c->b.target_lengths, c->loss, c->grad, c->status);
}

static void check_item(const loss_call *c, const ctck_loss_options *options, int64_t item) {
    double loss = get_number(c->loss->type, c->loss->data, item * c->loss->strides[0]);
    int32_t status = ELEMENT(int32_t, c->status, item, 0, 0, 0);
    REQUIRE(status >= CTCK_ITEM_OK && status <= CTCK_ITEM_BAD_NUMBER);
    REQUIRE(isnan(loss) == (status == CTCK_ITEM_BAD_NUMBER));
    REQUIRE(status != CTCK_ITEM_INFEASIBLE || loss == (options->zero_infinity ? 0 : INFINITY));
    REQUIRE(status != CTCK_ITEM_OK || labels_in(&c->b, item) <= frames_in(&c->b, item));
    REQUIRE(options->kind != CTCK_LOGITS || options->delay_penalty != 0 || !(loss < 0));
    for (int64_t frame = 0; c->grad && frame < c->grad->shape[1]; frame++) {
        double value = ctck_number_at(rows_of_item(c->grad, item), frame,
                                      (int64_t)(noise() % (uint64_t)c->grad->shape[2]));
        if (frame >= frames_in(&c->b, item) || status == CTCK_ITEM_INFEASIBLE)
            REQUIRE(value == 0);
        else
            REQUIRE(isnan(value) == (status == CTCK_ITEM_BAD_NUMBER));
    }
}

void fuzz_loss(void) {
    loss_call c = {.b = draw_scores()};
    const batch *b = &c.b;
    draw_targets(&c.b, false);
    int grad_type = (int)draw(5);
    c.loss = ARRAY(OUTPUT, real_type_for(b->type), b->items);
    c.status = draw(8) ? ARRAY(OUTPUT, CTCK_INT32, b->items) : NULL;
    if (grad_type)
        c.grad = grad_type == b->type && draw(2)
                     ? in_place(b->scores)
                     : ARRAY(OUTPUT, grad_type, b->items, b->frames, b->classes);
    ctck_loss_options options = {
        sizeof options,   NULL,
        b->blank,         (int32_t)b->kind,
        (int16_t)draw(2), (int16_t)draw(2),
        !draw(4),         real_or_odd(ONE_OF(double, 0, 0, 0, 0.01, -3, 1e4))};
    if (draw(4)) {
        ctck_loss_plan wanted = {sizeof wanted,
                                 b->items + draw(2),
                                 b->frames + draw_size(20),
                                 b->labels + draw_size(20),
                                 b->classes,
                                 b->type,
                                 grad_type ? grad_type : (int)draw(5),
                                 .kind = options.kind};
        draw_choices(&wanted, b->items, b->frames, b->labels);
        ctck_loss_plan *plan = complete(wanted, false);
        if (plan && !draw(4))
            tamper(plan);
        options.plan = plan;
    }
    c.options = SIZED(options);
    if (call_twice(call_loss, &c) == CTCK_OK && c.status)
        for (int64_t item = 0; item < c.loss->shape[0]; item++)
            check_item(&c, &options, item);
}

static ctck_status call_hessian(const ctck_context *context, void *argument) {
    const loss_call *c = argument;
    return ctck_ctc_hessian_product(context, c->options, c->b.scores, c->b.targets,
                                    c->b.input_lengths, c->b.target_lengths, c->direction, c->grad);
}

void fuzz_hessian(void) {
    loss_call c = {.b = draw_scores()};
    const batch *b = &c.b;
    draw_targets(&c.b, false);
    c.direction = ARRAY(INPUT, CTCK_FLOAT64, b->items, b->frames, b->classes);
    fill_scores(c.direction, CTCK_LOGITS);
    c.grad = ARRAY(OUTPUT, CTCK_FLOAT64, b->items, b->frames, b->classes);
    ctck_loss_options options = {sizeof options,
                                 NULL,
                                 b->blank,
                                 (int32_t)b->kind,
                                 .keep_repeats = draw(2),
                                 .delay_penalty = real_or_odd(0)};
    c.options = SIZED(options);
    call_twice(call_hessian, &c);
}
