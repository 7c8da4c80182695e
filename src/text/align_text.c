/* The alignment and the loss of a written text. */
#include <inttypes.h>
#include <string.h>

#include "base/arguments.h"
#include "base/array.h"
#include "base/context.h"
#include "ctc/align/align.h"
#include "simd/cpu.h"
#include "text/lines.h"
#include "text/roles.h"
#include "text/scores.h"
#include "text/transcript.h"
#include "text/wildcards.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

typedef struct {
    ctck_context context;
    ctck_timed_text t;
    ctck_range own;   /* The text's labels. Where there is a delimiter, one lies on each side. */
    ctck_range taken; /* Those that the best path has. */
    double score;     /* Of that path. */
} text_call;

static bool have_one_text(const ctck_vocabulary *v, int64_t a, int64_t b) {
    return !strcmp(text_of_token(v, a).begin, text_of_token(v, b).begin);
}

/* If scores omit the delimiter's class, an earlier copy of its token stands in. */
static int64_t delimiter_among(const ctck_vocabulary *v, int64_t classes) {
    if (v->delimiter < classes)
        return v->delimiter;
    for (int64_t class = 0; class < classes; class++)
        if (have_one_text(v, class, v->delimiter))
            return class;
    return -1;
}

static ctck_status add_delimiter(ctck_timed_text *t) {
    if (t->delimiter >= 0)
        TRY_APPEND(t->speller.context, t->speller.labels, (int32_t)t->delimiter);
    return CTCK_OK;
}

/* Checks the arguments, and spells the text. */
static ctck_status begin(text_call *call, const ctck_context *context,
                         const ctck_text_options *options, const ctck_vocabulary *vocabulary,
                         const ctck_array *scores, const char *string, const void *result) {
    ctck_timed_text *t = &call->t;
    ctck_text_options ours;
    t->heard = t->speller = (ctck_speller){.context = &call->context, .vocabulary = vocabulary};
    TRY(ctck_read_context(&call->context, context));
    TRY(ctck_read_struct(&ours, sizeof ours, options, "options"));
    if (!vocabulary || !string || !result)
        return FAIL(CTCK_ERROR_VALUE, "vocabulary, text or the result is null");
    TRY(ctck_check_kind(ours.kind));
    TRY(ctck_batch_of_one(vocabulary, scores, &t->scores));
    t->options =
        (ctck_align_options){sizeof t->options, ours.memory_limit, vocabulary->blank, ours.kind};
    t->delimiter = delimiter_among(vocabulary, scores->shape[1]);

    ctck_text text = ctck_text_of(string + (strncmp(string, BYTE_ORDER_MARK, 3) ? 0 : 3));
    TRY(ctck_check_count((int64_t)bytes_of(text), "the number of bytes in text", 0, MAX_LENGTH));
    if (!ctck_is_utf8(text))
        return FAIL(CTCK_ERROR_VALUE, "text is not UTF-8");
    t->speller.turkish = ctck_is_turkish(text);
    t->speller.drops_marks = true;
    TRY(RESERVE(&call->context, t->speller.labels, 2));
    TRY(add_delimiter(t));
    call->own.begin = t->speller.labels.count;
    TRY(ctck_spell_written(&t->speller, text, t->delimiter, &t->words));
    call->own.end = t->speller.labels.count;
    return add_delimiter(t);
}

static ctck_status end(text_call *call, ctck_status status) {
    ctck_timed_text *t = &call->t;
    ctck_free_speller(&t->speller);
    ctck_free_speller(&t->heard);
    ctck_release(&call->context, t->words.items);
    ctck_release(&call->context, t->spans.items);
    ctck_release(&call->context, t->confidences.items);
    ctck_release(&call->context, t->path.items);
    ctck_release(&call->context, t->heard_spans.items);
    return status;
}

static ctck_status find_path(text_call *call) {
    ctck_timed_text *t = &call->t;
    int64_t count = t->speller.labels.count, frames = t->scores.shape[1];
    TRY(RESERVE(&call->context, t->spans, count));
    TRY(RESERVE(&call->context, t->confidences, count));
    TRY(RESERVE(&call->context, t->path, frames));
    ctck_array target = ctck_array_2d(t->speller.labels.items, CTCK_INT32, 1, count),
               score = ctck_array_1d(&call->score, CTCK_FLOAT64, 1),
               spans = ctck_array_3d(t->spans.items, CTCK_INT64, 1, count, 2),
               path = ctck_array_2d(t->path.items, CTCK_INT32, 1, frames),
               confidences = ctck_array_2d(t->confidences.items, CTCK_FLOAT64, 1, count);
    ctck_alignments found = {sizeof found, &score, &spans, &path, .confidences = &confidences};
    call->taken = call->own;
    if (t->delimiter < 0)
        return ctck_align(&call->context, &t->options, &t->scores, &target, NULL, NULL, &found);
    return ctck_align_optional_ends(&call->context, &t->options, &t->scores, &target, &found,
                                    &call->taken);
}

/* A delimiter inside a word stands for a dash or slash that the vocabulary lacks. */
static bool has_dashes(const ctck_timed_text *t) {
    for (int64_t i = 0; i < t->words.count; i++)
        for (int64_t at = t->words.items[i].labels.begin; at < t->words.items[i].labels.end; at++)
            if (t->speller.labels.items[at] == t->delimiter)
                return true;
    return false;
}

