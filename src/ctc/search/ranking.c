/* A few candidates are sorted by insertion, and merged as they come. With many, mispredicted
 * branches would cost more than all the rest of a frame. They wait unsorted while counting finds
 * the floor, and then go through a sorting network once.
 */
#include "ctc/search/ranking.h"

#include <math.h>
#include <string.h>

#define FEW_CANDIDATES 32

void ctck_clear_ranking(ctck_ranking *ranking) {
    ranking->sorted_count = ranking->unsorted_count = 0;
    ranking->floor = (ctck_candidate){-INFINITY, 0};
}

static void insertion_sort(ctck_candidate *items, int64_t count) {
    for (int64_t i = 1; i < count; i++) {
        if (items[i].key < items[i - 1].key)
            continue;
        ctck_candidate item = items[i];
        int64_t place = i;
        for (; place > 0 && beats(item, items[place - 1]); place--)
            items[place] = items[place - 1];
        items[place] = item;
    }
}

/* Merges sorted `b` into sorted `a`, from the back. */
static void merge_into(ctck_candidate *a, int64_t a_count, const ctck_candidate *b,
                       int64_t b_count) {
    while (b_count) {
        ctck_candidate item = b[--b_count];
        for (; a_count && beats(item, a[a_count - 1]); a_count--)
            a[a_count + b_count] = a[a_count - 1];
        a[a_count + b_count] = item;
    }
}

static void swap(ctck_candidate **a, ctck_candidate **b) {
    ctck_candidate *first = *a;
    *a = *b;
    *b = first;
}

static void sort_many(ctck_ranking *r) {
    int64_t count = r->unsorted_count;
    swap(&r->unsorted, &r->spare);
    for (int64_t first = 0; first < count; first += MOST_PRESORTED) {
        int64_t run = min64(MOST_PRESORTED, count - first);
        r->kernels->presort(r->spare + first, run, r->unsorted + first);
        insertion_sort(r->unsorted + first, run);
    }
    for (int64_t run = MOST_PRESORTED; run < count; run *= 2) {
        for (int64_t first = 0; first + run < count; first += 2 * run) {
            int64_t second = min64(run, count - first - run);
            memcpy(r->spare, r->unsorted + first + run, (size_t)second * sizeof *r->spare);
            merge_into(r->unsorted + first, run, r->spare, second);
        }
    }
}

static void merge_unsorted(ctck_ranking *r) {
    /* Merging less often leaves the floor lower, and more often costs a pass over the beam. */
    r->crowded = (r->width + 1) / 2;
    if (!r->unsorted_count)
        return;
    if (r->unsorted_count <= FEW_CANDIDATES)
        insertion_sort(r->unsorted, r->unsorted_count);
    else
        sort_many(r);
    int64_t count = min64(r->unsorted_count, r->width);
    if (r->sorted_count)
        merge_into(r->sorted, r->sorted_count, r->unsorted, count);
    else
        swap(&r->sorted, &r->unsorted);
    count = min64(r->sorted_count + count, r->width);
    double least = r->sorted[0].key - r->threshold;
    while (r->sorted[count - 1].key < least)
        count--;
    r->sorted_count = count;
    r->unsorted_count = 0;
    if (count == r->width)
        r->floor = r->sorted[count - 1];
    else if (least > -INFINITY)
        r->floor = (ctck_candidate){least, UINT64_MAX};
}

static inline bool can_wait(const ctck_ranking *r) {
    return r->width > FEW_CANDIDATES && r->unsorted_count >= r->width && !r->sorted_count;
}

static inline int64_t most_waiting(const ctck_ranking *r) { return r->width + r->width / 4; }

static void drop_unsorted(ctck_ranking *r) {
    ctck_candidate *items = r->unsorted;
    int64_t count = r->unsorted_count;
    double floor = r->kernels->cutoff(items, count, r->width, most_waiting(r), (double *)r->spare);
    if (floor > r->floor.key)
        r->floor = (ctck_candidate){floor, UINT64_MAX};
    if (count <= most_waiting(r))
        return;
    ctck_candidate *end = r->spare;
    for (int64_t i = 0; i < count; i++) {
        *end = items[i];
        end += items[i].key >= floor;
    }
    r->unsorted_count = end - r->spare;
    swap(&r->unsorted, &r->spare);
}

void ctck_raise_floor(ctck_ranking *r) {
    if (can_wait(r))
        drop_unsorted(r);
    if (can_wait(r) && r->unsorted_count <= most_waiting(r))
        r->crowded = r->unsorted_count + r->width / 2;
    else
        merge_unsorted(r);
}

void ctck_sort_ranking(ctck_ranking *r) {
    if (can_wait(r) && r->unsorted_count > most_waiting(r))
        drop_unsorted(r);
    merge_unsorted(r);
}
