/* Each frame's best class and its probability, and bad numbers. */
#include "kernels/long_rows.h"

/* `rest` is the softmax's, or else 0, and NaN for a bad number. */
INLINE ctck_summary summary_of(int kind, real top, real rest, int64_t best) {
    double max = kind == CTCK_PROBS ? log(top) : top;
    return (ctck_summary){max, kind == CTCK_LOGITS ? -log(1.0 + rest) : max + rest, (int32_t)best};
}

static void summarise_short_rows(const ctck_frames *frames, int first, ctck_summary *summaries) {
    int64_t classes = frames->classes, count = min64(frames->frames - first, LANES);
    lane_rows rows = rows_in_lanes(rows_from(frames->scores, first), count);
    vreal x[FEW_CLASSES], rest = {0};
    x[0] = rest;
    WITH_TYPE(frames->scores.type, load_transposed, &rows, classes, x);
    vreal top = max_down(x, classes, 1);
    vint best = first_down(x, classes, top);
    if (frames->kind == CTCK_LOGITS)
        rest = softmax_of_short_rows(x, classes, &top, (upcoming){0});
    else
        for (int64_t class = 0; class < classes; class++)
            rest += v_keep(is_bad(frames->kind, x[class]), v_splat(NAN));
    for (int64_t i = 0; i < count; i++)
        summaries[first + i] = summary_of(frames->kind, top[i], rest[i], best[i]);
}

INLINE ctck_summary summarise_long_row(int type, const ctck_frames *frames, int frame) {
    const char *row = rows_from(frames->scores, frame).data;
    int64_t classes = frames->classes;
    overlap ahead = {.next = (uintptr_t)row + (uintptr_t)frames->scores.stride};
    row_softmax found = frames->kind == CTCK_LOGITS
                            ? softmax_of_long_row(type, row, classes, NULL, ahead)
                            : scan_long_row(type, frames->kind, row, classes, ahead);
    return summary_of(frames->kind, found.top, found.rest, found.best);
}

static void summarise(const ctck_frames *frames, ctck_summary *summaries) {
    if (frames->classes <= FEW_CLASSES)
        for (int first = 0; first < frames->frames; first += LANES)
            summarise_short_rows(frames, first, summaries);
    else
        for (int frame = 0; frame < frames->frames; frame++)
            summaries[frame] = WITH_TYPE(frames->scores.type, summarise_long_row, frames, frame);
}

const TABLE(summary) = {summarise};
