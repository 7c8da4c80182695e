#include "aligner/lines.h"

#include <math.h>

#include "simd/cpu.h"

/* The frames in a stretch, which is about two words. Frames on which both the path and the model
 * have the blank do not count, so its meaning depends little on the pace or the frame rate. */
enum { STRETCH = 12 };

/* The characters at which Python's str.splitlines splits. */
static bool ends_line(uint32_t code) {
    return (code >= '\n' && code <= '\r') || (code >= 0x1C && code <= 0x1E) || code == 0x85 ||
           code == 0x2028 || code == 0x2029;
}

bool ctck_starts_line(const ctck_written_word *words, int64_t i) {
    if (!i)
        return true;
    for (ctck_text space = {words[i - 1].text.end, words[i].text.begin}; !is_empty(space);)
        if (ends_line(ctck_take_character(&space)))
            return true;
    return false;
}

int64_t ctck_count_lines(const ctck_written_words *words) {
    int64_t count = 0;
    for (int64_t i = 0; i < words->count; i++)
        count += ctck_starts_line(words->items, i);
    return count;
}

static void split(const ctck_written_words *all, ctck_line *lines, char *text) {
    const ctck_written_word *words = all->items;
    for (int64_t i = 0, count = 0; i < all->count; i++) {
        if (ctck_starts_line(words, i)) {
            text += i > 0;
            lines[count++] = (ctck_line){.text = text, .first_word = i};
        } else if (words[i - 1].text.end != words[i].text.begin) {
            *text++ = ' ';
        }
        text = put_text(words[i].text, text);
        *text = 0;
        lines[count - 1].end_word = i + 1;
    }
}

/* A word without frames, such as a dash that opens the line, lies at the end of the word before it,
 * and so has no say. */
static void time_line(ctck_line *line, const ctck_frame_span *words) {
    line->span = words[line->first_word];
    for (int64_t i = line->first_word; i < line->end_word; i++) {
        if (words[i].start == words[i].end)
            continue;
        line->span =
            (ctck_frame_span){line->spoken ? line->span.start : words[i].start, words[i].end};
        line->spoken = 1;
    }
}

/* The most regret in any stretch of these frames, which were just heard. */
static double worst_regret(const ctck_timed_text *t, ctck_range frames) {
    const ctck_range *spans = t->heard_spans.items;
    double recent[STRETCH] = {0}, worst = 0;
    for (int64_t at = 0, label = 0, count = 0; at < length_of(frames); at++) {
        label += label < t->heard_spans.count && at >= spans[label].end;
        bool heard = label < t->heard_spans.count && at >= spans[label].begin;
        int64_t frame = frames.begin + at,
                best = heard ? t->heard.labels.items[label] : t->options.blank;
        if (t->path.items[frame] == best) {
            if (heard)
                recent[count++ % STRETCH] = 0;
            continue;
        }
        recent[count++ % STRETCH] = ctck_regret_at(t, frame, best);
        double sum = 0;
        for (int i = 0; i < STRETCH; i++)
            sum += recent[i];
        worst = fmax(worst, sum);
    }
    return worst;
}

static ctck_status judge(ctck_timed_text *t, ctck_line *line, ctck_range frames) {
    TRY(ctck_hear(t, frames));
    float_mode before = enter_float_mode();
    line->confidence = exp(-worst_regret(t, frames) / STRETCH);
    leave_float_mode(before);
    return CTCK_OK;
}

/* A line does not match if it has a gap inside, or a word of confidence 0: one that is unspoken, or
 * a wildcard in whose place the model hears nothing. */
static void reject_broken_lines(const ctck_transcript_draft *draft) {
    const ctck_transcript *all = draft->transcript;
    for (int64_t i = 0, gap = 0; i < all->line_count; i++) {
        ctck_line *line = &draft->lines[i];
        while (gap < all->gap_count && all->gaps[gap].span.start < line->span.start)
            gap++;
        bool broken = gap < all->gap_count && all->gaps[gap].span.start < line->span.end;
        for (int64_t word = line->first_word; word < line->end_word; word++)
            broken |= all->word_confidences[word] == 0;
        if (broken)
            line->confidence = 0;
    }
}

ctck_status ctck_write_lines(ctck_timed_text *t, const ctck_transcript_draft *draft, char *text) {
    split(&t->words, draft->lines, text);
    /* A line answers for half of the frames between it and the next, where a word that the text
     * lacks may be spoken. */
    ctck_line *last = NULL;
    int64_t begin = 0;
    for (int64_t i = 0; i < draft->transcript->line_count; i++) {
        ctck_line *line = &draft->lines[i];
        time_line(line, draft->transcript->word_spans);
        if (!line->spoken)
            continue;
        if (last) {
            int64_t middle = (last->span.end + line->span.start) / 2;
            TRY(judge(t, last, (ctck_range){begin, middle}));
            begin = middle;
        }
        last = line;
    }
    if (last)
        TRY(judge(t, last, (ctck_range){begin, t->scores.shape[1]}));
    reject_broken_lines(draft);
    return CTCK_OK;
}
