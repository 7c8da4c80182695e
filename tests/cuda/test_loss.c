/* What is particular to the loss on a GPU: its plans, where arguments lie, streams and graphs. */
#include <math.h>
#include <string.h>

#include "device.h"
#include "failures.h"
#include "mirror.h"
#include "reference.h"

enum { ITEMS = 5, CLASSES = 7 };

typedef struct {
    int type;
    int64_t frames, labels;
    ctck_array scores, targets, input_lengths, target_lengths;
} batch;

typedef struct {
    ctck_array loss, grad, status;
} result;

/* Item 0 is of full size. Item 1 has a needed class at -1e30, and so runs in float64. */
static batch random_batch(int type, int64_t frames, int64_t labels) {
    problem p = random_problem(type, CTCK_LOGITS, ITEMS * frames, CLASSES, 0, 3);
    int64_t *targets = guarded(ITEMS * labels * 8), *lengths = guarded(2 * ITEMS * 8);
    for (int64_t item = 0; item < ITEMS; item++) {
        lengths[item] = item < 2 ? frames - item : random_below(frames + 1);
        lengths[ITEMS + item] = item < 2 ? labels - item : random_below(labels + 1);
        for (int64_t i = 0; i < lengths[ITEMS + item]; i++)
            targets[item * labels + i] = 1 + random_below(CLASSES - 1);
    }
    for (int64_t t = 0; t < frames; t++)
        set_number(type, p.scores, (frames + t) * CLASSES + targets[labels], -1e30);
    return (batch){type,
                   frames,
                   labels,
                   ctck_array_3d(p.scores, type, ITEMS, frames, CLASSES),
                   ctck_array_2d(targets, CTCK_INT64, ITEMS, labels),
                   ctck_array_1d(lengths, CTCK_INT64, ITEMS),
                   ctck_array_1d(lengths + ITEMS, CTCK_INT64, ITEMS)};
}

static result room_for(const batch *b) {
    return (result){
        ctck_array_1d(guarded(ITEMS * type_bytes(b->type)), b->type, ITEMS),
        ctck_array_3d(guarded((int64_t)bytes_in(&b->scores)), b->type, ITEMS, b->frames, CLASSES),
        ctck_array_1d(guarded(ITEMS * 4), CTCK_INT32, ITEMS)};
}

static void check_same_bits(const result *a, const result *b) {
    CHECK(same_bytes(&a->loss, &b->loss) && same_bytes(&a->grad, &b->grad) &&
              same_bytes(&a->status, &b->status),
          "the bits differ");
}

enum { TARGETS = 1, INPUT_LENGTHS = 2, TARGET_LENGTHS = 4, ALL = 7, IN_PLACE = 8 };

/* `how` says which integers lie on the device. A plan gets a workspace of just its size. */
static result run(const batch *b, const ctck_loss_plan *plan, int how) {
    result r = room_for(b);
    memcpy(r.grad.data, b->scores.data, how & IN_PLACE ? bytes_in(&r.grad) : 0);
    const ctck_array *scores = how & IN_PLACE ? &r.grad : &b->scores, *targets = &b->targets,
                     *frames = &b->input_lengths, *labels = &b->target_lengths, *loss = &r.loss,
                     *grad = &r.grad, *status = &r.status;
    MIRROR(m, NULL, 4, &scores, &targets, &frames, &labels, &loss, &grad, &status);
    char *block = plan ? device_allocate(plan->workspace_bytes + 3) : NULL;
    m.context.workspace = plan ? block + 3 : NULL;
    m.context.workspace_bytes = plan ? plan->workspace_bytes : 0;
    ctck_loss_options options = {.size = sizeof options, .plan = plan};
    CHECK_OK(finish_mirror(
        &m, ctck_ctc_loss(&m.context, &options, scores, how & TARGETS ? targets : &b->targets,
                          how & INPUT_LENGTHS ? frames : &b->input_lengths,
                          how & TARGET_LENGTHS ? labels : &b->target_lengths, loss, grad, status)));
    device_release(block);
    return r;
}

static void check_against_the_cpu(const batch *b, const result *found) {
    result cpu = room_for(b);
    CHECK_OK(ctck_ctc_loss(NULL, NULL, &b->scores, &b->targets, &b->input_lengths,
                           &b->target_lengths, &cpu.loss, &cpu.grad, &cpu.status));
    CHECK(same_bytes(&cpu.status, &found->status), "statuses");
    double bound = b->type == CTCK_FLOAT64 ? 1e-9 : 1e-6;
    for (int64_t i = 0; i < ITEMS; i++) {
        double ours = get_number(b->type, found->loss.data, i);
        double theirs = get_number(b->type, cpu.loss.data, i);
        CHECK(ours == theirs || fabs(ours - theirs) <= bound * theirs, "%g, not %g", ours, theirs);
    }
    for (int64_t i = 0; i < ITEMS * b->frames * CLASSES; i++)
        CHECK(fabs(get_number(b->type, found->grad.data, i) -
                   get_number(b->type, cpu.grad.data, i)) <= 20 * bound,
              "element %d", (int)i);
}

