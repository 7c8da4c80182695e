/* Which of a stream's labels are final. */
#pragma once

#include "decoder/cuts.h"
#include "decoder/results.h"

typedef struct {
    int64_t count;      /* The best hypothesis's first labels that are final. */
    LIST_OF(bool) kept; /* By slot: it has them. */
    /* Scratch. */
    ctck_labelling best, other;
    ctck_cuts shared, cuts;
} ctck_commit;

/* For a beam that is not empty, which it does not change. Words that ended before the beam's frame
 * `deadline` are final whatever the other hypotheses have. `commit` starts zeroed. */
ctck_status ctck_find_commit(ctck_commit *commit, const ctck_results *results, int64_t deadline);
void ctck_free_commit(ctck_commit *commit, const ctck_context *context);
