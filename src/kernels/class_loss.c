/* Cross entropy and sum squared, each with its gradient and its best class from the same pass. */
#include "kernels/log.h"
#include "kernels/long_rows.h"

typedef struct {
    vreal loss, scale, at_label;
} verdicts;

/* The dense part of the gradient. For logits, `x` is less the row's top. */
INLINE vreal dense_of(int kind, bool softmax_grad, vreal x) {
    if (kind == CTCK_LOGITS)
        exp_in_range(1, &x);
    return kind == CTCK_LOGITS || kind == SUM_SQUARED ? x : dense_part(kind, softmax_grad, x);
}

/* `x` is the label's score, and `rest` as in ctck_row_measure. */
INLINE verdicts judge_lanes(const ctck_class_job *job, vreal x, vreal top, vreal rest) {
    vreal scale = v_splat((real)job->grad_scale), m = v_splat((real)job->input_scale);
    verdicts v;
    if (job->kind == CTCK_LOGITS) {
        /* ln(1 + rest), with what the addition rounded away. */
        vreal sum = 1 + rest, inverse = 1 / sum;
        v = (verdicts){(top - x) + v_fma(rest - (sum - 1), inverse, log_normal(sum)),
                       scale * inverse, (dense_of(CTCK_LOGITS, false, x - top) - 1) - rest};
    } else if (job->kind == CTCK_PROBS) {
        vreal raised = x + (real)job->epsilon;
        v = (verdicts){log_any(m) - log_any(raised), job->softmax_grad ? scale / m : scale,
                       job->softmax_grad ? x - m : -1 / raised};
    } else {
        v = (verdicts){job->kind == SUM_SQUARED ? rest / 2 : 0 - x, scale,
                       dense_of(job->kind, job->softmax_grad, x) - 1};
    }
    vint bad = is_nan(rest);
    return (verdicts){v_select(bad, v_splat(NAN), v.loss), v_select(bad, v_splat(NAN), v.scale),
                      v_keep(~bad, v.at_label)};
}

/* ---- Few classes ---- */

static void short_rows_loss(const ctck_class_job *job, int first, int count, const int32_t *labels,
                            real *losses, int32_t *bests) {
    int64_t classes = job->classes;
    lane_rows rows = rows_in_lanes(rows_from(job->scores, first), count);
    vreal x[FEW_CLASSES], rest = {0}, at_label = {0};
    x[0] = rest;
    WITH_TYPE(job->scores.type, load_transposed, &rows, classes, x);
    VECTOR_OF(int32_t) narrow;
    memcpy(&narrow, labels + first, sizeof narrow);
    vint label = CONVERT(narrow, vint);
    vreal top = max_down(x, classes, 1);
    narrow = CONVERT(first_down(x, classes, top), __typeof__(narrow));
    memcpy(bests + first, &narrow, sizeof narrow);
    for (int64_t class = 0; class < classes; class++)
        at_label = v_select(label == (lane_int)class, x[class], at_label);

    if (job->kind == CTCK_LOGITS) {
        rest = softmax_of_short_rows(x, classes, &top, (upcoming){0});
    } else {
        for (int64_t class = 0; class < classes; class++) {
            vreal error = x[class] - v_keep(label == (lane_int)class, v_splat(1));
            rest += v_select(is_bad(job->kind, x[class]), v_splat(NAN),
                             job->kind == SUM_SQUARED ? error * error : v_splat(0));
            x[class] = dense_of(job->kind, job->softmax_grad, x[class]);
        }
    }
    verdicts v = judge_lanes(job, at_label, top, rest);
    vint counted = label >= 0;
    v_store(losses + first, v_keep(counted, v.loss));
    if (!job->grad.data)
        return;
    /* A NaN's payload is dropped, as rounding to bfloat16 might carry it into the sign. */
    vint kept = counted & ~is_nan(rest);
    for (int64_t class = 0; class < classes; class++)
        x[class] = v_select(label == (lane_int)class, v.at_label, v_keep(kept, x[class]));
    WITH_TYPE(job->grad.type, store_transposed, rows_from(job->grad, first), count, classes, x,
              v_keep(counted, v.scale));
}

/* ---- Many classes ---- */

/* Of x - h, summed in short runs. */
INLINE double squares_of_long_row(int type, const void *row, int64_t classes, int64_t label) {
    double sum = 0;
    for (int64_t next = 0; next < classes;) {
        vreal run = {0};
        for (int64_t end = min64(next + 16 * LANES, classes); next < end; next += LANES) {
            int64_t class = min64(next, classes - LANES);
            vreal error = v_load_as(type, row, class);
            if (class != next || (label >= class && label < class + LANES))
                error = v_keep(vi_lanes() >= (lane_int)(next - class),
                               error - v_keep(vi_lanes() == (lane_int)(label - class), v_splat(1)));
            run = v_fma(error, error, run);
        }
        sum += v_reduce_sum(run)[0];
    }
    return sum;
}

/* For logits, `terms` gets the dense part unless it is null. */
INLINE ctck_row_measure measure_long_row(int type, const ctck_class_job *job, const char *row,
                                         int64_t classes, int64_t label, real *terms,
                                         overlap ahead) {
    row_softmax found = job->kind != CTCK_LOGITS
                            ? scan_long_row(type, job->kind, row, classes, ahead)
                        : terms ? softmax_of_long_row(type, row, classes, terms, ahead)
                                : softmax_of_long_row(type, row, classes, NULL, ahead);
    double squares = job->kind == SUM_SQUARED ? squares_of_long_row(type, row, classes, label) : 0;
    return (ctck_row_measure){found.top, found.rest + squares, found.best};
}

