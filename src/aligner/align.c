/* The alignment and the loss of a written text. */
#include <inttypes.h>
#include <string.h>

#include "aligner/lines.h"
#include "aligner/misfit.h"
#include "aligner/passages.h"
#include "aligner/wildcards.h"
#include "base/arguments.h"
#include "base/array.h"
#include "base/context.h"
#include "ctc/align/align.h"
#include "simd/cpu.h"
#include "text/roles.h"
#include "text/scores.h"
#include "text/transcript.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define TRY_GAPS "; if only a part of it is spoken, allow gaps"

typedef struct {
    ctck_context context;
    ctck_timed_text t;
    ctck_range own;   /* The text's labels. Where there is a delimiter, one lies on each side. */
    ctck_range taken; /* Those that the best path has. */
    double score;     /* Of that path. */
    bool aligns;      /* Or else it is for the loss. */
    bool allows_gaps, has_gaps;
    ctck_passages passages; /* If it has gaps. The labels are then just theirs. */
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

/* Some labels are dropped if the model does not emit them, but no text has so many of those that it
 * could fit after this. */
static int64_t hopeless_labels(const ctck_timed_text *t) { return 4 * t->scores.shape[1] + 4096; }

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
    t->options = (ctck_align_options){sizeof t->options, ours.memory_limit, vocabulary->blank,
                                      .kind = ours.kind};
    call->allows_gaps = ours.gaps != 0;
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
    int64_t most = call->aligns && !call->allows_gaps ? hopeless_labels(t) : INT64_MAX;
    TRY(ctck_spell_written(&t->speller, text, t->delimiter, most, &t->words));
    if (t->speller.labels.count > most)
        return FAIL(CTCK_ERROR_VALUE,
                    "the text needs several times the %" PRId64 " frames that scores has" TRY_GAPS,
                    t->scores.shape[1]);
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
    ctck_release(&call->context, t->heard_confidences.items);
    ctck_free_passages(&call->context, &call->passages);
    return status;
}

