/* The pass over every class of a frame: its share of the loss, bad numbers, and its gradient.
 *
 * A gradient is a dense part (the softmax, p or zero) less the posteriors of the target's columns.
 */
#include "kernels/long_rows.h"

/* gamma becomes gamma / p, or 0 where p is 0. */
INLINE void divide_posteriors(int type, const ctck_row_pass *pass) {
    const ctck_frames *frames = &pass->frames;
    for (int first = 0; first < frames->frames; first += LANES) {
        lane_rows rows = rows_in_lanes(rows_from(frames->scores, first), frames->frames - first);
        vreal *posterior = (vreal *)pass->posteriors + first / LANES;
        for (int64_t column = 0; column < frames->columns.count; column++) {
            vreal p = load_class(type, &rows, frames->columns.classes[column]);
            posterior[column * GROUP_VECTORS] =
                v_keep(p > 0, posterior[column * GROUP_VECTORS] / p);
        }
    }
}

/* The loss is the sum over frames of top + ln(1 + rest) - shift, less ln(total).
 * Lane i is of frame first + i. `rest` is the softmax's, or else 0, and NaN for a bad number. */
INLINE void add_shares(const ctck_row_pass *pass, int first, int count, vreal top, vreal rest,
                       ctck_loss_share *share) {
    double offset = share->offset, factor = share->factor;
    for (int i = 0; i < count; i++) {
        offset += top[i] - pass->shifts[first + i];
        factor *= 1.0 + rest[i];
    }
    *share = (ctck_loss_share){offset, factor};
}

/* Both ways compute softmax - gamma as (term - gamma * sum) / sum. */

/* Up to LANES frames of few classes. */
static void pass_short_rows(const ctck_row_pass *pass, int first, int count,
                            ctck_loss_share *share) {
    const ctck_frames *frames = &pass->frames;
    int64_t classes = frames->classes;
    lane_rows rows = rows_in_lanes(rows_from(frames->scores, first), count);
    vreal x[FEW_CLASSES], top = {0}, rest = {0};
    x[0] = top;
    upcoming grad = {0};
    if (pass->posteriors)
        grad = upcoming_rows(rows_from(pass->grad, first), count, classes);
    WITH_TYPE(frames->scores.type, load_transposed, &rows, classes, x);
    if (frames->kind == CTCK_LOGITS) {
        rest = softmax_of_short_rows(x, classes, &top, grad);
    } else {
        fetch_all(grad);
        for (int64_t class = 0; class < classes; class++) {
            rest += v_keep(is_bad(frames->kind, x[class]), v_splat(NAN));
            x[class] = dense_part(frames->kind, pass->softmax_grad, x[class]);
        }
    }
    add_shares(pass, first, count, top, rest, share);
    if (!pass->posteriors)
        return;
    vreal sum = 1 + rest;
    const vreal *posterior = (const vreal *)pass->posteriors + first / LANES;
    ctck_columns columns = frames->columns;
    for (int64_t column = 0; column < columns.count; column++)
        x[columns.classes[column]] -= posterior[column * GROUP_VECTORS] * sum;
    WITH_TYPE(pass->grad.type, store_transposed, rows_from(pass->grad, first), count, classes, x,
              1 / sum);
}

/* Fills `dense`, and returns NaN for a bad number, else 0. */
INLINE real dense_of_long_row(int type, const ctck_row_pass *pass, const void *row, real *dense,
                              overlap ahead) {
    int64_t classes = pass->frames.classes;
    int kind = pass->frames.kind;
    bool softmax_grad = pass->softmax_grad && pass->posteriors;
    vint bad = {0};
    for (int64_t next = 0; next < classes; next += LANES) {
        int64_t class = min64(next, classes - LANES);
        fetch(type, ahead.next, class, LANES);
        vreal x = v_load_as(type, row, class);
        bad |= is_bad(kind, x);
        v_store(dense + class, dense_part(kind, softmax_grad, x));
    }
    return v_any(bad) ? NAN : 0;
}

/* One frame of many classes. */
static void pass_long_row(const ctck_row_pass *pass, int frame, overlap *o,
                          ctck_loss_share *share) {
    const ctck_frames *frames = &pass->frames;
    const char *row = rows_from(frames->scores, frame).data;
    int type = frames->scores.type;
    real *terms = pass->scratch;
    row_softmax found = {0};
    int64_t next = frame + 1 < frames->frames ? 1 : pass->next_row;
    o->next = (uintptr_t)row + (uintptr_t)next * (uintptr_t)frames->scores.stride;
    bool may_owe =
        frames->kind == CTCK_LOGITS && pass->grad.type == type && frame + 1 < frames->frames;
    if (pass->posteriors)
        aim(o, may_owe, rows_from(pass->grad, frame), frames->classes);
    if (frames->kind != CTCK_LOGITS)
        found.rest = WITH_TYPE(type, dense_of_long_row, pass, row, terms, *o);
    else if (pass->posteriors)
        found = WITH_TYPE(type, softmax_of_long_row, row, frames->classes, terms, *o);
    else
        found = WITH_TYPE(type, softmax_of_long_row, row, frames->classes, NULL, *o);
    add_shares(pass, frame, 1, v_splat(found.top), v_splat(found.rest), share);
    if (!pass->posteriors)
        return;
    const real *posterior = (const real *)pass->posteriors + frame, sum = 1 + found.rest;
    ctck_columns columns = frames->columns;
    for (int64_t column = 0; column < columns.count; column++)
        terms[columns.classes[column]] -= posterior[column * GROUP] * sum;
    store_or_owe(o, may_owe, rows_from(pass->grad, frame), frames->classes, terms, 1 / sum);
}

static ctck_loss_share pass_rows(const ctck_row_pass *pass) {
    const ctck_frames *frames = &pass->frames;
    if (pass->posteriors && frames->kind == CTCK_PROBS && !pass->softmax_grad)
        WITH_TYPE(frames->scores.type, divide_posteriors, pass);
    ctck_loss_share share = {0, 1};
    overlap o = begin_overlap(pass->streams, frames->classes);
    if (frames->classes <= FEW_CLASSES)
        for (int first = 0; first < frames->frames; first += LANES)
            pass_short_rows(pass, first, (int)min64(frames->frames - first, LANES), &share);
    else
        for (int frame = 0; frame < frames->frames; frame++)
            pass_long_row(pass, frame, &o, &share);
    if (o.streams)
        v_end_streams();
    return share;
}

const TABLE(gradient) = {pass_rows};
