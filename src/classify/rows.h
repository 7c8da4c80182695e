/* What the classification operators share: checked rows and labels, tasks, counts and workspace. */
#pragma once

#include <stdatomic.h>

#include "base/workspace.h"
#include "kernels/kernels.h"
#include "os/team.h"

#define MOST_TASK_ROWS 256

typedef struct {
    ctck_context context;
    ctck_isa isa;
    const ctck_array *input, *labels;
    int64_t count, classes, ignore_label;
    ctck_rows rows;

    /* Set by ctck_run_rows. */
    ctck_team *team;
    int64_t task_rows;
    int64_t piece_workers; /* Above 1, rows are taken one by one, and their pieces are shared. */
    char *scratch;
    size_t scratch_bytes;

    const ctck_array *counts;
    atomic_int_fast64_t correct, counted;
} ctck_row_call;

ctck_status ctck_check_row_input(ctck_row_call *call, const ctck_context *context,
                                 const ctck_array *input, const char *name, unsigned types,
                                 int64_t least_classes);

/* Checks each label, unless they are on a GPU, and the counts, which may be null. */
ctck_status ctck_check_row_labels(ctck_row_call *call, const ctck_array *labels,
                                  int64_t ignore_label, const ctck_array *counts);

/* The output is apart from the input and the labels. */
ctck_status ctck_check_row_output(const ctck_row_call *call, const ctck_array *output,
                                  const char *name, int rank, unsigned types, const int64_t *shape);

/* An ignored label becomes -1, as does the padding to MAX_LANES. Returns how many are not ignored.
 */
int64_t ctck_read_labels(const ctck_row_call *call, ctck_range rows, int32_t *labels);

static inline ctck_range rows_of_task(const ctck_row_call *call, int64_t task) {
    return (ctck_range){task * call->task_rows, min64((task + 1) * call->task_rows, call->count)};
}

/* The last piece takes what is left over, so that none is short. */
static inline int64_t pieces_of(int64_t classes) { return max64(classes / PIECE_CLASSES, 1); }

static inline ctck_range piece_at(int64_t classes, int64_t piece) {
    return (ctck_range){piece * PIECE_CLASSES,
                        piece + 1 < pieces_of(classes) ? (piece + 1) * PIECE_CLASSES : classes};
}

/* The workspace for this many workers, of which each needs `scratch_bytes`. */
size_t ctck_row_workspace(int64_t workers, size_t scratch_bytes);

/* Runs `task` for each run of at most `most_rows`, and then writes the counts or adds to them. */
ctck_status ctck_run_rows(ctck_row_call *call, int64_t most_rows, size_t scratch_bytes,
                          bool accumulate, ctck_task *task, void *argument);

/* A worker's scratch for a loss, and for a selection. */
size_t ctck_class_loss_scratch(int64_t classes, int type);
size_t ctck_select_scratch(int64_t classes, int64_t k, int type);