/* Whether a label is the best class on any of its frames. */
static ctck_status is_emitted(text_call *call, int64_t label, bool *emitted) {
    ctck_timed_text *t = &call->t;
    *emitted = false;
    if (call->score == -INFINITY)
        return CTCK_OK;
    TRY(ctck_hear(t, t->spans.items[label]));
    for (int64_t i = 0; i < t->heard.labels.count; i++)
        *emitted |= t->heard.labels.items[i] == t->speller.labels.items[label];
    return CTCK_OK;
}

/* Leaves out the delimiters for dashes that the model does not emit along the path. */
static ctck_status drop_silent_dashes(text_call *call) {
    ctck_timed_text *t = &call->t;
    int32_t *labels = t->speller.labels.items;
    int64_t from = 0, to = 0;
    for (int64_t i = 0; i < t->words.count; i++) {
        ctck_range *word = &t->words.items[i].labels;
        while (from < word->begin)
            labels[to++] = labels[from++];
        for (word->begin = to; from < word->end; from++) {
            bool stays = true;
            if (labels[from] == t->delimiter)
                TRY(is_emitted(call, from, &stays));
            if (stays)
                labels[to++] = labels[from];
        }
        word->end = to;
    }
    call->own.end -= from - to;
    t->speller.labels.count = call->own.end;
    return add_delimiter(t);
}

static ctck_status report_misfit(const text_call *call) {
    const int32_t *labels = call->t.speller.labels.items;
    int64_t least = length_of(call->own), frames = call->t.scores.shape[1];
    for (int64_t i = call->own.begin + 1; i < call->own.end; i++)
        least += labels[i] == labels[i - 1] && labels[i] != CTCK_WILDCARD;
    if (least > frames)
        return FAIL(CTCK_ERROR_VALUE, "the text needs %" PRId64 " frames, and scores has %" PRId64,
                    least, frames);
    return FAIL(CTCK_ERROR_VALUE,
                "the text cannot fit: every path for it crosses a probability of 0");
}

/* SentencePiece's prefix by itself is a delimiter, and no part of the word's time. */
static ctck_range timed_labels(const text_call *call, ctck_range word) {
    const ctck_speller *s = &call->t.speller;
    if (!length_of(call->own))
        return (ctck_range){call->taken.end, call->taken.end};
    if (length_of(word) > 1 && s->labels.items[word.begin] != CTCK_WILDCARD)
        word.begin +=
            !strcmp(text_of_token(s->vocabulary, s->labels.items[word.begin]).begin, PIECE_PREFIX);
    return word;
}

/* Its text is the words as they were written, with single spaces. */
static ctck_status write_transcript(text_call *call, ctck_transcript **transcript) {
    ctck_timed_text *t = &call->t;
    const ctck_written_word *words = t->words.items;
    int64_t first = call->taken.begin, count = length_of(call->taken);
    size_t bytes = 1;
    for (int64_t i = 0; i < t->words.count; i++)
        bytes += bytes_of(words[i].text) + 1;
    ctck_transcript_draft draft;
    TRY(ctck_draft_transcript(&call->context, t->speller.labels.items + first, count,
                              t->words.count, ctck_count_lines(&t->words), size_times(bytes, 3),
                              &draft));
    char *text = draft.text, *own = text + bytes;
    for (int64_t i = 0; i < t->words.count; i++) {
        if (i && words[i - 1].text.end != words[i].text.begin)
            *text++ = ' ';
        text = put_text(words[i].text, text);
        ctck_range labels = timed_labels(call, words[i].labels);
        draft.words[i] = (ctck_word){own, labels.begin - first, labels.end - first};
        own = put_text(words[i].text, own);
        *own++ = 0;
    }
    *text = 0;
    draft.transcript->score = draft.transcript->acoustic_score = call->score;
    ctck_status status = ctck_transcript_set_times(draft.transcript, &t->spans.items[first].begin,
                                                   t->confidences.items + first, count);
    if (status == CTCK_OK)
        status = ctck_write_lines(t, &draft, draft.text + 2 * bytes);
    if (status == CTCK_OK)
        *transcript = draft.transcript;
    else
        ctck_transcript_destroy(draft.transcript);
    return status;
}

static ctck_status align(text_call *call, ctck_transcript **transcript) {
    TRY(find_path(call));
    int64_t count = call->own.end;
    TRY(drop_silent_dashes(call));
    if (call->own.end < count)
        TRY(find_path(call));
    if (call->score == -INFINITY)
        return report_misfit(call);
    TRY(ctck_time_wildcards(&call->t, call->taken));
    return write_transcript(call, transcript);
}

ctck_status ctck_align_text(const ctck_context *context, const ctck_text_options *options,
                            const ctck_vocabulary *vocabulary, const ctck_array *scores,
                            const char *text, ctck_transcript **transcript) {
    text_call call = {0};
    ctck_status status = begin(&call, context, options, vocabulary, scores, text, transcript);
    return end(&call, status == CTCK_OK ? align(&call, transcript) : status);
}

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
static ctck_status sum_losses(text_call *call, double *loss) {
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
    } found;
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

static ctck_status find_loss(text_call *call, double *loss) {
    TRY(refuse_wildcards(&call->t));
    if (has_dashes(&call->t)) {
        TRY(find_path(call));
        TRY(drop_silent_dashes(call));
    }
    return sum_losses(call, loss);
}

ctck_status ctck_text_loss(const ctck_context *context, const ctck_text_options *options,
                           const ctck_vocabulary *vocabulary, const ctck_array *scores,
                           const char *text, double *loss) {
    text_call call = {0};
    ctck_status status = begin(&call, context, options, vocabulary, scores, text, loss);
    return end(&call, status == CTCK_OK ? find_loss(&call, loss) : status);
}
