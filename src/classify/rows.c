#include "classify/rows.h"

#include <inttypes.h>

#include "base/arguments.h"
#include "base/context.h"
#include "base/status.h"
#include "os/machine.h"

#define ROWS_BETWEEN_POLLS (MOST_TASK_ROWS << 12)

ctck_status ctck_check_row_input(ctck_row_call *call, const ctck_context *context,
                                 const ctck_array *input, const char *name, unsigned types,
                                 int64_t least_classes) {
    TRY(ctck_choose_isa(&call->isa));
    TRY(ctck_read_context(&call->context, context));
    TRY(ctck_check_array(input, name, 2, types | ON_GPU_TOO));
    TRY(ctck_check_count(input->shape[1], "the number of classes", least_classes, MAX_CLASSES));
    TRY(ctck_check_rows(input, name));
    call->input = input;
    call->count = input->shape[0];
    call->classes = input->shape[1];
    call->rows = rows_of_matrix(input);
    return CTCK_OK;
}

ctck_status ctck_check_row_output(const ctck_row_call *call, const ctck_array *output,
                                  const char *name, int rank, unsigned types,
                                  const int64_t *shape) {
    TRY(ctck_check_output_array(output, name, rank, types, shape, call->input));
    return ctck_check_apart(output, name, call->labels, "labels");
}

/* The common types get loops of their own. Unsigned 64 bits wrap, so that all ones is -1. */
static void widen_labels(const ctck_array *labels, ctck_range rows, int64_t *wide) {
    int64_t stride = labels->strides[0], count = length_of(rows);
    if (type_bytes(labels->type) == 8)
        for (int64_t i = 0; i < count; i++)
            wide[i] = ((const int64_t *)labels->data)[(rows.begin + i) * stride];
    else if (labels->type == CTCK_INT32)
        for (int64_t i = 0; i < count; i++)
            wide[i] = ((const int32_t *)labels->data)[(rows.begin + i) * stride];
    else
        for (int64_t i = 0; i < count; i++)
            wide[i] = integer_at(labels, (rows.begin + i) * stride);
}

ctck_status ctck_check_row_labels(ctck_row_call *call, const ctck_array *labels,
                                  int64_t ignore_label, const ctck_array *counts) {
    TRY(ctck_check_integers(labels, "labels", 1, &call->count, call->input));
    call->labels = labels;
    call->counts = counts;
    bool wraps = labels->type == CTCK_UINT32 && ignore_label < 0 && ignore_label >= INT32_MIN;
    call->ignore_label = wraps ? (uint32_t)ignore_label : ignore_label;
    for (int64_t first = 0; first < call->count && !is_on_gpu(labels); first += MOST_TASK_ROWS) {
        ctck_range rows = {first, min64(first + MOST_TASK_ROWS, call->count)};
        int64_t wide[MOST_TASK_ROWS];
        if (first % ROWS_BETWEEN_POLLS == 0)
            TRY(ctck_poll(&call->context));
        widen_labels(labels, rows, wide);
        for (int64_t i = 0; i < length_of(rows); i++)
            if ((uint64_t)wide[i] >= (uint64_t)call->classes && wide[i] != call->ignore_label)
                return FAIL(CTCK_ERROR_VALUE,
                            "labels: row %" PRId64 " is %s, which is out of range for the %" PRId64
                            " classes",
                            first + i,
                            ctck_integer_text(labels, (first + i) * labels->strides[0]).text,
                            call->classes);
    }
    return counts
               ? ctck_check_row_output(call, counts, "counts", 1, ONLY(CTCK_INT64), (int64_t[]){2})
               : CTCK_OK;
}

int64_t ctck_read_labels(const ctck_row_call *call, ctck_range rows, int32_t *labels) {
    int64_t wide[MOST_TASK_ROWS], count = length_of(rows), counted = 0;
    widen_labels(call->labels, rows, wide);
    for (int64_t i = 0; i < count; i++) {
        labels[i] = wide[i] == call->ignore_label ? -1 : (int32_t)wide[i];
        counted += labels[i] >= 0;
    }
    for (int64_t i = count; i < round_up(count, MAX_LANES); i++)
        labels[i] = -1;
    return counted;
}

size_t ctck_row_workspace(int64_t workers, size_t scratch_bytes) {
    return scratch_bytes ? size_add(size_times(scratch_bytes, workers), ALIGNMENT) : 0;
}

typedef struct {
    ctck_row_call *call;
    int64_t workers;
    ctck_task *task;
    void *argument;
} run;

static void polled_task(void *argument, int64_t task, int64_t worker) {
    const run *r = argument;
    r->task(r->argument, task, worker);
    ctck_team_poll(r->call->team);
}

static void lead(ctck_team *team, void *argument) {
    run *r = argument;
    r->call->team = team;
    ctck_team_for(team, ceil_div(r->call->count, r->call->task_rows), r->workers, polled_task, r);
}

ctck_status ctck_run_rows(ctck_row_call *call, int64_t most_rows, size_t scratch_bytes,
                          bool accumulate, ctck_task *task, void *argument) {
    double seconds = (double)call->count * (3e-9 + 0.3e-9 * (double)call->classes);
    int64_t workers = ctck_workers_worth(&call->context, seconds);
    /* A task's rows overlap each other's work, so it takes as many as leave the workers even. */
    int64_t classes = max64(call->classes, 1), even = call->count / (8 * workers);
    call->task_rows = min64(max64(ceil_div(PIECE_CLASSES, classes), min64(even, 64)),
                            pieces_of(classes) > 1 ? 1 : most_rows);
    bool few_rows = pieces_of(call->classes) > call->count && call->count < 4 * workers;
    call->piece_workers = few_rows ? min64(workers, pieces_of(call->classes)) : 1;
    run r = {call, few_rows ? 1 : min64(workers, max64(call->count, 1)), task, argument};

    ctck_workspace workspace = {0};
    if (scratch_bytes)
        TRY(ctck_acquire_workspace(&call->context, ctck_row_workspace(r.workers, scratch_bytes),
                                   &workspace));
    call->scratch = workspace.base;
    call->scratch_bytes = scratch_bytes;
    ctck_status status = ctck_team_run(&call->context, r.workers * call->piece_workers, lead, &r);
    ctck_release_workspace(&call->context, workspace);
    for (int i = 0; i < 2 && call->counts && status == CTCK_OK; i++) {
        int64_t *count = &ELEMENT(int64_t, call->counts, i, 0, 0, 0);
        *count = (accumulate ? *count : 0) + (i ? call->counted : call->correct);
    }
    return status;
}
