#include "ctc/loss/measure.h"

#include <math.h>
#include <string.h>

#include "base/context.h"
#include "base/status.h"
#include "base/workspace.h"
#include "os/threads.h"

/* The plans take turns, so that a busy moment does not fall on one alone. */
#define LEAST_ROUNDS 2
#define MOST_ROUNDS 20
#define ENOUGH_SECONDS 0.2

#define SCORES_BETWEEN_POLLS (1 << 20)

typedef struct {
    ctck_array scores, targets, loss, grad;
} trial;

static uint32_t next_random(uint64_t *state) {
    *state = *state * UINT64_C(6364136223846793005) + 1;
    return (uint32_t)(*state >> 32);
}

/* Numbers from 1/8 to 2, or their negatives for log-probabilities, made of random bits. */
static ctck_status make_scores(const ctck_context *context, const ctck_array *scores, int64_t count,
                               int kind, uint64_t *random) {
    for (int64_t i = 0; i < count; i++) {
        if (i % SCORES_BETWEEN_POLLS == 0)
            TRY(ctck_poll(context));
        uint32_t bits = (124U << 23) + (next_random(random) >> 7);
        uint32_t sign = kind == CTCK_PROBS ? 0 : 1U << 31, signed_bits = bits | sign;
        float value;
        memcpy(&value, &signed_bits, sizeof value);
        if (scores->type == CTCK_FLOAT64)
            ((double *)scores->data)[i] = value;
        else if (scores->type == CTCK_FLOAT32)
            ((float *)scores->data)[i] = value;
        else if (scores->type == CTCK_BFLOAT16)
            ((uint16_t *)scores->data)[i] = (uint16_t)(signed_bits >> 16);
        else
            ((uint16_t *)scores->data)[i] = (uint16_t)((bits - (112U << 23)) >> 13 | sign >> 16);
    }
    return CTCK_OK;
}

/* No label repeats the one before it, where there are classes enough. */
static void make_targets(int32_t *labels, int64_t count, int64_t classes, uint64_t *random) {
    for (int64_t i = 0, label = 0; i < count; i++) {
        label = (label + 1 + next_random(random) % max64(classes - 2, 1)) % (classes - 1);
        labels[i] = (int32_t)(1 + label);
    }
}

static ctck_status time_plans(const ctck_context *context, const trial *input,
                              ctck_shortlist *list) {
    for (int i = 0; i < list->count; i++)
        list->plans[i].estimated_seconds = INFINITY;
    double start = ctck_seconds_now();
    for (int round = 0; round < MOST_ROUNDS &&
                        (round < LEAST_ROUNDS || ctck_seconds_now() - start < ENOUGH_SECONDS);
         round++) {
        for (ctck_loss_plan *plan = list->plans; plan < list->plans + list->count; plan++) {
            ctck_loss_options options = {.size = sizeof options, .plan = plan, .kind = plan->kind};
            double before = ctck_seconds_now();
            TRY(ctck_ctc_loss(context, &options, &input->scores, &input->targets, NULL, NULL,
                              &input->loss, plan->grad_type ? &input->grad : NULL, NULL));
            plan->estimated_seconds = fmin(plan->estimated_seconds, ctck_seconds_now() - before);
        }
    }
    for (int i = 1; i < list->count; i++)
        if (list->plans[i].estimated_seconds < list->plans[0].estimated_seconds)
            list->plans[0] = list->plans[i];
    return CTCK_OK;
}

ctck_status ctck_measure_plans(const ctck_context *context, ctck_shortlist *list) {
    const ctck_loss_plan *problem = list->plans;
    int64_t batch = problem->batch, frames = problem->max_time, classes = problem->classes;
    int64_t labels = classes > 1 ? min64(problem->max_label, frames) : 0;
    size_t count = size_times((size_t)(batch * frames), classes), used = 0;
    size_t scores = reserve(&used, size_times(count, type_bytes(problem->type)));
    size_t grad =
        reserve(&used, size_times(count, problem->grad_type ? type_bytes(problem->grad_type) : 0));
    size_t targets = reserve(&used, size_times(sizeof(int32_t), batch * labels));
    size_t loss = reserve(&used, size_times(sizeof(double), batch));

    ctck_context own = *context;
    own.workspace = NULL;
    own.workspace_bytes = 0;
    ctck_workspace memory;
    TRY(ctck_acquire_workspace(&own, size_add(used, ALIGNMENT), &memory));
    trial input = {
        ctck_array_3d(memory.base + scores, problem->type, batch, frames, classes),
        ctck_array_2d(memory.base + targets, CTCK_INT32, batch, labels),
        ctck_array_1d(memory.base + loss, real_type_for(problem->type), batch),
        ctck_array_3d(memory.base + grad, problem->grad_type, batch, frames, classes),
    };
    uint64_t random = 1;
    ctck_status status = make_scores(&own, &input.scores, (int64_t)count, problem->kind, &random);
    if (status == CTCK_OK) {
        make_targets(input.targets.data, batch * labels, classes, &random);
        status = time_plans(&own, &input, list);
    }
    ctck_release_workspace(&own, memory);
    return status;
}
