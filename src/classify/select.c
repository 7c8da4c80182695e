/* Arg-max, arg-min, top-k and accuracy. */
#include <inttypes.h>
#include <string.h>

#include "base/status.h"
#include "classify/gpu.h"

/* The most indices that a task of short rows finds. */
#define TASK_INDICES (MAX_LANES * FEW_CLASSES)

#define RANKS_BETWEEN_POLLS (1 << 16)

typedef struct {
    ctck_row_call rows;
    const ctck_select_kernels *kernels;
    ctck_select_job job;
    bool sorted;
    const ctck_array *values, *indices;
} select_call;

static int64_t key_bytes(int type) { return max64(type_bytes(type), 4); }

/* Each piece of a row has its own stretch of the candidates and of the maxima. */
typedef struct {
    size_t keys, indices, maxima, spare_keys, spare_indices, bytes;
} scratch_layout;

static scratch_layout lay_out(int64_t classes, int64_t k, int type) {
    int64_t padding = (pieces_of(classes) + 1) * MAX_LANES;
    scratch_layout layout = {0};
    layout.keys = reserve(&layout.bytes, (size_t)((classes + padding) * key_bytes(type)));
    layout.indices = reserve(&layout.bytes, (size_t)(classes + padding) * sizeof(int32_t));
    layout.maxima = reserve(&layout.bytes, (size_t)((classes / 16 + padding) * key_bytes(type)));
    layout.spare_keys = reserve(&layout.bytes, (size_t)((k + MAX_LANES) * key_bytes(type)));
    layout.spare_indices = reserve(&layout.bytes, (size_t)(k + MAX_LANES) * sizeof(int32_t));
    return layout;
}

size_t ctck_select_scratch(int64_t classes, int64_t k, int type) {
    return classes > FEW_CLASSES ? lay_out(classes, k, type).bytes : 0;
}

typedef struct {
    const ctck_select_kernels *kernels;
    ctck_select_job job;
    ctck_keyed list;
    char *maxima;
    int64_t *counts; /* By piece. */
} long_row;

static ctck_keyed list_from(const long_row *r, int64_t first) {
    return (ctck_keyed){(char *)r->list.keys + first * key_bytes(r->job.rows.type),
                        r->list.indices + first};
}

static void piece_task(void *argument, int64_t piece, int64_t worker) {
    (void)worker;
    const long_row *r = argument;
    ctck_keyed list = list_from(r, piece * (PIECE_CLASSES + MAX_LANES));
    char *maxima =
        r->maxima + piece * (PIECE_CLASSES / 16 + MAX_LANES) * key_bytes(r->job.rows.type);
    int64_t count = r->kernels->sift(&r->job, piece_at(r->job.classes, piece), list, maxima);
    r->counts[piece] = min64(count, r->job.k);
    r->kernels->keep(list, count, r->counts[piece]);
}

static int64_t sift_in_pieces(const select_call *call, long_row *r) {
    int64_t counts[MAX_CLASSES / PIECE_CLASSES], pieces = pieces_of(r->job.classes), count = 0;
    r->counts = counts;
    ctck_team_for(call->rows.team, pieces, call->rows.piece_workers, piece_task, r);
    r->counts = NULL;
    if (ctck_team_cancelled(call->rows.team))
        return 0;
    for (int64_t piece = 0; piece < pieces; count += counts[piece++]) {
        ctck_keyed from = list_from(r, piece * (PIECE_CLASSES + MAX_LANES)),
                   to = list_from(r, count);
        memmove(to.keys, from.keys, (size_t)(counts[piece] * key_bytes(r->job.rows.type)));
        memmove(to.indices, from.indices, (size_t)counts[piece] * sizeof *to.indices);
    }
    return count;
}

static bool poll_team(void *team) { return ctck_team_poll(team); }

