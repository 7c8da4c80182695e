/* Sets of prefixes: making, scoring and extending them. docs/numerics.md has the mathematics. */
#include <inttypes.h>

#include "base/arguments.h"
#include "base/context.h"
#include "base/status.h"
#include "base/workspace.h"
#include "ctc/prefix/scorer.h"
#include "os/machine.h"
#include "os/team.h"
#include "simd/cpu.h"

#define SECONDS_TO_SCORE_A_FRAME 2e-10
#define SECONDS_TO_EXTEND_A_FRAME 5e-9

/* The candidates of one task. */
#define RUN_CANDIDATES 128

#define NO_LABEL (-1)

/* It refers to nothing in the scorer, so it may outlive it. */
struct ctck_prefix_state {
    ctck_context context; /* For its allocator. */
    uint64_t serial;      /* The scorer's. */
    int64_t count, length;
    double *rows;   /* Two for each prefix. */
    int32_t last[]; /* Each prefix's last label. */
};

/* The paths that spell a prefix on the frames before each frame. */
static double *total_row(const ctck_prefix_state *state, int64_t prefix) {
    return state->rows + 4 * prefix * state->length;
}

/* Those of them that end in the blank. */
static double *blank_row(const ctck_prefix_state *state, int64_t prefix) {
    return total_row(state, prefix) + 2 * state->length;
}

static ctck_status new_state(const ctck_context *context, const ctck_prefix_scorer *scorer,
                             int64_t count, ctck_prefix_state **state) {
    size_t each = size_add(size_times(4 * sizeof(double), scorer->length), sizeof(int32_t));
    size_t bytes = size_add(sizeof **state + ALIGNMENT, size_times(each, count));
    ctck_prefix_state *made = ctck_allocate(context, bytes);
    if (!made)
        return FAIL(CTCK_ERROR_MEMORY, "could not allocate %zu bytes for %" PRId64 " prefixes",
                    bytes, count);
    *made = (ctck_prefix_state){*context, scorer->serial, count, scorer->length,
                                aligned_from(made->last + count)};
    *state = made;
    return CTCK_OK;
}

void ctck_prefix_state_destroy(ctck_prefix_state *state) {
    if (!state)
        return;
    ctck_context context = state->context;
    ctck_release(&context, state);
}

static ctck_status check_state(const ctck_prefix_scorer *scorer, const ctck_prefix_state *state) {
    if (!scorer || !state)
        return FAIL(CTCK_ERROR_VALUE, "scorer or state is null");
    if (state->serial != scorer->serial)
        return FAIL(CTCK_ERROR_VALUE, "state was made by another scorer");
    return CTCK_OK;
}

ctck_status ctck_prefix_root(const ctck_context *context, const ctck_prefix_scorer *scorer,
                             ctck_prefix_state **state) {
    ctck_context ours;
    if (!scorer || !state)
        return FAIL(CTCK_ERROR_VALUE, "scorer or state is null");
    TRY(ctck_read_context(&ours, context));
    TRY(new_state(&ours, scorer, 1, state));
    (*state)->last[0] = NO_LABEL;
    double *total = total_row(*state, 0), *blank = blank_row(*state, 0), log2_blanks = 0;
    float_mode before = enter_float_mode();
    for (int64_t t = 0, length = scorer->length; t < length; t++) {
        total[length + t] = blank[length + t] = floor(log2_blanks);
        total[t] = blank[t] = exp2(log2_blanks - floor(log2_blanks));
        log2_blanks = fmax(log2_blanks + column_of(scorer, scorer->blank)[t], PREFIX_ZERO);
    }
    leave_float_mode(before);
    return CTCK_OK;
}

ctck_status ctck_prefix_final(const ctck_prefix_scorer *scorer, const ctck_prefix_state *state,
                              const ctck_array *scores) {
    TRY(check_state(scorer, state));
    TRY(ctck_check_output_array(scores, "scores", 1, ONLY(CTCK_FLOAT64), &state->count, NULL));
    float_mode before = enter_float_mode();
    for (int64_t prefix = 0; prefix < state->count; prefix++) {
        const double *end = total_row(state, prefix) + scorer->frames;
        double power = end[state->length];
        ELEMENT(double, scores, prefix, 0, 0, 0) =
            power < FLOAT64_LEAST_EXPONENT ? -INFINITY
                                           : power * log(2) + log(*end) + scorer->log_factor;
    }
    leave_float_mode(before);
    return CTCK_OK;
}