static ctck_loss_plan problem_of(const batch *b) {
    return (ctck_loss_plan){.size = sizeof(ctck_loss_plan),
                            .batch = ITEMS,
                            .max_time = b->frames,
                            .max_label = b->labels,
                            .classes = CLASSES,
                            .type = b->type,
                            .grad_type = b->type,
                            .device = CTCK_DEVICE_CUDA};
}

static void every_plan_gives_the_same_bits(int type, int64_t frames, int64_t labels, int rounds) {
    batch b = random_batch(type, frames, labels);
    result expected = run(&b, NULL, ALL);
    check_against_the_cpu(&b, &expected);
    for (int round = 0; round < rounds; round++) {
        ctck_loss_plan plan = problem_of(&b);
        plan.max_time += round % 3 * 50;
        plan.max_label += round % 3 * 9;
        plan.parallel_batch = 1 + random_below(ITEMS);
        plan.parallel_label = 1 + labels / 360 + random_below(3);
        plan.serial_time = (int64_t)RANDOM_OF(1, 2, 3, 7, 30);
        plan.levels = 1 + (int32_t)random_below(3);
        plan.reduced_classes = round % 4 ? CTCK_YES : CTCK_NO;
        CHECK_OK(ctck_plan_ctc_loss(NULL, NULL, &plan));
        result found = run(&b, &plan, round % 2 ? ALL | IN_PLACE : 0);
        check_same_bits(&found, &expected);
    }
    free_guarded();
}

static void a_memory_limit_holds(void) {
    batch b = random_batch(CTCK_FLOAT32, 300, 20);
    ctck_loss_plan plan = problem_of(&b);
    ctck_plan_options limit = {.size = sizeof limit, .memory_limit = 1};
    CHECK(ctck_plan_ctc_loss(NULL, &limit, &plan) == CTCK_ERROR_VALUE, "fits a byte");
    limit.memory_limit = least_workspace() - 1;
    CHECK(ctck_plan_ctc_loss(NULL, &limit, &plan) == CTCK_ERROR_VALUE, "fits below the least");
    limit.memory_limit++;
    CHECK_OK(ctck_plan_ctc_loss(NULL, &limit, &plan));
    CHECK(plan.workspace_bytes == limit.memory_limit && plan.serial_time > 1, "not the least");
    result found = run(&b, &plan, 0), expected = run(&b, NULL, 0);
    check_same_bits(&found, &expected);
    free_guarded();
}

static void flatten(batch *b) {
    int64_t *targets = b->targets.data, *lengths = b->target_lengths.data, count = 0;
    for (int64_t item = 0; item < ITEMS; count += lengths[item++])
        memmove(targets + count, targets + item * b->labels, (size_t)lengths[item] * 8);
    b->targets = ctck_array_1d(targets, CTCK_INT64, count);
}

/* The longer one needs several uploads, and has more labels than frames. */
static void integers_may_lie_anywhere(int64_t labels) {
    batch b = random_batch(CTCK_FLOAT32, 30, labels);
    ((int64_t *)b.target_lengths.data)[ITEMS - 1] = 9;
    for (int64_t i = 0; i < 9; i++)
        ((int64_t *)b.targets.data)[(ITEMS - 1) * labels + i] = 1 + i % 3;
    result expected = run(&b, NULL, 0);
    check_against_the_cpu(&b, &expected);
    for (int flat = 0; flat < 2; flat++) {
        if (flat)
            flatten(&b);
        for (int how = 0; how <= ALL; how++) {
            result found = run(&b, NULL, how);
            check_same_bits(&found, &expected);
        }
    }
    free_guarded();
}

static void a_bad_argument_on_the_device_spoils_its_item_alone(void) {
    batch b = random_batch(CTCK_FLOAT32, 20, 6);
    result expected = run(&b, NULL, ALL);
    int64_t *places[] = {(int64_t *)b.targets.data + 5, b.input_lengths.data,
                         b.target_lengths.data};
    const int64_t values[][4] = {{0, -1, CLASSES, (INT64_C(1) << 32) + 1},
                                 {21, -1, INT64_MIN, (INT64_C(1) << 32) + 1},
                                 {7, -1, INT64_MAX, (INT64_C(1) << 32) + 1}};
    for (int i = 0; i < 12; i++) {
        int64_t before = *places[i / 4];
        *places[i / 4] = values[i / 4][i % 4];
        result found = run(&b, NULL, i < 4 && i % 2 ? TARGET_LENGTHS : ALL);
        *places[i / 4] = before;
        CHECK(*(int32_t *)found.status.data == CTCK_ITEM_BAD_ARGUMENT, "case %d", i);
        CHECK(isnan(*(float *)found.loss.data), "case %d", i);
        for (int j = 0; j < 20 * CLASSES; j++)
            CHECK(isnan(((float *)found.grad.data)[j]), "case %d", i);
        memcpy(found.status.data, expected.status.data, 4);
        memcpy(found.loss.data, expected.loss.data, 4);
        memcpy(found.grad.data, expected.grad.data, sizeof(float) * 20 * CLASSES);
        check_same_bits(&found, &expected);
    }
    flatten(&b);
    --*places[2];
    result found = run(&b, NULL, ALL);
    for (int item = 0; item < ITEMS; item++)
        CHECK(((int32_t *)found.status.data)[item] == CTCK_ITEM_BAD_ARGUMENT, "a wrong sum passed");
    free_guarded();
}