/* Null after a cancel. */
static const int32_t *select_in_long_row(const select_call *call, int64_t row, char *scratch) {
    scratch_layout at = lay_out(call->job.classes, call->job.k, call->job.rows.type);
    long_row r = {call->kernels,
                  call->job,
                  {scratch + at.keys, (int32_t *)(scratch + at.indices)},
                  scratch + at.maxima,
                  NULL};
    r.job.rows = rows_from(r.job.rows, row);
    int64_t count = call->rows.piece_workers > 1
                        ? sift_in_pieces(call, &r)
                        : r.kernels->sift(&r.job, (ctck_range){0, r.job.classes}, r.list, r.maxima);
    if (!count)
        return NULL;
    r.kernels->keep(r.list, count, r.job.k);
    if (!call->sorted || r.job.k == 1)
        return r.list.indices;
    return r.kernels->sort(
        r.list, r.job.k,
        (ctck_keyed){scratch + at.spare_keys, (int32_t *)(scratch + at.spare_indices)}, poll_team,
        call->rows.team);
}

/* Found indices, as found[j * stride + row - rows.begin]. */
typedef struct {
    ctck_range rows, ranks;
    const int32_t *found;
    int64_t stride;
} selection;

static inline void copy_values(size_t bytes, const select_call *call, selection s) {
    const ctck_array *values = call->values;
    for (int64_t j = s.ranks.begin; j < s.ranks.end; j++)
        for (int64_t row = s.rows.begin; row < s.rows.end; row++)
            memcpy((char *)values->data +
                       (row * values->strides[0] + j * values->strides[1]) * (int64_t)bytes,
                   rows_from(call->job.rows, row).data +
                       (size_t)s.found[j * s.stride + row - s.rows.begin] * bytes,
                   bytes);
}

static void report(select_call *call, selection s) {
    int64_t count = length_of(s.rows);
    if (call->indices && call->job.k) {
        int64_t by_row = call->indices->strides[0], by_rank = call->indices->strides[1];
        int64_t *to = (int64_t *)call->indices->data + s.rows.begin * by_row;
        for (int64_t j = s.ranks.begin; j < s.ranks.end; j++)
            for (int64_t i = 0; i < count; i++)
                to[i * by_row + j * by_rank] = s.found[j * s.stride + i];
    }
    int64_t bytes = call->values ? type_bytes(call->values->type) : 0;
    if (bytes == 4)
        copy_values(4, call, s);
    else if (bytes == 2)
        copy_values(2, call, s);
    else if (bytes)
        copy_values((size_t)bytes, call, s);
    if (call->rows.labels) {
        int32_t labels[MOST_TASK_ROWS], correct = 0;
        int64_t counted = ctck_read_labels(&call->rows, s.rows, labels);
        call->rows.counted += s.ranks.begin ? 0 : counted;
        for (int64_t j = s.ranks.begin; j < s.ranks.end; j++)
            for (int64_t i = 0; i < count; i++)
                correct += s.found[j * s.stride + i] == labels[i];
        call->rows.correct += correct;
    }
}

static void select_task(void *argument, int64_t task, int64_t worker) {
    select_call *call = argument;
    ctck_range rows = rows_of_task(&call->rows, task);
    int64_t k = call->job.k;
    if (!k) {
        report(call, (selection){rows, {0, 0}, NULL, 0});
    } else if (call->job.classes <= FEW_CLASSES) {
        int32_t found[TASK_INDICES];
        ctck_select_job job = call->job;
        job.rows = rows_from(job.rows, rows.begin);
        call->kernels->short_rows(&job, (int)length_of(rows), found);
        report(call, (selection){rows, {0, k}, found, round_up(length_of(rows), MAX_LANES)});
    } else {
        for (int64_t row = rows.begin; row < rows.end; row++) {
            const int32_t *found = select_in_long_row(
                call, row, call->rows.scratch + (size_t)worker * call->rows.scratch_bytes);
            for (int64_t first = 0; first < k; first += RANKS_BETWEEN_POLLS) {
                if (!found || (k > RANKS_BETWEEN_POLLS && ctck_team_poll(call->rows.team)))
                    return;
                ctck_range ranks = {first, min64(first + RANKS_BETWEEN_POLLS, k)};
                report(call, (selection){{row, row + 1}, ranks, found, 1});
            }
        }
    }
}

