/* Cross entropy and sum squared. */
#include <float.h>
#include <math.h>

#include "base/arguments.h"
#include "base/status.h"
#include "classify/gpu.h"

typedef struct {
    ctck_row_call rows;
    const ctck_class_loss_kernels *kernels;
    ctck_class_job job;
    const ctck_array *loss;
} loss_call;

static bool in_pieces(int64_t classes) { return pieces_of(classes) > 1; }

size_t ctck_class_loss_scratch(int64_t classes, int type) {
    return classes > FEW_CLASSES ? size_aligned((size_t)(min64(classes, 2 * PIECE_CLASSES) *
                                                         type_bytes(real_type_for(type))))
                                 : 0;
}

typedef struct {
    const ctck_class_loss_kernels *kernels;
    ctck_class_job job;
    int64_t label;
    ctck_row_measure pieces[MAX_CLASSES / PIECE_CLASSES];
    ctck_row_verdict verdict;
} long_row;

static void measure_task(void *argument, int64_t piece, int64_t worker) {
    (void)worker;
    long_row *r = argument;
    r->pieces[piece] = r->kernels->measure(&r->job, piece_at(r->job.classes, piece), r->label);
}

static void write_task(void *argument, int64_t piece, int64_t worker) {
    (void)worker;
    const long_row *r = argument;
    r->kernels->write(&r->job, piece_at(r->job.classes, piece), r->label, r->verdict);
}

/* The pieces are the same for any number of threads, so the result is too. */
static double solve_long_row(const loss_call *call, const ctck_class_job *job, int64_t label,
                             int32_t *best) {
    long_row r = {.kernels = call->kernels, .job = *job, .label = label};
    int64_t pieces = pieces_of(job->classes), found = 0;
    if (label >= 0) {
        ctck_team_for(call->rows.team, pieces, call->rows.piece_workers, measure_task, &r);
        r.verdict =
            r.kernels->judge(job, r.pieces, pieces, ctck_number_at(job->scores, 0, label), &found);
    }
    *best = (int32_t)found;
    if (job->grad.data && (label < 0 || isnan(r.verdict.loss)))
        ctck_fill_rows(job->grad, (ctck_range){0, 1}, job->classes, label >= 0);
    else if (job->grad.data)
        ctck_team_for(call->rows.team, pieces, call->rows.piece_workers, write_task, &r);
    return r.verdict.loss;
}

static void loss_task(void *argument, int64_t task, int64_t worker) {
    loss_call *call = argument;
    ctck_range rows = rows_of_task(&call->rows, task);
    ctck_class_job job = class_job_from(&call->job, rows.begin);
    int32_t labels[MOST_TASK_ROWS], bests[MOST_TASK_ROWS] = {0};
    union {
        float narrow[MOST_TASK_ROWS];
        double wide[MOST_TASK_ROWS];
    } losses;
    int64_t count = length_of(rows), correct = 0, stride = call->loss->strides[0];
    bool wide = call->loss->type == CTCK_FLOAT64;
    call->rows.counted += ctck_read_labels(&call->rows, rows, labels);
    if (!in_pieces(job.classes))
        call->kernels->rows(&job, (int)count, labels, &losses, bests,
                            call->rows.scratch
                                ? call->rows.scratch + (size_t)worker * call->rows.scratch_bytes
                                : NULL);
    else if (wide)
        losses.wide[0] = solve_long_row(call, &job, labels[0], bests);
    else
        losses.narrow[0] = (float)solve_long_row(call, &job, labels[0], bests);
    for (int64_t i = 0; i < count; i++) {
        if (wide)
            ((double *)call->loss->data)[(rows.begin + i) * stride] = losses.wide[i];
        else
            ((float *)call->loss->data)[(rows.begin + i) * stride] = losses.narrow[i];
        correct += labels[i] >= 0 && bests[i] == labels[i];
    }
    call->rows.correct += correct;
}

/* Scales multiply in the type of the computation, where they must not become inf or 0. */
static ctck_status read_scale(double *scale, const double *given, const char *name, bool positive,
                              int type) {
    *scale = given ? *given : 1;
    if (!isfinite(*scale) || (positive && *scale <= 0))
        return FAIL(CTCK_ERROR_VALUE, "%s is %g, and must be finite%s", name, *scale,
                    positive ? " and above 0" : "");
    if (type != CTCK_FLOAT64 && (fabs(*scale) > FLT_MAX || (positive && *scale < FLT_MIN)))
        return FAIL(CTCK_ERROR_VALUE, "%s is %g, past the range of float32", name, *scale);
    return CTCK_OK;
}

