#include "find/overlaps.h"

/* At a low threshold each phrase has a hit on each frame. Phrases are then taken a few at a time,
 * so that no more than this many hits are held, or one phrase's. */
#define MOST_HITS (1 << 18)

static const ctck_context *context_of(const ctck_finder *f) {
    return f->sweeper.graph.query->context;
}

static bool goes_first(ctck_hit a, ctck_hit b) {
    if (a.regret != b.regret)
        return a.regret < b.regret;
    return a.start != b.start ? a.start < b.start : a.end > b.end;
}

static ctck_status push(ctck_finder *f, int64_t place) {
    ctck_hit hit = f->contenders.items[place].hit;
    hit.earlier = (int32_t)place;
    TRY(RESERVE(context_of(f), f->heap, 1));
    int64_t at = f->heap.count++;
    for (; at && goes_first(hit, f->heap.items[(at - 1) / 2]); at = (at - 1) / 2)
        f->heap.items[at] = f->heap.items[(at - 1) / 2];
    f->heap.items[at] = hit;
    return CTCK_OK;
}

static ctck_hit pop(ctck_hits *heap) {
    ctck_hit *items = heap->items, first = items[0], last = items[--heap->count];
    int64_t at = 0;
    for (int64_t child = 1; child < heap->count; at = child, child = 2 * child + 1) {
        child += child + 1 < heap->count && goes_first(items[child + 1], items[child]);
        if (!goes_first(items[child], last))
            break;
        items[at] = items[child];
    }
    items[at] = last;
    return first;
}

static ctck_status list_contenders(ctck_finder *f, int32_t latest) {
    int64_t count = 0;
    for (int32_t at = latest; at != NO_VALUE; at = f->hits.items[at].earlier)
        count++;
    f->contenders.count = 0;
    TRY(RESERVE(context_of(f), f->contenders, count));
    f->contenders.count = count;
    for (int32_t at = latest; at != NO_VALUE; at = f->hits.items[at].earlier) {
        f->contenders.items[--count] = (ctck_contender){f->hits.items[at], false};
        TRY(push(f, count));
    }
    return CTCK_OK;
}

/* A hit that starts before an earlier match's end may have hidden a worse one with the same end,
 * which starts after it. So those frames are swept again, and as many more, to serve the hits that
 * follow. This waits until such a hit is the best that is left, as its successor is no better. */
static ctck_status redo_after(ctck_finder *f, int64_t phrase, int64_t match, int64_t last) {
    ctck_contender *all = f->contenders.items;
    int64_t end = all[match].hit.end, limit = 2 * (int64_t)all[last].hit.end - end;
    while (last + 1 < f->contenders.count && !all[last + 1].covered &&
           all[last + 1].hit.end <= limit)
        last++;
    if (length_of(f->sweeper.phrases) > 1 || f->sweeper.phrases.begin != phrase)
        TRY(ctck_look_for(&f->sweeper, (ctck_range){phrase, phrase + 1}));
    int32_t at;
    f->redone.count = 0;
    TRY(ctck_sweep_frames(&f->sweeper, &(ctck_range){end, all[last].hit.end}, INT64_MAX, &f->redone,
                          &at));
    for (int64_t i = last; i > match; i--) {
        while (at != NO_VALUE && f->redone.items[at].end > all[i].hit.end)
            at = f->redone.items[at].earlier;
        if (all[i].hit.start >= end)
            continue;
        all[i].hit.start = INT32_MAX; /* It is out, unless it has a successor. */
        if (at != NO_VALUE && f->redone.items[at].end == all[i].hit.end) {
            all[i].hit = f->redone.items[at];
            TRY(push(f, i));
        }
    }
    return CTCK_OK;
}

static ctck_status choose_matches(ctck_finder *f, int64_t phrase, int32_t latest) {
    TRY(list_contenders(f, latest));
    ctck_contender *all = f->contenders.items;
    const ctck_phrase *own = &f->sweeper.graph.query->phrases.items[phrase];
    while (f->heap.count) {
        TRY(ctck_count_work(&f->sweeper, 8));
        ctck_hit hit = pop(&f->heap);
        if (all[hit.earlier].covered || all[hit.earlier].hit.start != hit.start)
            continue;
        int64_t before = hit.earlier;
        while (before >= 0 && all[before].hit.end > hit.start && !all[before].covered)
            before--;
        if (before >= 0 && all[before].hit.end > hit.start) {
            TRY(redo_after(f, phrase, before, hit.earlier));
            continue;
        }
        TRY_APPEND(context_of(f), f->matches,
                   (ctck_match){phrase, {hit.start, hit.end}, confidence_of(own, hit.regret)});
        while (before < hit.earlier)
            all[++before].covered = true;
    }
    return CTCK_OK;
}

ctck_status ctck_find_phrases(ctck_finder *f, ctck_range phrases) {
    int64_t frames = f->sweeper.regrets->reader.frames;
    TRY(RESERVE(context_of(f), f->latest, length_of(phrases)));
    for (int64_t size = length_of(phrases); phrases.begin < phrases.end;) {
        ctck_range group = {phrases.begin, min64(phrases.begin + size, phrases.end)};
        ctck_range swept = {0, frames};
        f->hits.count = 0;
        TRY(ctck_look_for(&f->sweeper, group));
        TRY(ctck_sweep_frames(&f->sweeper, &swept, length_of(group) > 1 ? MOST_HITS : INT64_MAX,
                              &f->hits, f->latest.items));
        if (swept.end < frames) {
            size = max64(length_of(group) * swept.end / frames * 2 / 3, 1);
            continue;
        }
        for (; phrases.begin < group.end; phrases.begin++)
            TRY(choose_matches(f, phrases.begin, f->latest.items[phrases.begin - group.begin]));
        size *= f->hits.count < MOST_HITS / 4 && size < length_of(phrases) ? 2 : 1;
    }
    return CTCK_OK;
}

void ctck_free_finder(ctck_finder *f) {
    ctck_release(context_of(f), f->matches.items);
    ctck_release(context_of(f), f->hits.items);
    ctck_release(context_of(f), f->redone.items);
    ctck_release(context_of(f), f->latest.items);
    ctck_release(context_of(f), f->contenders.items);
    ctck_release(context_of(f), f->heap.items);
    ctck_free_sweeper(&f->sweeper);
}
