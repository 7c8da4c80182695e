#include "aligner/passages.h"

#include <string.h>

#include "aligner/lines.h"
#include "ctc/align/align.h"
#include "kernels/kernels.h"
#include "simd/cpu.h"
#include "text/words.h"

/* In nats; docs/alignment.md has the reasons. */
#define OPENING_COST 40
#define LABEL_COST 0.5
#define SPEECH_COST 1.5
#define WILDCARD_COST 1.75

/* The costs are for labels that are letters. A word piece or a Han character takes no more frames
 * than a letter does, but stands for several. */
#define HAN_LETTERS 3
#define MOST_LETTERS 4

static int64_t letters_per_label(const ctck_timed_text *t) {
    int64_t letters = 0, labels = 0;
    for (int64_t i = 0; i < t->words.count; i++) {
        const ctck_written_word *word = &t->words.items[i];
        if (!length_of(word->labels) ||
            t->speller.labels.items[word->labels.begin] == CTCK_WILDCARD)
            continue;
        labels += length_of(word->labels);
        for (ctck_text rest = word->text; !is_empty(rest);) {
            uint32_t code = ctck_take_character(&rest);
            letters += ctck_is_han_or_kana(code) ? HAN_LETTERS
                                                 : !ctck_is_silent(code) && !ctck_is_mark(code);
        }
    }
    return labels ? min64(max64((letters + labels / 2) / labels, 1), MOST_LETTERS) : 1;
}

static ctck_status find(ctck_timed_text *t, ctck_passages *p) {
    const ctck_context *context = t->speller.context;
    int64_t labels = t->speller.labels.count;
    TRY(RESERVE(context, p->list, t->words.count + 1));
    TRY(RESERVE(context, p->word_starts, labels + 1 + MAX_LANES));
    int32_t *starts = p->word_starts.items;
    memset(starts, 0, (size_t)(labels + 1 + MAX_LANES) * sizeof *starts);
    for (int64_t i = 0; i < t->words.count; i++)
        starts[t->words.items[i].labels.begin] |= length_of(t->words.items[i].labels) > 0;
    starts[labels] = 1;
    double letters = (double)letters_per_label(t);
    ctck_gaps gaps = {
        OPENING_COST, letters * LABEL_COST, letters * SPEECH_COST,    letters * WILDCARD_COST,
        starts,       t->delimiter,         .passages = p->list.items};
    TRY(ctck_hear(t, (ctck_range){0, t->scores.shape[1]}));
    for (int64_t i = 0; i < t->heard_spans.count; i++)
        gaps.speech_frames += length_of(t->heard_spans.items[i]);
    ctck_array target = ctck_array_2d(t->speller.labels.items, CTCK_INT32, 1, labels);
    bool possible;
    TRY(ctck_find_passages(context, &t->options, &t->scores, &target, &gaps, &possible));
    p->list.count = gaps.passage_count;
    return possible ? CTCK_OK
                    : FAIL(CTCK_ERROR_VALUE,
                           "the text cannot fit: a frame gives every class a probability of 0");
}

/* A word without labels goes with the one before it on its line, or else with the one after it. */
static void mark_punctuation(ctck_written_words *all) {
    ctck_written_word *words = all->items;
    bool unspoken = false;
    int64_t waiting = 0; /* From here to the current word, they go with the next. */
    for (int64_t i = 0; i < all->count; i++) {
        if (length_of(words[i].labels) || words[i].unspoken)
            unspoken = words[i].unspoken;
        else if (waiting < i || ctck_starts_line(words, i))
            continue;
        for (; waiting <= i; waiting++)
            words[waiting].unspoken = unspoken;
    }
    for (; waiting < all->count; waiting++)
        words[waiting].unspoken = unspoken;
}

