/* Every plan gives the same bits, in exactly its workspace, however its workers are run. */
#include <math.h>
#include <pthread.h>
#include <string.h>

#include "failures.h"
#include "reference.h"

typedef void task_function(void *argument, int32_t index);

static void one_by_one_backwards(void *user, int32_t count, task_function *task, void *argument) {
    (void)user;
    while (count--)
        task(argument, count);
}

typedef struct {
    task_function *task;
    void *argument;
    int32_t first, count;
} share;

static void *run_share(void *argument) {
    const share *s = argument;
    for (int32_t index = s->first; index < s->count; index += 2)
        s->task(s->argument, index);
    return NULL;
}

/* Fewer threads than tasks, and neither is the caller's. */
static void on_two_threads(void *user, int32_t count, task_function *task, void *argument) {
    (void)user;
    share shares[2] = {{task, argument, 0, count}, {task, argument, 1, count}};
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        CHECK(pthread_create(&threads[i], NULL, run_share, &shares[i]) == 0, "no thread");
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
}

static size_t least_for(const ctck_context *context, ctck_loss_plan plan) {
    ctck_plan_options options = {.size = sizeof options, .memory_limit = 1};
    CHECK(ctck_plan_ctc_loss(context, &options, &plan) == CTCK_ERROR_VALUE, "one byte was enough");
    return least_workspace();
}

static ctck_loss_plan random_plan(ctck_loss_plan plan) {
    plan.parallel_batch = 1 + random_below(plan.batch);
    plan.parallel_time = 1 + random_below(min64(plan.max_time, 5));
    plan.parallel_label = 1 + random_below(min64(plan.max_label, 3));
    plan.serial_batch = 1 + random_below(ceil_div(plan.batch, plan.parallel_batch));
    plan.serial_time = random_below(min64(plan.max_time, (int64_t)RANDOM_OF(4, 30)));
    plan.reduced_classes = (int32_t)random_below(3);
    ctck_context context = {.size = sizeof context, .threads = 64};
    ctck_plan_options options = CTCK_INIT(ctck_plan_options);
    if (random_below(2))
        options.memory_limit = least_for(&context, plan);
    CHECK_OK(ctck_plan_ctc_loss(&context, &options, &plan));
    return plan;
}

/* Makes each item's frames spell its labels at an even pace, as a trained model's would, but for
 * some that are not heard. */
static void make_trained(const problem *p, int64_t frames, int64_t labels, int64_t unheard) {
    int64_t items = p->frames / frames, gap = random_below(labels + 1);
    for (int64_t item = 0; item < items; item++) {
        for (int64_t t = 0, next = 0; t < frames; t++) {
            bool emits = next < labels && t >= next * frames / labels;
            bool heard = emits && (next < gap || next >= gap + unheard);
            int64_t best = heard ? p->target[item * labels + next] : p->blank;
            next += emits;
            for (int64_t class = 0; class < p->classes; class++) {
                double logit = class == best ? 0 : random_normal() - 12;
                set_number(p->type, p->scores, (item * frames + t) * p->classes + class,
                           p->kind == CTCK_PROBS ? exp(logit) : logit);
            }
        }
    }
}

/* Of a plan that stores the whole lattice, a trained model's item writes little. */
static void check_that_states_are_skipped(int64_t unheard) {
    enum { FRAMES = 3000, LABELS = 1000, CLASSES = 20 };
    problem p = random_problem(CTCK_FLOAT32, CTCK_LOGITS, FRAMES, CLASSES, LABELS, 1);
    make_trained(&p, FRAMES, LABELS, unheard);
    ctck_loss_plan plan = {sizeof plan,     1, FRAMES, LABELS, CLASSES, CTCK_FLOAT32, CTCK_FLOAT32,
                           .serial_time = 1};
    CHECK_OK(ctck_plan_ctc_loss(NULL, NULL, &plan));
    unsigned char *workspace = guarded((int64_t)plan.workspace_bytes);
    ctck_context context = {
        .size = sizeof context, .workspace = workspace, .workspace_bytes = plan.workspace_bytes};
    ctck_loss_options options = {.size = sizeof options, .plan = &plan, .blank = p.blank};
    ctck_array scores = ctck_array_3d(p.scores, CTCK_FLOAT32, 1, FRAMES, CLASSES);
    ctck_array targets = ctck_array_2d(p.target, CTCK_INT32, 1, LABELS);
    ctck_array loss = ctck_array_1d(&(float){0}, CTCK_FLOAT32, 1);
    CHECK_OK(
        ctck_ctc_loss(&context, &options, &scores, &targets, NULL, NULL, &loss, &scores, NULL));
    size_t written = 0;
    for (size_t i = 0; i < plan.workspace_bytes; i += ALIGNMENT)
        written += workspace[i] != 0xff ? ALIGNMENT : 0;
    CHECK(written < plan.workspace_bytes / 6, "%zu of %zu bytes", written, plan.workspace_bytes);
    free_guarded();
}

