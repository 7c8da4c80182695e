#include "ctc/search/ranking.h"

#include <math.h>
#include <string.h>

void ctck_clear_ranking(ctck_ranking *ranking) {
    ranking->kept_count = ranking->fresh_count = 0;
    ranking->floor = (ctck_candidate){-INFINITY, 0};
}

/* Candidates come nearly in order, which suits insertion. False if they prove not to. */
static bool insertion_sort(ctck_candidate *items, int64_t count) {
    int64_t moves_left = 32 * count;
    for (int64_t i = 1; i < count && moves_left >= 0; i++) {
        ctck_candidate item = items[i];
        int64_t place = i;
        for (; place > 0 && beats(item, items[place - 1]); place--)
            items[place] = items[place - 1];
        items[place] = item;
        moves_left -= i - place;
    }
    return moves_left >= 0;
}

/* Merges sorted `b` into sorted `a` from the back, and keeps the first `most`. */
static int64_t merge_into(ctck_candidate *a, int64_t a_count, const ctck_candidate *b,
                          int64_t b_count, int64_t most) {
    int64_t count = min64(a_count + b_count, most);
    while (b_count) {
        ctck_candidate item = b[--b_count];
        for (; a_count && beats(item, a[a_count - 1]); a_count--)
            a[a_count + b_count] = a[a_count - 1];
        a[a_count + b_count] = item;
    }
    return count;
}

static void merge_sort(ctck_candidate *items, int64_t count, ctck_candidate *spare) {
    for (int64_t run = 1; run < count; run *= 2) {
        for (int64_t first = 0; first + run < count; first += 2 * run) {
            int64_t second = min64(run, count - first - run);
            memcpy(spare, items + first + run, (size_t)second * sizeof *items);
            merge_into(items + first, run, spare, second, count);
        }
    }
}

void ctck_merge_fresh(ctck_ranking *r) {
    if (!r->fresh_count)
        return;
    if (!insertion_sort(r->fresh, r->fresh_count))
        merge_sort(r->fresh, r->fresh_count, r->spare);
    int64_t count = min64(r->fresh_count, r->width);
    if (r->kept_count) {
        count = merge_into(r->kept, r->kept_count, r->fresh, count, r->width);
    } else {
        ctck_candidate *sorted = r->fresh;
        r->fresh = r->kept;
        r->kept = sorted;
    }
    double least = r->kept[0].key - r->threshold;
    while (r->kept[count - 1].key < least)
        count--;
    r->kept_count = count;
    r->fresh_count = 0;
    if (count == r->width)
        r->floor = r->kept[count - 1];
    else if (least > -INFINITY)
        r->floor = (ctck_candidate){least, UINT64_MAX};
}
