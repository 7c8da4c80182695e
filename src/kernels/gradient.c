/* The pass over every class of a frame: its share of the loss, bad numbers, and its gradient.
 *
 * A gradient is a dense part (the softmax, p or zero) less the posteriors of the target's columns.
 */
#include "kernels/softmax.h"

/* For scores that are used as given. */
INLINE vint is_bad(int kind, vreal x) {
    return ~((x < INFINITY) & (x >= (kind == CTCK_PROBS ? 0 : -INFINITY)));
}

INLINE vreal dense_part(int kind, bool softmax_grad, vreal x) {
    if (!softmax_grad)
        return v_splat(0);
    return kind == CTCK_PROBS ? x : exp_any(x);
}

/* gamma becomes gamma / p, or 0 where p is 0. */
INLINE void divide_posteriors(int type, const ctck_row_pass *pass, const lane_rows *rows,
                              int part) {
    ctck_columns columns = pass->frames.columns;
    vreal *posterior = (vreal *)pass->posteriors + part;
    for (int64_t column = 0; column < columns.count; column++, posterior += GROUP_VECTORS) {
        vreal p = load_class(type, rows, columns.classes[column]);
        *posterior = v_keep(p > 0, *posterior / p);
    }
}

/* LANES frames of few classes. */
static void pass_across(const ctck_row_pass *pass, const lane_rows *rows, int part,
                        ctck_loss_share *share) {
    const ctck_frames *frames = &pass->frames;
    int64_t classes = frames->classes, first = part * LANES,
            count = min64(frames->frames - first, LANES);
    vreal x[FEW_CLASSES], top = {0}, rest = {0};
    WITH_TYPE(frames->scores.type, load_across, rows, classes, x);
    if (frames->kind == CTCK_LOGITS) {
        rest = softmax_across(x, classes, &top);
    } else {
        for (int64_t class = 0; class < classes; class++) {
            rest += v_keep(is_bad(frames->kind, x[class]), v_splat(NAN));
            x[class] = dense_part(frames->kind, pass->softmax_grad, x[class]);
        }
    }
    for (int64_t i = 0; i < count; i++) {
        share->offset += top[i] - pass->shifts[first + i];
        share->factor *= 1.0 + rest[i];
    }
    if (!pass->posteriors)
        return;
    vreal scale = 1 / (1 + rest);
    for (int64_t class = 0; class < classes; class++)
        x[class] *= scale;
    const vreal *posterior = (const vreal *)pass->posteriors + part;
    for (int64_t column = 0; column < frames->columns.count; column++)
        x[frames->columns.classes[column]] -= posterior[column * GROUP_VECTORS];
    WITH_TYPE(pass->grad.type, store_across, rows_from(pass->grad, first), count, classes, x);
}

/* Fills `dense`, and returns NaN for a bad number, else 0. */
INLINE double dense_along(int type, const ctck_row_pass *pass, const void *row, real *dense,
                          rows_ahead ahead) {
    int64_t classes = pass->frames.classes;
    int kind = pass->frames.kind;
    bool softmax_grad = pass->softmax_grad && pass->posteriors;
    vint bad = {0};
    for (int64_t next = 0; next < classes; next += LANES) {
        int64_t class = min64(next, classes - LANES);
        fetch_ahead(type, ahead, class, LANES);
        vreal x = v_load_as(type, row, class);
        bad |= is_bad(kind, x);
        v_store(dense + class, dense_part(kind, softmax_grad, x));
    }
    return v_any(bad) ? NAN : 0;
}

INLINE void store_along(int type, void *row, int64_t classes, const real *terms, real scale) {
    _Pragma("GCC unroll 4") for (int64_t class = 0; class + LANES < classes; class += LANES)
        v_store_as(type, row, class, v_load(terms + class) * scale);
    v_store_as(type, row, classes - LANES, v_load(terms + classes - LANES) * scale);
}

/* One frame of many classes. */
static void pass_along(const ctck_row_pass *pass, int frame, ctck_loss_share *share) {
    const ctck_frames *frames = &pass->frames;
    const char *row = rows_from(frames->scores, frame).data;
    char *grad = pass->posteriors ? rows_from(pass->grad, frame).data : NULL;
    real *terms = pass->scratch, top = 0;
    int64_t next = frame + 1 < frames->frames ? 1 : pass->next_row;
    rows_ahead ahead = {(uintptr_t)row + (uintptr_t)(next * frames->scores.stride),
                        grad ? (uintptr_t)grad : (uintptr_t)terms,
                        grad ? type_bytes(pass->grad.type) : 0};
    double sum = 1 + (frames->kind == CTCK_LOGITS
                          ? WITH_TYPE(frames->scores.type, softmax_along, row, frames->classes,
                                      terms, &top, ahead)
                          : WITH_TYPE(frames->scores.type, dense_along, pass, row, terms, ahead));
    share->offset += top - pass->shifts[frame];
    share->factor *= sum;
    if (!grad)
        return;
    /* softmax - gamma = (term - gamma * sum) / sum */
    const real *posterior = (const real *)pass->posteriors + frame;
    const int32_t *classes = frames->columns.classes;
    for (int64_t column = 0, count = frames->columns.count; column < count; column++)
        terms[classes[column]] -= posterior[column * GROUP] * (real)sum;
    WITH_TYPE(pass->grad.type, store_along, grad, frames->classes, terms, (real)(1 / sum));
}

static ctck_loss_share pass_rows(const ctck_row_pass *pass) {
    const ctck_frames *frames = &pass->frames;
    ctck_loss_share share = {0, 1};
    for (int first = 0, part = 0; first < frames->frames; first += LANES, part++) {
        lane_rows rows = rows_in_lanes(rows_from(frames->scores, first), frames->frames - first);
        if (pass->posteriors && frames->kind == CTCK_PROBS && !pass->softmax_grad)
            WITH_TYPE(frames->scores.type, divide_posteriors, pass, &rows, part);
        if (frames->classes <= FEW_CLASSES)
            pass_across(pass, &rows, part, &share);
        else
            for (int frame = first; frame < min64(first + LANES, frames->frames); frame++)
                pass_along(pass, frame, &share);
    }
    return share;
}

const TABLE(gradient) = {pass_rows};
