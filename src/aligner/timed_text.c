#include "aligner/timed_text.h"

#include <math.h>

#include "base/array.h"

ctck_array ctck_scores_on(const ctck_timed_text *t, ctck_range frames) {
    ctck_array some = t->scores;
    if (length_of(frames))
        some.data = (char *)some.data + frames.begin * some.strides[1] * type_bytes(some.type);
    some.shape[1] = length_of(frames);
    return some;
}

static ctck_status hear(ctck_timed_text *t, ctck_range frames, const ctck_array *confidences,
                        double *score) {
    const ctck_context *context = t->heard.context;
    int64_t room = length_of(frames);
    t->heard.labels.count = t->heard_spans.count = 0;
    TRY(RESERVE(context, t->heard.labels, room));
    TRY(RESERVE(context, t->heard_spans, room));
    int32_t count = 0;
    ctck_array scores = ctck_scores_on(t, frames),
               labels = ctck_array_3d(t->heard.labels.items, CTCK_INT32, 1, 1, room),
               counts = ctck_array_2d(&count, CTCK_INT32, 1, 1),
               totals = ctck_array_2d(score, CTCK_FLOAT64, 1, 1),
               spans = ctck_array_4d(t->heard_spans.items, CTCK_INT64, 1, 1, room, 2);
    ctck_search_options options = {sizeof options, t->options.blank,
                                   .kind = (int32_t)t->options.kind};
    ctck_hypotheses found = {sizeof found, &labels, &counts,
                             &totals,      &spans,  .confidences = confidences};
    TRY(ctck_greedy(context, &options, &scores, NULL, &found));
    t->heard.labels.count = t->heard_spans.count = max64(count, 0);
    return CTCK_OK;
}

ctck_status ctck_hear(ctck_timed_text *t, ctck_range frames) {
    return hear(t, frames, NULL, &(double){0});
}

ctck_status ctck_hear_and_weigh(ctck_timed_text *t, ctck_range frames, double *score) {
    TRY(RESERVE(t->heard.context, t->heard_confidences, length_of(frames)));
    ctck_array confidences =
        ctck_array_3d(t->heard_confidences.items, CTCK_FLOAT64, 1, 1, length_of(frames));
    return hear(t, frames, &confidences, score);
}

double ctck_regret_at(const ctck_timed_text *t, int64_t frame, int64_t best) {
    double top = ctck_number_at(rows_of_item(&t->scores, 0), frame, best),
           ours = ctck_number_at(rows_of_item(&t->scores, 0), frame, t->path.items[frame]);
    return t->options.kind == CTCK_PROBS ? log(top) - log(ours) : top - ours;
}

void ctck_free_timed_text(ctck_timed_text *t) {
    const ctck_context *context = t->speller.context;
    ctck_free_speller(&t->speller);
    ctck_free_speller(&t->heard);
    ctck_release(context, t->words.items);
    ctck_release(context, t->spans.items);
    ctck_release(context, t->confidences.items);
    ctck_release(context, t->path.items);
    ctck_release(context, t->heard_spans.items);
    ctck_release(context, t->heard_confidences.items);
}
