/* The alignment of a written text, and its transcript. */
#include <inttypes.h>
#include <string.h>

#include "aligner/lines.h"
#include "aligner/misfit.h"
#include "aligner/optional_labels.h"
#include "aligner/wildcards.h"

static ctck_status refuse_text(const ctck_text_call *call) {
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
static ctck_range timed_labels(const ctck_text_call *call, ctck_range word) {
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
static ctck_status write_transcript(ctck_text_call *call, ctck_transcript **transcript) {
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

static ctck_status align(ctck_text_call *call, ctck_transcript **transcript) {
    ctck_passages *passages = &call->passages;
    if (call->allows_gaps) {
        bool whole;
        TRY(ctck_keep_spoken(&call->t, passages, &whole));
        call->has_gaps = !whole;
        if (call->has_gaps)
            call->own = (ctck_range){0, call->t.speller.labels.count};
    }
    TRY(ctck_find_text_path(call));
    int64_t count = call->own.end;
    TRY(ctck_drop_silent_labels(call));
    if (call->own.end < count)
        TRY(ctck_find_text_path(call));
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
    ctck_text_call call = {.aligns = true};
    ctck_status status =
        ctck_begin_text_call(&call, context, options, vocabulary, scores, text, transcript);
    return ctck_end_text_call(&call, status == CTCK_OK ? align(&call, transcript) : status);
}
