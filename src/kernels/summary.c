/* Each frame's best class and its probability, and bad numbers. */
#include "kernels/softmax.h"

/* `rest` is the softmax's, or else 0, and NaN for a bad number. */
INLINE ctck_summary summary_of(int kind, real top, real rest, int64_t best) {
    double max = kind == CTCK_PROBS ? log(top) : top;
    return (ctck_summary){max, kind == CTCK_LOGITS ? -log(1.0 + rest) : max + rest, (int32_t)best};
}

static void summarise_across(const ctck_frames *frames, int first, ctck_summary *summaries) {
    int64_t classes = frames->classes, count = min64(frames->frames - first, LANES);
    lane_rows rows = rows_in_lanes(rows_from(frames->scores, first), count);
    vreal x[FEW_CLASSES], rest = {0}, best = {0};
    x[0] = rest;
    WITH_TYPE(frames->scores.type, load_across, &rows, classes, x);
    vreal top = max_down(x, classes, 1), index = v_splat((real)classes);
    for (int64_t class = classes - 1; class >= 0; class--) {
        index -= 1;
        best = v_select(x[class] == top, index, best);
    }
    if (frames->kind == CTCK_LOGITS)
        rest = softmax_across(x, classes, &top);
    else
        for (int64_t class = 0; class < classes; class++)
            rest += v_keep(is_bad(frames->kind, x[class]), v_splat(NAN));
    for (int64_t i = 0; i < count; i++)
        summaries[first + i] = summary_of(frames->kind, top[i], rest[i], (int64_t)best[i]);
}

INLINE ctck_summary summarise_along(int type, const ctck_frames *frames, int frame) {
    const char *row = rows_from(frames->scores, frame).data;
    int64_t classes = frames->classes;
    rows_ahead ahead = {.read = (uintptr_t)row + (uintptr_t)frames->scores.stride};
    if (frames->kind == CTCK_LOGITS) {
        row_softmax found = softmax_along(type, row, classes, NULL, ahead);
        return summary_of(CTCK_LOGITS, found.top, found.rest, found.best);
    }
    vreal max = v_splat(-INFINITY);
    vint bad = {0};
    for (int64_t next = 0; next < classes; next += 2 * LANES) {
        fetch_ahead(type, ahead, next, 2 * LANES, false);
        vreal a = v_load_as(type, row, min64(next, classes - 2 * LANES));
        vreal b = v_load_as(type, row, min64(next, classes - 2 * LANES) + LANES);
        bad |= is_bad(frames->kind, a) | is_bad(frames->kind, b);
        max = v_max(max, v_max(a, b));
    }
    real top = v_max_across(max)[0];
    return summary_of(frames->kind, top, v_any(bad) ? NAN : 0,
                      first_equal(type, row, classes, top));
}

static void summarise(const ctck_frames *frames, ctck_summary *summaries) {
    if (frames->classes <= FEW_CLASSES)
        for (int first = 0; first < frames->frames; first += LANES)
            summarise_across(frames, first, summaries);
    else
        for (int frame = 0; frame < frames->frames; frame++)
            summaries[frame] = WITH_TYPE(frames->scores.type, summarise_along, frames, frame);
}

const TABLE(summary) = {summarise};