/* Adds to the score. Unless `taken` is null, the first and last labels are optional. */
static ctck_status align_passage(text_call *call, ctck_spoken_passage p, ctck_range *taken) {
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

static ctck_status find_path(text_call *call) {
    ctck_timed_text *t = &call->t;
    int64_t count = t->speller.labels.count, frames = t->scores.shape[1];
    TRY(RESERVE(&call->context, t->spans, count));
    TRY(RESERVE(&call->context, t->confidences, count));
    TRY(RESERVE(&call->context, t->path, frames));
    call->taken = call->own;
    call->score = 0;
    if (!call->has_gaps)
        return align_passage(call, (ctck_spoken_passage){{0, count}, {0, frames}},
                             t->delimiter < 0 ? NULL : &call->taken);
    ctck_move_passages(t, &call->passages);
    for (int64_t i = 0; i < call->passages.list.count; i++)
        TRY(align_passage(call, call->passages.list.items[i], NULL));
    return CTCK_OK;
}

static bool is_apostrophe(const ctck_timed_text *t, int32_t label) {
    return label != CTCK_WILDCARD &&
           !strcmp(text_of_token(t->speller.vocabulary, label).begin, "'");
}

/* A delimiter inside a word stands for a dash or slash that the vocabulary lacks. An apostrophe
 * that is not between letters may be a quotation mark. */
static bool is_optional(const ctck_timed_text *t, ctck_range word, int64_t at) {
    const int32_t *labels = t->speller.labels.items;
    if (!is_apostrophe(t, labels[at]))
        return labels[at] == t->delimiter;
    return at == word.begin || at == word.end - 1 || labels[at - 1] == t->delimiter ||
           labels[at + 1] == t->delimiter || labels[at - 1] == labels[at] ||
           labels[at + 1] == labels[at];
}

static bool has_optional_labels(const ctck_timed_text *t) {
    for (int64_t i = 0; i < t->words.count; i++)
        for (int64_t at = t->words.items[i].labels.begin; at < t->words.items[i].labels.end; at++)
            if (is_optional(t, t->words.items[i].labels, at))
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

/* Leaves out the optional labels that the model does not emit along the path. */
static ctck_status drop_silent_labels(text_call *call) {
    ctck_timed_text *t = &call->t;
    int32_t *labels = t->speller.labels.items;
    int64_t from = 0, to = 0, last = -1; /* The last word that keeps a label. */
    for (int64_t i = 0; i < t->words.count; i++) {
        ctck_range *word = &t->words.items[i].labels, was = *word;
        while (from < was.begin)
            labels[to++] = labels[from++];
        for (word->begin = to; from < was.end; from++) {
            bool stays = true;
            if (is_optional(t, was, from))
                TRY(is_emitted(call, from, &stays));
            if (stays)
                labels[to++] = labels[from];
        }
        word->end = to;
        if (length_of(*word))
            last = i;
        /* A quotation mark that stood alone takes one of the delimiters around it along. */
        if (length_of(*word) || !length_of(was))
            continue;
        if (from < call->own.end)
            from += labels[from] == t->delimiter;
        else if (last >= 0 && labels[to - 1] == t->delimiter)
            for (to--; ++last <= i;)
                t->words.items[last].labels = (ctck_range){to, to};
    }
    call->own.end -= from - to;
    while (from < t->speller.labels.count)
        labels[to++] = labels[from++];
    t->speller.labels.count = to;
    return CTCK_OK;
}

static ctck_status refuse_text(const text_call *call) {
    const int32_t *labels = call->t.speller.labels.items;
    int64_t least = length_of(call->own), frames = call->t.scores.shape[1];
    for (int64_t i = call->own.begin + 1; i < call->own.end; i++)
        least += labels[i] == labels[i - 1] && labels[i] != CTCK_WILDCARD;
    if (least > frames)
        return FAIL(CTCK_ERROR_VALUE,
                    "the text needs %" PRId64 " frames, and scores has %" PRId64 TRY_GAPS, least,
                    frames);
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

static void write_gaps(const ctck_passages *p, ctck_gap *gaps, char *text) {
    if (p->gaps.count)
        memcpy(text, p->gap_texts.items, (size_t)p->gap_texts.count);
    for (int64_t i = 0; i < p->gaps.count; i++, text += strlen(text) + 1) {
        gaps[i] = p->gaps.items[i];
        gaps[i].text = text;
    }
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
    TRY(ctck_draft_transcript(
        &call->context, t->speller.labels.items + first, count, t->words.count,
        ctck_count_lines(&t->words), call->passages.gaps.count,
        size_add(size_times(bytes, 3), (size_t)(t->words.count + call->passages.gap_texts.count)),
        &draft));
    uint8_t *spoken = (uint8_t *)draft.text + 3 * bytes;
    draft.transcript->word_spoken = spoken;
    write_gaps(&call->passages, draft.gaps, (char *)spoken + t->words.count);
    char *text = draft.text, *own = text + bytes;
    for (int64_t i = 0; i < t->words.count; i++) {
        if (i && words[i - 1].text.end != words[i].text.begin)
            *text++ = ' ';
        text = put_text(words[i].text, text);
        ctck_range labels = timed_labels(call, words[i].labels);
        draft.words[i] = (ctck_word){own, labels.begin - first, labels.end - first};
        own = put_text(words[i].text, own);
        *own++ = 0;
        spoken[i] = !words[i].unspoken;
    }
    *text = 0;
    draft.transcript->score = draft.transcript->acoustic_score = call->score;
    ctck_status status = ctck_transcript_set_times(draft.transcript, &t->spans.items[first].begin,
                                                   t->confidences.items + first, count);
    if (status == CTCK_OK)
        status = ctck_write_lines(t, &draft, draft.text + 2 * bytes);
    if (status == CTCK_OK && !call->allows_gaps)
        status = ctck_find_misfit(t, &draft.transcript->misfit);
    if (status == CTCK_OK)
        *transcript = draft.transcript;
    else
        ctck_transcript_destroy(draft.transcript);
    return status;
}

static ctck_status align(text_call *call, ctck_transcript **transcript) {
    ctck_passages *passages = &call->passages;
    if (call->allows_gaps) {
        bool whole;
        TRY(ctck_keep_spoken(&call->t, passages, &whole));
        call->has_gaps = !whole;
        if (call->has_gaps)
            call->own = (ctck_range){0, call->t.speller.labels.count};
    }
    TRY(find_path(call));
    int64_t count = call->own.end;
    TRY(drop_silent_labels(call));
    if (call->own.end < count)
        TRY(find_path(call));
    if (call->score == -INFINITY)
        return refuse_text(call);
    TRY(call->has_gaps ? ctck_hear_gaps(&call->t, passages, &call->score)
                       : ctck_time_wildcards(&call->t, call->taken));
    for (int64_t i = 0; i < passages->list.count; i++)
        TRY(ctck_time_wildcards(&call->t, passages->list.items[i].labels));
    return write_transcript(call, transcript);
}

ctck_status ctck_align_text(const ctck_context *context, const ctck_text_options *options,
                            const ctck_vocabulary *vocabulary, const ctck_array *scores,
                            const char *text, ctck_transcript **transcript) {
    text_call call = {.aligns = true};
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

static ctck_status find_loss(text_call *call, double *loss) {
    TRY(refuse_wildcards(&call->t));
    if (has_optional_labels(&call->t)) {
        TRY(find_path(call));
        TRY(drop_silent_labels(call));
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