/* The graph keeps the targets that the host had, and reads the scores that the device has. */
static void a_call_can_be_captured(void) {
    batch b = random_batch(CTCK_FLOAT32, 40, 10), later = b;
    later.scores = random_batch(CTCK_FLOAT32, 40, 10).scores;
    result expected = run(&later, NULL, 0), r = room_for(&b);
    const ctck_array *scores = &b.scores, *loss = &r.loss, *grad = &r.grad, *status = &r.status;
    MIRROR(m, NULL, 1, &scores, &loss, &grad, &status);
    void *stream = m.context.stream;
    m.context.workspace = device_allocate(m.context.workspace_bytes = 1 << 20);
    graph_begin(stream);
    CHECK_OK(ctck_ctc_loss(&m.context, NULL, scores, &b.targets, &b.input_lengths,
                           &b.target_lengths, loss, grad, status));
    void *graph = graph_end(stream);
    memset(b.targets.data, 0, bytes_in(&b.targets));
    graph_launch(graph, stream);
    stream_copy(stream, scores->data, later.scores.data, bytes_in(scores));
    graph_launch(graph, stream);
    finish_mirror(&m, CTCK_OK);
    check_same_bits(&r, &expected);
    graph_destroy(graph);
    device_release(m.context.workspace);
    free_guarded();
}

static void mixed_devices_are_refused(void) {
    batch b = random_batch(CTCK_FLOAT32, 20, 6);
    result r = room_for(&b);
    const ctck_array *scores = &b.scores, *labels = &b.target_lengths, *loss = &r.loss;
    MIRROR(m, NULL, 2, &scores, &labels, &loss);
#define LOSS(options, scores, labels, loss)                                                        \
    ctck_ctc_loss(&m.context, options, scores, &b.targets, NULL, labels, loss, NULL, NULL)
    CHECK_FAILS(LOSS(NULL, scores, labels, &r.loss), CTCK_ERROR_TYPE, "loss is on the CPU");
    CHECK_FAILS(LOSS(NULL, &b.scores, labels, &r.loss), CTCK_ERROR_TYPE, "lengths is on a GPU");
    ctck_loss_plan plan = problem_of(&b);
    plan.device = CTCK_DEVICE_CPU;
    CHECK_OK(ctck_plan_ctc_loss(NULL, NULL, &plan));
    ctck_loss_options options = {.size = sizeof options, .plan = &plan};
    CHECK_FAILS(LOSS(&options, scores, labels, loss), CTCK_ERROR_VALUE, "for scores on the CPU");
    ledger l = {.failing = 1};
    ctck_context starved = context_of(&l);
    CHECK_FAILS(ctck_ctc_loss(&starved, NULL, scores, &b.targets, NULL, labels, loss, NULL, NULL),
                CTCK_ERROR_MEMORY, "could not allocate");
    m.arrays[0].device_index = m.arrays[1].device_index = 99;
    CHECK_FAILS(LOSS(NULL, scores, labels, loss), CTCK_ERROR_TYPE, "loss is on GPU 0");
    m.arrays[2].device_index = 99;
    CHECK_FAILS(LOSS(NULL, scores, labels, loss), CTCK_ERROR_DEVICE, "GPU 99: ");
    CHECK_FAILS(ctck_align(NULL, NULL, scores, &b.targets, NULL, NULL, NULL), CTCK_ERROR_TYPE,
                "runs on the CPU");
    finish_mirror(&m, CTCK_OK);
    free_guarded();
}

int main(void) {
    start_test();
    every_plan_gives_the_same_bits(CTCK_FLOAT32, 150, 40, 12);
    every_plan_gives_the_same_bits(CTCK_FLOAT64, 97, 33, 6);
    every_plan_gives_the_same_bits(CTCK_FLOAT32, 531, 400, 2);
    /* After an odd number of groups, item 1's second sweep starts where its first one ended. */
    every_plan_gives_the_same_bits(CTCK_FLOAT32, 81, 35, 1);
    a_memory_limit_holds();
    integers_may_lie_anywhere(9);
    integers_may_lie_anywhere(3000);
    a_bad_argument_on_the_device_spoils_its_item_alone();
    a_call_can_be_captured();
    mixed_devices_are_refused();
    return 0;
}