/* A call's loop, over a state. */
typedef struct {
    const ctck_prefix_scorer *scorer;
    const ctck_prefix_state *state;
    const ctck_array *candidates, *scores; /* To score. */
    const ctck_array *parents;             /* To extend, with `next`. */
    ctck_prefix_state *next;
    ctck_task *task;
    int64_t tasks, workers;
    ctck_team *team;
} loop;

static void lead(ctck_team *team, void *argument) {
    loop *l = argument;
    l->team = team;
    ctck_team_for(team, l->tasks, l->workers, l->task, l);
}

static ctck_status run(const ctck_context *context, loop *l, double seconds_a_frame) {
    double seconds = seconds_a_frame * (double)l->scorer->length;
    l->workers = min64(ctck_workers_worth(context, seconds), max64(l->tasks, 1));
    return ctck_team_run(context, l->workers, lead, l);
}

static int64_t candidate_offset(const ctck_array *candidates, int64_t prefix, int64_t position) {
    return prefix * candidates->strides[0] + position * candidates->strides[1];
}

static void score_task(void *argument, int64_t task, int64_t worker) {
    (void)worker;
    const loop *l = argument;
    const ctck_prefix_scorer *scorer = l->scorer;
    if (ctck_team_poll(l->team))
        return;
    int64_t prefix = task % l->state->count, first = task / l->state->count * RUN_CANDIDATES;
    int64_t count = min64(l->scores->shape[1] - first, RUN_CANDIDATES);
    int32_t classes[RUN_CANDIDATES] = {0};
    double scores[RUN_CANDIDATES];
    for (int64_t k = 0; k < count; k++)
        classes[k] =
            (int32_t)(l->candidates ? integer_at(l->candidates,
                                                 candidate_offset(l->candidates, prefix, first + k))
                                    : first + k);
    scorer->kernels->score(total_row(l->state, prefix), scorer->columns, scorer->length, classes,
                           count, scores);
    for (int64_t k = 0; k < count; k++) {
        /* A label that repeats needs a blank before it. */
        if (classes[k] == l->state->last[prefix])
            scorer->kernels->score(blank_row(l->state, prefix), scorer->columns, scorer->length,
                                   classes + k, 1, scores + k);
        ELEMENT(double, l->scores, prefix, first + k, 0, 0) =
            classes[k] == scorer->blank ? -INFINITY : scores[k] + scorer->log_factor;
    }
}

static ctck_status check_candidates(const ctck_array *candidates, int64_t classes) {
    for (int64_t prefix = 0; prefix < candidates->shape[0]; prefix++) {
        for (int64_t position = 0; position < candidates->shape[1]; position++) {
            int64_t offset = candidate_offset(candidates, prefix, position);
            int64_t class = integer_at(candidates, offset);
            if (class < 0 || class >= classes)
                return FAIL(CTCK_ERROR_VALUE,
                            "candidates: prefix %" PRId64 ", position %" PRId64
                            " is %s, which is out of range for the %" PRId64 " classes",
                            prefix, position, ctck_integer_text(candidates, offset).text, classes);
        }
    }
    return CTCK_OK;
}