static ctck_row_measure measure_row(const ctck_class_job *job, const char *row, int64_t classes,
                                    int64_t label, real *terms, overlap ahead) {
    return WITH_TYPE(job->scores.type, measure_long_row, job, row, classes, label, terms, ahead);
}

static ctck_row_measure measure(const ctck_class_job *job, ctck_range piece, int64_t label) {
    int64_t bytes = type_bytes(job->scores.type), classes = length_of(piece);
    const char *row = job->scores.data + piece.begin * bytes;
    overlap ahead = {.next = (uintptr_t)(row + classes * bytes)};
    ctck_row_measure found = measure_row(job, row, classes, label - piece.begin, NULL, ahead);
    /* A piece of logits may be all -inf, so long as the whole row is not. */
    if (job->kind == CTCK_LOGITS && found.top == -INFINITY)
        found.rest =
            WITH_TYPE(job->scores.type, scan_long_row, CTCK_LOG_PROBS, row, classes, ahead).rest;
    /* So that a NaN, the largest value, makes its piece the best. */
    if (isnan(ctck_number_at(job->scores, 0, piece.begin + found.best)))
        found.top = NAN;
    found.best += piece.begin;
    return found;
}

static ctck_row_verdict judge(const ctck_class_job *job, const ctck_row_measure *pieces,
                              int64_t count, double label_score, int64_t *best) {
    const ctck_row_measure *top = pieces;
    for (const ctck_row_measure *piece = pieces; piece < pieces + count; piece++)
        top = !isnan(top->top) && !(piece->top <= top->top) ? piece : top;
    double rest = top->rest;
    for (const ctck_row_measure *piece = pieces; piece < pieces + count; piece++)
        if (piece != top)
            rest += job->kind == CTCK_LOGITS ? (1 + piece->rest) * exp(piece->top - top->top)
                                             : piece->rest;
    *best = top->best;
    verdicts v =
        judge_lanes(job, v_splat((real)label_score), v_splat((real)top->top), v_splat((real)rest));
    return (ctck_row_verdict){v.loss[0], top->top, v.scale[0], v.at_label[0]};
}

INLINE void dense_of_long_row(int type, const ctck_class_job *job, const char *row, int64_t classes,
                              real top, real *terms) {
    int kind = job->kind;
    bool softmax_grad = job->softmax_grad;
    for (int64_t next = 0; next < classes; next += LANES) {
        int64_t class = min64(next, classes - LANES);
        v_store(terms + class, dense_of(kind, softmax_grad, v_load_as(type, row, class) - top));
    }
}

/* Goes by way of a small buffer, whose last use takes what is left over. */
static void write(const ctck_class_job *job, ctck_range piece, int64_t label,
                  ctck_row_verdict verdict) {
    enum { RUN = 1024 };
    real terms[RUN + LANES], top = job->kind == CTCK_LOGITS ? (real)verdict.top : 0;
    for (int64_t first = piece.begin, count; first < piece.end; first += count) {
        count = piece.end - first < RUN + LANES ? piece.end - first : RUN;
        WITH_TYPE(job->scores.type, dense_of_long_row, job,
                  job->scores.data + first * type_bytes(job->scores.type), count, top, terms);
        if (label >= first && label < first + count)
            terms[label - first] = (real)verdict.at_label;
        WITH_TYPE(job->grad.type, store_long_row,
                  job->grad.data + first * type_bytes(job->grad.type), count, terms,
                  (real)verdict.scale);
    }
}

/* The job starts at this row. It is the `last` if no row with a label comes next. */
static double long_row_loss(const ctck_class_job *job, int64_t label, int32_t *best, real *scratch,
                            overlap *o, bool last) {
    char *grad = job->grad.data;
    real *terms = grad && job->kind == CTCK_LOGITS ? scratch : NULL;
    o->next = (uintptr_t)job->scores.data + (uintptr_t)job->scores.stride;
    bool may_owe = terms && !last && job->grad.type == job->scores.type;
    aim(o, may_owe, job->grad, job->classes);
    ctck_row_measure found = measure_row(job, job->scores.data, job->classes, label, terms, *o);
    o->owed = NULL;
    ctck_row_verdict verdict =
        judge(job, &found, 1, ctck_number_at(job->scores, 0, label), &found.best);
    *best = (int32_t)found.best;
    if (grad && isnan(verdict.loss)) {
        ctck_fill_rows(job->grad, (ctck_range){0, 1}, job->classes, true);
    } else if (terms) {
        terms[label] = (real)verdict.at_label;
        store_or_owe(o, may_owe, job->grad, job->classes, terms, (real)verdict.scale);
    } else if (grad) {
        write(job, (ctck_range){0, job->classes}, label, verdict);
    }
    return verdict.loss;
}

static void rows(const ctck_class_job *job, int count, const int32_t *labels, void *losses,
                 int32_t *bests, void *scratch) {
    if (job->classes <= FEW_CLASSES) {
        for (int first = 0; first < count; first += LANES)
            short_rows_loss(job, first, (int)min64(count - first, LANES), labels, losses, bests);
        return;
    }
    overlap o = begin_overlap(job->streams, job->classes);
    for (int i = 0; i < count; i++) {
        bool last = i + 1 == count || labels[i + 1] < 0;
        ctck_class_job row = class_job_from(job, i);
        ((real *)losses)[i] =
            labels[i] < 0 ? 0 : (real)long_row_loss(&row, labels[i], &bests[i], scratch, &o, last);
        if (labels[i] < 0 && row.grad.data)
            ctck_fill_rows(row.grad, (ctck_range){0, 1}, job->classes, false);
    }
    if (o.streams)
        v_end_streams();
}

const TABLE(class_loss) = {rows, measure, judge, write};
