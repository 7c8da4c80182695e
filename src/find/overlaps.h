/* From hits to matches: a phrase's best, then the best that does not overlap it, and so on. */
#pragma once

#include "find/sweep.h"

typedef struct {
    ctck_hit hit;
    bool covered; /* It ends inside a match. */
} ctck_contender;

/* One worker's. Set up the sweeper, and zero the rest. */
typedef struct {
    ctck_sweeper sweeper;
    LIST_OF(ctck_match) matches;

    ctck_hits hits, redone;
    LIST_OF(int32_t) latest;
    LIST_OF(ctck_contender) contenders; /* One phrase's, by their ends. */
    ctck_hits heap;                     /* Here `earlier` is the place in `contenders`. */
} ctck_finder;

/* Appends the matches of these phrases. */
ctck_status ctck_find_phrases(ctck_finder *finder, ctck_range phrases);
void ctck_free_finder(ctck_finder *finder);