ctck_status ctck_prefix_score(const ctck_context *context, const ctck_prefix_scorer *scorer,
                              const ctck_prefix_state *state, const ctck_array *candidates,
                              const ctck_array *scores) {
    ctck_context ours;
    TRY(ctck_read_context(&ours, context));
    TRY(check_state(scorer, state));
    if (candidates)
        TRY(ctck_check_shaped(candidates, "candidates", 2, INTEGER_TYPES,
                              (int64_t[]){state->count, -1}));
    int64_t shape[] = {state->count, candidates ? candidates->shape[1] : scorer->classes};
    TRY(ctck_check_count(shape[1], "the number of candidates", 0, MAX_LENGTH));
    TRY(ctck_check_output_array(scores, "scores", 2, ONLY(CTCK_FLOAT64), shape, NULL));
    TRY(ctck_check_apart(scores, "scores", candidates, "candidates"));
    if (candidates)
        TRY(check_candidates(candidates, scorer->classes));
    loop l = {scorer,
              state,
              candidates,
              scores,
              .task = score_task,
              .tasks = shape[0] * ceil_div(shape[1], RUN_CANDIDATES)};
    return run(&ours, &l, SECONDS_TO_SCORE_A_FRAME * (double)(shape[0] * shape[1]));
}

static void extend_task(void *argument, int64_t task, int64_t worker) {
    (void)worker;
    const loop *l = argument;
    const ctck_prefix_scorer *scorer = l->scorer;
    if (ctck_team_poll(l->team))
        return;
    int64_t first = task * PREFIX_GROUP, count = min64(l->next->count - first, PREFIX_GROUP);
    ctck_extension extensions[PREFIX_GROUP] = {0};
    for (int64_t i = first; i < first + count; i++) {
        int64_t parent = integer_at(l->parents, i * l->parents->strides[0]);
        int32_t label = l->next->last[i];
        extensions[i - first] = (ctck_extension){
            column_of(scorer, label),
            (label == l->state->last[parent] ? blank_row : total_row)(l->state, parent),
            total_row(l->next, i), blank_row(l->next, i)};
    }
    scorer->kernels->extend(extensions, count, column_of(scorer, scorer->blank), scorer->length);
}

/* Checks the parents and the labels, and gives each new prefix its own. */
static ctck_status take_labels(const loop *l, const ctck_array *labels) {
    int64_t blank = l->scorer->blank, classes = l->scorer->classes;
    for (int64_t i = 0; i < l->next->count; i++) {
        int64_t at_parent = i * l->parents->strides[0], at_label = i * labels->strides[0];
        int64_t parent = integer_at(l->parents, at_parent), label = integer_at(labels, at_label);
        if (parent < 0 || parent >= l->state->count)
            return FAIL(CTCK_ERROR_VALUE,
                        "parents: position %" PRId64
                        " is %s, which is out of range for the %" PRId64 " prefixes of state",
                        i, ctck_integer_text(l->parents, at_parent).text, l->state->count);
        if (label < 0 || label >= classes || label == blank)
            return FAIL(CTCK_ERROR_VALUE,
                        "labels: position %" PRId64 " is %s, which is %s the %" PRId64 " classes",
                        i, ctck_integer_text(labels, at_label).text,
                        label == blank ? "the blank among" : "out of range for", classes);
        l->next->last[i] = (int32_t)label;
    }
    return CTCK_OK;
}

ctck_status ctck_prefix_extend(const ctck_context *context, const ctck_prefix_scorer *scorer,
                               const ctck_prefix_state *state, const ctck_array *parents,
                               const ctck_array *labels, ctck_prefix_state **next) {
    ctck_context ours;
    if (!next)
        return FAIL(CTCK_ERROR_VALUE, "next is null");
    TRY(ctck_read_context(&ours, context));
    TRY(check_state(scorer, state));
    TRY(ctck_check_array(parents, "parents", 1, INTEGER_TYPES));
    int64_t count = parents->shape[0];
    TRY(ctck_check_count(count, "the number of parents", 0, MAX_LENGTH));
    TRY(ctck_check_shaped(labels, "labels", 1, INTEGER_TYPES, &count));
    loop l = {scorer, state, .parents = parents, .task = extend_task,
              .tasks = ceil_div(count, PREFIX_GROUP)};
    TRY(new_state(&ours, scorer, count, &l.next));
    ctck_status status = take_labels(&l, labels);
    if (status == CTCK_OK)
        status = run(&ours, &l, SECONDS_TO_EXTEND_A_FRAME * (double)count);
    if (status == CTCK_OK)
        *next = l.next;
    else
        ctck_prefix_state_destroy(l.next);
    return status;
}
