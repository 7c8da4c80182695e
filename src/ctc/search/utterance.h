/* Feeding frames to a beam, and reading hypotheses from it. */
#pragma once

#include "ctc/search/beam.h"
#include "ctc/search/output.h"
#include "ctc/sequence/frames.h"
#include "os/team.h"

/* What can stop a search, beside a cancel. It starts at zero. */
typedef struct {
    ctck_first_bad bad;
    atomic_bool out_of_memory;
} ctck_search_faults;

ctck_status ctck_report_faults(ctck_search_faults *faults, const ctck_batch *batch,
                               const char *name);

/* Steps through all of a reader's frames. False if something stopped it. */
bool ctck_feed_beam(ctck_beam *beam, const ctck_reader *reader, ctck_team *team, int64_t item,
                    ctck_search_faults *faults);

/* Sorts the slots whose score is finite, and leaves each slot's, less the offset, in `spare`.
 * `ended` adds the scorer's bonus for that. Both last until the next frame. */
ctck_ranking ctck_rank_hypotheses(ctck_beam *beam, bool ended);

/* Writes one item's hypotheses in that order. Spans count from `first_frame`. */
void ctck_write_hypotheses(ctck_beam *beam, const ctck_hypotheses *to, int64_t item, bool ended,
                           int64_t first_frame);
