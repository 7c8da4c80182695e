#include "aligner/call.h"

#include <inttypes.h>

#include "base/arguments.h"
#include "base/context.h"
#include "ctc/align/align.h"
#include "text/scores.h"

/* If scores omit the delimiter's class, an earlier copy of its token stands in. */
static int64_t delimiter_among(const ctck_vocabulary *v, int64_t classes) {
    if (v->delimiter < classes)
        return v->delimiter;
    for (int64_t class = 0; class < classes; class++)
        if (are_equal(text_of_token(v, class), text_of_token(v, v->delimiter)))
            return class;
    return -1;
}

static ctck_status add_delimiter(ctck_timed_text *t) {
    if (t->delimiter >= 0)
        TRY_APPEND(t->speller.context, t->speller.labels, (int32_t)t->delimiter);
    return CTCK_OK;
}

/* Some labels are dropped if the model does not emit them, but no text has so many of those that it
 * could fit after this. */
static int64_t hopeless_labels(const ctck_timed_text *t) { return 4 * t->scores.shape[1] + 4096; }

ctck_status ctck_begin_text_call(ctck_text_call *call, const ctck_context *context,
                                 const ctck_text_options *options,
                                 const ctck_vocabulary *vocabulary, const ctck_array *scores,
                                 const char *string, const void *result) {
    ctck_timed_text *t = &call->t;
    ctck_text_options ours;
    t->heard = t->speller = (ctck_speller){.context = &call->context, .vocabulary = vocabulary};
    TRY(ctck_read_context(&call->context, context));
    TRY(ctck_read_struct(&ours, sizeof ours, options, "options"));
    if (!vocabulary || !string || !result)
        return FAIL(CTCK_ERROR_VALUE, "vocabulary, text or the result is null");
    TRY(ctck_check_kind(ours.kind));
    TRY(ctck_batch_of_one(vocabulary, scores, &t->scores));
    t->options = (ctck_align_options){sizeof t->options, ours.memory_limit, vocabulary->blank,
                                      .kind = ours.kind};
    call->allows_gaps = ours.gaps != 0;
    t->delimiter = delimiter_among(vocabulary, scores->shape[1]);

    ctck_text text = without_byte_order_mark(ctck_text_of(string));
    TRY(ctck_check_count((int64_t)bytes_of(text), "the number of bytes in text", 0, MAX_LENGTH));
    if (!ctck_is_utf8(text))
        return FAIL(CTCK_ERROR_VALUE, "text is not UTF-8");
    t->speller.turkish = ctck_is_turkish(text);
    t->speller.drops_marks = true;
    TRY(RESERVE(&call->context, t->speller.labels, 2));
    TRY(add_delimiter(t));
    call->own.begin = t->speller.labels.count;
    int64_t most = call->aligns && !call->allows_gaps ? hopeless_labels(t) : INT64_MAX;
    TRY(ctck_spell_written(&t->speller, text, t->delimiter, most, &t->words));
    if (t->speller.labels.count > most)
        return FAIL(CTCK_ERROR_VALUE,
                    "the text needs several times the %" PRId64 " frames that scores has" TRY_GAPS,
                    t->scores.shape[1]);
    call->own.end = t->speller.labels.count;
    return add_delimiter(t);
}

ctck_status ctck_end_text_call(ctck_text_call *call, ctck_status status) {
    ctck_free_timed_text(&call->t);
    ctck_free_passages(&call->context, &call->passages);
    return status;
}

/* Adds to the score. Unless `taken` is null, the first and last labels are optional. */
static ctck_status align_passage(ctck_text_call *call, ctck_passage p, ctck_range *taken) {
    ctck_timed_text *t = &call->t;
    int64_t first = p.labels.begin, count = length_of(p.labels);
    double total = 0;
    ctck_array scores = ctck_scores_on(t, p.frames),
               target = ctck_array_2d(t->speller.labels.items + first, CTCK_INT32, 1, count),
               score = ctck_array_1d(&total, CTCK_FLOAT64, 1),
               spans = ctck_array_3d(t->spans.items + first, CTCK_INT64, 1, count, 2),
               path = ctck_array_2d(t->path.items + p.frames.begin, CTCK_INT32, 1,
                                    length_of(p.frames)),
               confidences = ctck_array_2d(t->confidences.items + first, CTCK_FLOAT64, 1, count);
    ctck_alignments found = {sizeof found, &score, &spans, &path, .confidences = &confidences};
    TRY(taken
            ? ctck_align_optional_ends(&call->context, &t->options, &scores, &target, &found, taken)
            : ctck_align(&call->context, &t->options, &scores, &target, NULL, NULL, &found));
    call->score += total;
    for (int64_t i = first; p.frames.begin && total > -INFINITY && i < p.labels.end; i++) {
        t->spans.items[i].begin += p.frames.begin;
        t->spans.items[i].end += p.frames.begin;
    }
    return CTCK_OK;
}

ctck_status ctck_find_text_path(ctck_text_call *call) {
    ctck_timed_text *t = &call->t;
    int64_t count = t->speller.labels.count, frames = t->scores.shape[1];
    TRY(RESERVE(&call->context, t->spans, count));
    TRY(RESERVE(&call->context, t->confidences, count));
    TRY(RESERVE(&call->context, t->path, frames));
    call->taken = call->own;
    call->score = 0;
    if (!call->has_gaps)
        return align_passage(call, (ctck_passage){{0, count}, {0, frames}},
                             t->delimiter < 0 ? NULL : &call->taken);
    ctck_move_passages(t, &call->passages);
    for (int64_t i = 0; i < call->passages.list.count; i++)
        TRY(align_passage(call, call->passages.list.items[i], NULL));
    return CTCK_OK;
}