/* Moves the passages' labels to the front. Each but the first starts with a word. */
static ctck_status keep_passages(ctck_timed_text *t, ctck_passages *p) {
    int32_t *labels = t->speller.labels.items;
    ctck_written_word *words = t->words.items;
    int64_t kept = 0, word = 0, found = p->list.count;
    TRY(RESERVE(t->speller.context, p->first_words, found));
    for (int64_t i = 0; i <= found; i++) {
        ctck_range own = i < found ? p->list.items[i].labels : (ctck_range){INT64_MAX, INT64_MAX};
        int64_t first = -1;
        for (; word < t->words.count && words[word].labels.begin < own.end; word++) {
            ctck_range *its = &words[word].labels;
            if (its->begin < own.begin) {
                words[word].unspoken = length_of(*its) > 0;
                *its = (ctck_range){kept, kept};
                continue;
            }
            *its = (ctck_range){its->begin - own.begin + kept, its->end - own.begin + kept};
            first = first < 0 && length_of(*its) ? word : first;
        }
        if (i == found)
            break;
        memmove(labels + kept, labels + own.begin, (size_t)length_of(own) * sizeof *labels);
        kept += length_of(own);
        p->first_words.items[i] = first;
    }
    t->speller.labels.count = kept;
    mark_punctuation(&t->words);
    return CTCK_OK;
}

ctck_status ctck_keep_spoken(ctck_timed_text *t, ctck_passages *p, bool *whole) {
    TRY(find(t, p));
    const ctck_passage *first = p->list.items;
    int64_t ends = t->delimiter >= 0;
    *whole = p->list.count == 1 && length_of(first->frames) == t->scores.shape[1] &&
             first->labels.begin <= ends && first->labels.end >= t->speller.labels.count - ends;
    if (!*whole)
        return keep_passages(t, p);
    p->list.count = 0;
    return CTCK_OK;
}

void ctck_move_passages(const ctck_timed_text *t, ctck_passages *p) {
    for (int64_t i = p->list.count - 1, end = t->speller.labels.count; i >= 0; i--) {
        int64_t begin = i ? t->words.items[p->first_words.items[i]].labels.begin : 0;
        p->list.items[i].labels = (ctck_range){begin, end};
        end = begin;
    }
}

static ctck_status add_gap(const ctck_timed_text *t, ctck_passages *p, const ctck_transcript *heard,
                           int64_t first_frame) {
    if (!heard->word_count)
        return CTCK_OK;
    ctck_range labels = {heard->words[0].first_label,
                         heard->words[heard->word_count - 1].end_label};
    ctck_gap gap = {.span = {first_frame + t->heard_spans.items[labels.begin].begin,
                             first_frame + t->heard_spans.items[labels.end - 1].end}};
    float_mode before = enter_float_mode();
    for (int64_t i = labels.begin; i < labels.end; i++)
        gap.confidence += t->heard_confidences.items[i];
    gap.confidence /= (double)length_of(labels);
    leave_float_mode(before);
    TRY_APPEND(t->heard.context, p->gaps, gap);
    size_t bytes = strlen(heard->text) + 1;
    TRY_EXTEND(t->heard.context, p->gap_texts, heard->text, bytes);
    return CTCK_OK;
}

static ctck_status hear_gap(ctck_timed_text *t, ctck_passages *p, ctck_range frames,
                            double *total) {
    double score = 0;
    TRY(ctck_hear_and_weigh(t, frames, &score));
    *total += score;
    int32_t *path = t->path.items + frames.begin;
    for (int64_t at = 0; at < length_of(frames); at++)
        path[at] = (int32_t)t->options.blank;
    for (int64_t i = 0; i < t->heard_spans.count; i++)
        for (int64_t at = t->heard_spans.items[i].begin; at < t->heard_spans.items[i].end; at++)
            path[at] = t->heard.labels.items[i];
    ctck_transcript *heard;
    TRY(ctck_symbols_of_labels(&t->heard));
    TRY(ctck_write_transcript(&t->heard, &heard));
    ctck_status status = add_gap(t, p, heard, frames.begin);
    ctck_transcript_destroy(heard);
    return status;
}

ctck_status ctck_hear_gaps(ctck_timed_text *t, ctck_passages *p, double *score) {
    for (int64_t i = 0; i <= p->list.count; i++) {
        ctck_range frames = {i ? p->list.items[i - 1].frames.end : 0,
                             i < p->list.count ? p->list.items[i].frames.begin
                                               : t->scores.shape[1]};
        if (length_of(frames))
            TRY(hear_gap(t, p, frames, score));
    }
    return CTCK_OK;
}

void ctck_free_passages(const ctck_context *context, ctck_passages *p) {
    ctck_release(context, p->list.items);
    ctck_release(context, p->first_words.items);
    ctck_release(context, p->word_starts.items);
    ctck_release(context, p->gaps.items);
    ctck_release(context, p->gap_texts.items);
}