static ctck_status check_device_scale(const ctck_array *scale, const char *name,
                                      const ctck_array *scores) {
    if (!scale)
        return CTCK_OK;
    if (!is_on_gpu(scale) || !is_on_gpu(scores) || scale->device_index != scores->device_index)
        return FAIL(CTCK_ERROR_TYPE, "%s and scores must be on the same GPU", name);
    return ctck_check_shaped(scale, name, 1, ONLY(CTCK_FLOAT32) | ON_GPU_TOO, (int64_t[]){1});
}

static ctck_status read_scales(ctck_class_job *job, const ctck_classify_options *options,
                               const ctck_array *scores) {
    TRY(read_scale(&job->grad_scale, options->grad_scale, "grad_scale", false, scores->type));
    TRY(read_scale(&job->input_scale, options->input_scale, "input_scale", true, scores->type));
    TRY(check_device_scale(options->device_grad_scale, "device_grad_scale", scores));
    TRY(check_device_scale(options->device_input_scale, "device_input_scale", scores));
    if ((job->input_scale != 1 || options->device_input_scale) && job->kind != CTCK_PROBS)
        return FAIL(CTCK_ERROR_VALUE, "input_scale is given, and applies to probabilities alone");
    return CTCK_OK;
}

static ctck_status run_on_gpu(const loss_call *call, const ctck_classify_options *options,
                              const ctck_array *grad) {
    bool squared = call->job.kind == SUM_SQUARED;
    ctck_gpu_class_loss job = {.loss = *call->loss,
                               .grad = array_or_none(grad),
                               .kind = squared ? CTCK_LOG_PROBS : call->job.kind,
                               .squared = squared,
                               .softmax_grad = call->job.softmax_grad,
                               .grad_scale = call->job.grad_scale,
                               .input_scale = call->job.input_scale,
                               .epsilon = call->job.epsilon,
                               .device_grad_scale = array_or_none(options->device_grad_scale).data,
                               .device_input_scale =
                                   array_or_none(options->device_input_scale).data};
    return ctck_class_loss_on_gpu(&call->rows, options->accumulate, &job);
}

static ctck_status run_loss(bool squared, const ctck_context *context,
                            const ctck_classify_options *options, const ctck_array *scores,
                            const ctck_array *labels, const ctck_array *loss,
                            const ctck_array *grad, const ctck_array *counts) {
    loss_call call = {.loss = loss};
    ctck_classify_options ours;
    TRY(ctck_read_struct(&ours, sizeof ours, options, "options"));
    TRY(ctck_check_kind(ours.kind));
    TRY(ctck_check_row_input(&call.rows, context, scores, "scores", FLOATING_TYPES, 1));
    TRY(ctck_check_row_labels(&call.rows, labels, ours.ignore_label ? *ours.ignore_label : -1,
                              counts));
    int type = scores->type;
    TRY(ctck_check_row_output(&call.rows, loss, "loss", 1, ONLY(real_type_for(type)),
                              scores->shape));
    call.kernels = kernels_for_type(call.rows.isa, type)->class_loss;
    call.job = (ctck_class_job){.scores = call.rows.rows,
                                .classes = call.rows.classes,
                                .kind = squared ? SUM_SQUARED : ours.kind,
                                .softmax_grad = ours.softmax_grad,
                                .epsilon = type == CTCK_FLOAT16   ? 0x1p-24
                                           : type == CTCK_FLOAT64 ? DBL_MIN
                                                                  : FLT_MIN};
    TRY(read_scales(&call.job, &ours, scores));
    if (grad) {
        TRY(ctck_check_row_output(&call.rows, grad, "grad", 2, FLOATING_TYPES, scores->shape));
        TRY(ctck_check_rows(grad, "grad"));
        call.job.grad = rows_of_matrix(grad);
        call.job.streams = worth_streaming(scores, grad);
    }
    TRY(CHECK_ALL_APART({loss, "loss"}, {grad, "grad"}, {counts, "counts"}));
    if (is_on_gpu(scores))
        return run_on_gpu(&call, &ours, grad);
    return ctck_run_rows(&call.rows, MOST_TASK_ROWS,
                         ctck_class_loss_scratch(call.rows.classes, type), ours.accumulate,
                         loss_task, &call);
}

ctck_status ctck_cross_entropy(const ctck_context *context, const ctck_classify_options *options,
                               const ctck_array *scores, const ctck_array *labels,
                               const ctck_array *loss, const ctck_array *grad,
                               const ctck_array *counts) {
    return run_loss(false, context, options, scores, labels, loss, grad, counts);
}

ctck_status ctck_sum_squared_loss(const ctck_context *context, const ctck_classify_options *options,
                                  const ctck_array *scores, const ctck_array *labels,
                                  const ctck_array *loss, const ctck_array *grad,
                                  const ctck_array *counts) {
    return run_loss(true, context, options, scores, labels, loss, grad, counts);
}
