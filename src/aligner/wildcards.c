#include "aligner/wildcards.h"

#include <string.h>

#include "text/words.h"

/* Aligns one label by itself on these frames. */
static ctck_status place(ctck_timed_text *t, int64_t label, ctck_range frames) {
    ctck_range *span = &t->spans.items[label];
    double score = 0;
    ctck_array scores = ctck_scores_on(t, frames),
               target = ctck_array_2d(t->speller.labels.items + label, CTCK_INT32, 1, 1),
               totals = ctck_array_1d(&score, CTCK_FLOAT64, 1),
               spans = ctck_array_3d(span, CTCK_INT64, 1, 1, 2),
               confidences = ctck_array_2d(t->confidences.items + label, CTCK_FLOAT64, 1, 1);
    ctck_alignments found = {sizeof found, &totals, &spans, .confidences = &confidences};
    TRY(ctck_align(t->speller.context, &t->options, &scores, &target, NULL, NULL, &found));
    *span = (ctck_range){span->begin + frames.begin, span->end + frames.begin};
    return CTCK_OK;
}

/* Leaves in `heard_spans` the words on these frames. If they are too few, it takes the letters, and
 * else single frames. */
static ctck_status hear_at_least(ctck_timed_text *t, ctck_range frames, int64_t least) {
    TRY(ctck_hear(t, frames));
    TRY(ctck_symbols_of_labels(&t->heard));
    ctck_placed_symbol *symbols = t->heard.symbols.items;
    int64_t symbol_count = t->heard.symbols.count, labels = t->heard.labels.count, count = 0;
    ctck_attach_punctuation(symbols, symbol_count);

    TRY(RESERVE(t->heard.context, t->heard_spans, symbol_count));
    ctck_range *spans = t->heard_spans.items, *words = spans + labels;
    for (int64_t i = 0; i < symbol_count; i++) {
        if (symbols[i].symbol & BOUNDARY)
            continue;
        /* Words that share a token count as one, so that no two wildcards get the same frames. */
        int64_t begin = spans[symbols[i].first_label].begin;
        if (!count || (symbols[i].symbol & BEGINS && begin >= words[count - 1].end))
            words[count++].begin = begin;
        words[count - 1].end = spans[symbols[i].end_label - 1].end;
    }
    if (count >= least) {
        memmove(spans, words, (size_t)count * sizeof *spans);
    } else {
        count = 0;
        for (int64_t i = 0; i < labels; i++)
            if (t->heard.labels.items[i] != t->delimiter)
                spans[count++] = spans[i];
    }
    if (count < least)
        for (count = 0; count < length_of(frames); count++)
            spans[count] = (ctck_range){count, count + 1};
    t->heard_spans.count = count;
    return CTCK_OK;
}

/* A longer word is likely to take longer to say. `word` moves on to the one that has the label. */
static uint64_t weight_of(int64_t label, const ctck_written_word **word) {
    while ((*word)->labels.end <= label)
        ++*word;
    return (uint64_t)ctck_count_characters((*word)->text);
}

/* To the nearest whole number, and the even one on a tie. */
static int64_t divide(uint64_t a, uint64_t b) {
    return (int64_t)(a / b + (2 * (a % b) + (a / b & 1) > b));
}

static bool is_silence(const ctck_timed_text *t, ctck_range frames) {
    for (int64_t frame = frames.begin; frame < frames.end; frame++)
        if (t->path.items[frame] != t->options.blank && t->path.items[frame] != t->delimiter)
            return false;
    return true;
}

/* Deals what was heard on these frames out to a run of wildcards, by weight, one or more each. */
static ctck_status share(ctck_timed_text *t, ctck_range run, ctck_range frames,
                         const ctck_written_word **word) {
    TRY(hear_at_least(t, frames, length_of(run)));
    const ctck_range *heard = t->heard_spans.items;
    const ctck_written_word *ahead = *word;
    uint64_t total = 0, so_far = 0;
    for (int64_t label = run.begin; label < run.end; label++)
        total += weight_of(label, &ahead);
    for (int64_t label = run.begin, begin = 0, count = t->heard_spans.count; label < run.end;
         label++) {
        so_far += weight_of(label, word);
        int64_t end = max64(divide(so_far * (uint64_t)count, total), begin + 1);
        end = min64(end, count - (run.end - 1 - label));
        TRY(place(
            t, label,
            (ctck_range){frames.begin + heard[begin].begin, frames.begin + heard[end - 1].end}));
        if (is_silence(t, t->spans.items[label]))
            t->confidences.items[label] = 0;
        begin = end;
    }
    return CTCK_OK;
}

ctck_status ctck_time_wildcards(ctck_timed_text *t, ctck_range labels) {
    const int32_t *classes = t->speller.labels.items;
    const ctck_range *spans = t->spans.items;
    const ctck_written_word *word = t->words.items;
    for (int64_t first = labels.begin, end = first; first < labels.end; first = ++end) {
        while (end < labels.end && classes[end] == CTCK_WILDCARD)
            end++;
        if (end == first)
            continue;
        ctck_range frames = {spans[first].begin, spans[end - 1].end};
        if (first > labels.begin) {
            ctck_range before = spans[first - 1];
            while (before.end < frames.end - (end - first) &&
                   t->path.items[before.end] == classes[first - 1])
                before.end++;
            TRY(place(t, first - 1, before));
            frames.begin = max64(frames.begin, before.end);
        }
        TRY(share(t, (ctck_range){first, end}, frames, &word));
    }
    return CTCK_OK;
}