static void check_one_problem(void) {
    int64_t items = 1 + random_below(3),
            frames = 1 + random_below((int64_t)RANDOM_OF(40, 900, 900));
    int64_t labels = random_below(frames / 2 + 1), classes = (int64_t)RANDOM_OF(3, 20, 140);
    int type = CTCK_FLOAT16 + (int)random_below(4), kind = (int)random_below(3);
    int real = real_type_for(type);
    problem p = random_problem(type, kind, items * frames, classes, items * labels, 2);
    bool trained = random_below(2);
    if (trained)
        make_trained(&p, frames, labels, (int64_t)RANDOM_OF(0, 10, 50));
    /* A needed class that is masked sends the first item to float64. */
    for (int64_t t = 0, masked = labels && random_below(3) == 0; masked && t < frames; t++)
        set_number(type, p.scores, t * classes + p.target[0], kind == CTCK_PROBS ? 0 : -1e30);
    int64_t frame_counts[3], label_counts[3], bytes = items * frames * classes * type_bytes(type);
    for (int64_t item = 0; item < items; item++) {
        frame_counts[item] = frames - random_below(item * frames / (trained ? 50 : 2));
        label_counts[item] = labels - random_below(item * labels / (trained ? 50 : 2));
    }
    ctck_array targets = ctck_array_2d(p.target, CTCK_INT32, items, labels);
    ctck_array input_lengths = ctck_array_1d(frame_counts, CTCK_INT64, items);
    ctck_array target_lengths = ctck_array_1d(label_counts, CTCK_INT64, items);
    ctck_loss_plan problem_only = {
        sizeof problem_only,
        items,
        frames,
        labels,
        classes,
        type,
        type,
        kind,
        .partials = (int32_t)RANDOM_OF(CTCK_FLOAT16, CTCK_FLOAT32, CTCK_FLOAT64)};
    void *first_loss = NULL, *first_grad = NULL;
    for (int round = 0; round < 4; round++) {
        ctck_loss_plan plan = problem_only;
        if (round)
            plan = random_plan(plan);
        else
            CHECK_OK(ctck_plan_ctc_loss(NULL, NULL, &plan));
        ledger l = {0};
        ctck_context context = context_of(&l);
        context.parallel_for = round == 1   ? one_by_one_backwards
                               : round == 2 ? on_two_threads
                                            : NULL;
        context.workspace = guarded((int64_t)plan.workspace_bytes);
        context.workspace_bytes = plan.workspace_bytes;
        ctck_loss_options options = {
            .size = sizeof options, .plan = &plan, .blank = p.blank, .kind = kind};
        ctck_array loss = ctck_array_1d(guarded(items * type_bytes(real)), real, items);
        ctck_array grad = ctck_array_3d(guarded(bytes), type, items, frames, classes),
                   scores = grad;
        if (round && random_below(2))
            memcpy(grad.data, p.scores, (size_t)bytes);
        else
            scores.data = p.scores;
        CHECK_OK(ctck_ctc_loss(&context, &options, &scores, &targets, &input_lengths,
                               &target_lengths, &loss, &grad, NULL));
        CHECK(!l.allocations, "a call with a workspace allocated");
        first_loss = round ? first_loss : loss.data;
        first_grad = round ? first_grad : grad.data;
        char text[2048];
        CHECK_OK(ctck_describe_loss_plan(&plan, text, sizeof text));
        CHECK(!memcmp(loss.data, first_loss, (size_t)(items * type_bytes(real))), "%s", text);
        CHECK(!memcmp(grad.data, first_grad, (size_t)bytes), "%s", text);
    }
    free_guarded();
}

int main(void) {
    start_test();
    for (int round = 0; round < 60; round++)
        check_one_problem();
    check_that_states_are_skipped(0);
    check_that_states_are_skipped(10);
    return 0;
}
