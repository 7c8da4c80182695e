/* The loss of a written text. */
#include <string.h>

#include "aligner/optional_labels.h"
#include "base/array.h"
#include "simd/cpu.h"

static ctck_status refuse_wildcards(const ctck_timed_text *t) {
    for (int64_t i = 0; t->speller.stuck; i++)
        if (t->speller.stuck < t->words.items[i].text.end)
            return FAIL(CTCK_ERROR_VALUE,
                        "the vocabulary cannot spell '%.*s', and a loss takes no wildcard",
                        SHOWN(t->words.items[i].text));
    return CTCK_OK;
}

/* -ln of the sum of e^-loss. */
static double combine(const ctck_array *losses) {
    float_mode before = enter_float_mode();
    double each[4], least = INFINITY, sum = 0;
    for (int64_t i = 0; i < losses->shape[0]; i++) {
        each[i] = losses->type == CTCK_FLOAT64 ? ELEMENT(double, losses, i, 0, 0, 0)
                                               : ELEMENT(float, losses, i, 0, 0, 0);
        least = fmin(least, each[i]);
    }
    for (int64_t i = 0; i < losses->shape[0]; i++)
        sum += each[i] == least ? 1 : exp(least - each[i]);
    least -= log(sum);
    leave_float_mode(before);
    return least;
}

/* The targets, with and without a delimiter at each end, are one batch over the same scores. */
static ctck_status sum_losses(ctck_text_call *call, double *loss) {
    ctck_timed_text *t = &call->t;
    int64_t lengths[4], items = 0, ends = t->delimiter >= 0, first = t->speller.labels.count;
    TRY(RESERVE(&call->context, t->speller.labels, 4 * first));
    int32_t *labels = t->speller.labels.items, *to = labels + first;
    for (int64_t before = 0; before <= ends; before++) {
        /* Without a text, a delimiter before it is the same as one after it. */
        for (int64_t after = before && !length_of(call->own); after <= ends; after++) {
            lengths[items] = before + length_of(call->own) + after;
            memcpy(to, labels + call->own.begin - before, (size_t)lengths[items] * sizeof *to);
            to += lengths[items++];
        }
    }
    union {
        float single[4];
        double wide[4];
    } found = {0};
    int32_t status[4] = {0};
    ctck_array scores = t->scores,
               targets = ctck_array_1d(labels + first, CTCK_INT32, to - (labels + first)),
               target_lengths = ctck_array_1d(lengths, CTCK_INT64, items),
               losses = ctck_array_1d(&found, (ctck_type)real_type_for(scores.type), items),
               statuses = ctck_array_1d(status, CTCK_INT32, items);
    scores.shape[0] = items;
    scores.strides[0] = 0;
    ctck_loss_options options = {sizeof options, .blank = t->options.blank,
                                 .kind = (int32_t)t->options.kind};
    TRY(ctck_ctc_loss(&call->context, &options, &scores, &targets, NULL, &target_lengths, &losses,
                      NULL, &statuses));
    if (status[0] == CTCK_ITEM_BAD_NUMBER) /* A search says where it is. */
        return ctck_hear(t, (ctck_range){0, scores.shape[1]});
    double total = combine(&losses);
    *loss = options.kind == CTCK_LOGITS && total <= 0 ? 0 : total;
    return CTCK_OK;
}

static ctck_status find_loss(ctck_text_call *call, double *loss) {
    TRY(refuse_wildcards(&call->t));
    if (ctck_has_optional_labels(&call->t)) {
        TRY(ctck_find_text_path(call));
        TRY(ctck_drop_silent_labels(call));
    }
    return sum_losses(call, loss);
}

ctck_status ctck_text_loss(const ctck_context *context, const ctck_text_options *options,
                           const ctck_vocabulary *vocabulary, const ctck_array *scores,
                           const char *text, double *loss) {
    ctck_text_call call = {0};
    ctck_status status =
        ctck_begin_text_call(&call, context, options, vocabulary, scores, text, loss);
    return ctck_end_text_call(&call, status == CTCK_OK ? find_loss(&call, loss) : status);
}