static ctck_status start(select_call *call, const ctck_context *context, const ctck_array *x,
                         const char *name, int64_t least_classes) {
    TRY(ctck_check_row_input(&call->rows, context, x, name, SELECTABLE_TYPES, least_classes));
    call->kernels = ctck_kernels_for(call->rows.isa, key_bytes(x->type))->select;
    call->job.rows = call->rows.rows;
    call->job.classes = call->rows.classes;
    return CTCK_OK;
}

static ctck_status run(select_call *call, int64_t k, bool accumulate) {
    int64_t classes = call->job.classes;
    if (k < 0 || k > classes)
        return FAIL(CTCK_ERROR_VALUE,
                    "k is %" PRId64 ", and must be from 0 to the %" PRId64 " classes", k, classes);
    if (is_on_gpu(call->rows.input))
        return ctck_selection_on_gpu(&call->rows, accumulate,
                                     &(ctck_gpu_selection){.values = array_or_none(call->values),
                                                           .indices = array_or_none(call->indices),
                                                           .k = (int)k,
                                                           .smallest = call->job.smallest,
                                                           .nan_first = call->job.nan_first});
    call->job.k = k;
    int64_t fitting = TASK_INDICES / min64(max64(k, 1), FEW_CLASSES) / MAX_LANES * MAX_LANES;
    return ctck_run_rows(&call->rows, min64(fitting, MOST_TASK_ROWS),
                         ctck_select_scratch(classes, k, call->job.rows.type), accumulate,
                         select_task, call);
}

static ctck_status take_outputs(select_call *call, int rank, const ctck_array *values,
                                const ctck_array *indices) {
    TRY(ctck_check_row_output(&call->rows, indices, "indices", rank, ONLY(CTCK_INT64),
                              (int64_t[]){call->rows.count, -1}));
    if (values)
        TRY(ctck_check_row_output(&call->rows, values, "values", rank, ONLY(call->job.rows.type),
                                  indices->shape));
    call->values = values;
    call->indices = indices;
    return ctck_check_apart(values, "values", indices, "indices");
}

static ctck_status find_extreme(bool smallest, const ctck_context *context, const ctck_array *x,
                                const ctck_array *values, const ctck_array *indices) {
    select_call call = {.job = {.smallest = smallest, .nan_first = true}};
    TRY(start(&call, context, x, "x", 1));
    TRY(take_outputs(&call, 1, values, indices));
    return run(&call, 1, false);
}

ctck_status ctck_argmax(const ctck_context *context, const ctck_array *x, const ctck_array *values,
                        const ctck_array *indices) {
    return find_extreme(false, context, x, values, indices);
}

ctck_status ctck_argmin(const ctck_context *context, const ctck_array *x, const ctck_array *values,
                        const ctck_array *indices) {
    return find_extreme(true, context, x, values, indices);
}

ctck_status ctck_topk(const ctck_context *context, const ctck_topk_options *options,
                      const ctck_array *x, const ctck_array *values, const ctck_array *indices) {
    ctck_topk_options ours;
    TRY(ctck_read_struct(&ours, sizeof ours, options, "options"));
    select_call call = {.job.smallest = ours.smallest, .sorted = !ours.unsorted};
    TRY(start(&call, context, x, "x", 0));
    TRY(take_outputs(&call, 2, values, indices));
    return run(&call, indices->shape[1], false);
}

ctck_status ctck_accuracy(const ctck_context *context, const ctck_classify_options *options,
                          const ctck_array *scores, const ctck_array *labels, int64_t k,
                          const ctck_array *counts) {
    ctck_classify_options ours;
    TRY(ctck_read_struct(&ours, sizeof ours, options, "options"));
    if (!counts)
        return FAIL(CTCK_ERROR_VALUE, "counts is null");
    select_call call = {0};
    TRY(start(&call, context, scores, "scores", 1));
    TRY(ctck_check_row_labels(&call.rows, labels, ours.ignore_label ? *ours.ignore_label : -1,
                              counts));
    return run(&call, k, ours.accumulate);
}
