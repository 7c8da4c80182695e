/* Writing a lexicon's words in place of their spellings. */
#include "text/readings.h"

typedef LIST_OF(ctck_placed_mark) mark_list;

/* A word that the lexicon wrote is set apart, except from Han, kana and punctuation. */
static ctck_status add_mark(const ctck_context *context, mark_list *to, ctck_placed_mark mark,
                            bool apart) {
    ctck_placed_mark *last = to->count > 1 ? &to->items[to->count - 1] : NULL;
    if (apart && last && last->mark & JOINT && !(mark.mark & (BOUND | ALONE | PUNCTUATION)) &&
        !(last[-1].mark & ALONE)) {
        last->mark = SPACE | ' ';
        mark.mark |= BEGINS;
    }
    TRY_APPEND(context, *to, mark);
    return CTCK_OK;
}

/* `next` is the first entry, and each one's `history` now leads to the one after. */
static ctck_status rewrite(const ctck_lexicon *lexicon, const ctck_taken *taken, int32_t next,
                           const ctck_speller *speller, mark_list *to) {
    const ctck_placed_mark *marks = speller->marks.items;
    bool apart = false;
    for (int32_t at = 0; at < speller->marks.count;) {
        if (!next || at < taken[next - 1].begin) {
            TRY(add_mark(speller->context, to, marks[at], apart));
            apart &= (marks[at++].mark & BOUND) != 0;
            continue;
        }
        const ctck_entry *entry = &lexicon->entries.items[taken[next - 1].entry];
        int32_t end = taken[next - 1].end;
        next = taken[next - 1].history;
        if (!is_respelled(entry))
            continue;
        while (marks[end - 1].mark & BOUND)
            end--;
        for (int32_t i = entry->first_mark; i < entry->end_mark; i++) {
            ctck_mark begins = i == entry->first_mark ? marks[at].mark & BEGINS : 0;
            ctck_placed_mark mark = {lexicon->marks.items[i] | begins, marks[at].first_label,
                                     marks[end - 1].end_label};
            TRY(add_mark(speller->context, to, mark, true));
        }
        apart = true;
        at = end;
    }
    return CTCK_OK;
}

ctck_status ctck_rewrite_marks(const ctck_lexicon *lexicon, const ctck_reading *reading,
                               ctck_trace *trace, ctck_speller *speller, double *lm) {
    if (is_inside_word(reading)) {
        speller->marks.count = reading->begin;
        while (!(speller->marks.items[speller->marks.count].mark & BEGINS))
            speller->marks.count--;
    }
    int32_t next = 0;
    for (int32_t at = reading->history; at;) {
        ctck_taken *taken = &trace->taken.items[at - 1];
        int32_t earlier = taken->history;
        *lm += taken->lm;
        taken->history = next;
        next = at;
        at = earlier;
    }
    mark_list marks = {0};
    ctck_status status = rewrite(lexicon, trace->taken.items, next, speller, &marks);
    ctck_release(speller->context, speller->marks.items);
    speller->marks.items = marks.items;
    speller->marks.count = marks.count;
    speller->marks.capacity = marks.capacity;
    return status;
}
