#include "ctc/search/output.h"

#include <inttypes.h>
#include <math.h>

#include "base/status.h"

ctck_status ctck_read_hypotheses(ctck_hypotheses *ours, const ctck_hypotheses *theirs,
                                 const ctck_batch *batch, int64_t most_paths, bool timed) {
    TRY(ctck_read_struct(ours, sizeof *ours, theirs, "hypotheses"));
    int64_t shape[] = {batch->items, -1, -1, 2};
    TRY(ctck_check_output(batch, ours->labels, "labels", 3, ONLY(CTCK_INT32), shape));
    shape[1] = ours->labels->shape[1];
    shape[2] = ours->labels->shape[2];
    if (shape[1] < 1 || shape[1] > most_paths)
        return FAIL(CTCK_ERROR_VALUE,
                    "top_paths is %" PRId64 ", and must be from 1 to the beam_width of %" PRId64,
                    shape[1], most_paths);
    TRY(ctck_check_output(batch, ours->lengths, "lengths", 2, ONLY(CTCK_INT32), shape));
    TRY(ctck_check_output(batch, ours->scores, "hypotheses.scores", 2, ONLY(CTCK_FLOAT64), shape));
    if (!timed && (ours->spans || ours->confidences))
        return FAIL(CTCK_ERROR_VALUE, "spans and confidences need the option timestamps");
    if (ours->spans)
        TRY(ctck_check_output(batch, ours->spans, "spans", 4, ONLY(CTCK_INT64), shape));
    if (ours->confidences)
        TRY(ctck_check_output(batch, ours->confidences, "confidences", 3, ONLY(CTCK_FLOAT64),
                              shape));
    if (ours->status)
        TRY(ctck_check_output(batch, ours->status, "status", 1, ONLY(CTCK_INT32), shape));
    return CHECK_ALL_APART({ours->labels, "labels"}, {ours->lengths, "lengths"},
                           {ours->scores, "hypotheses.scores"}, {ours->spans, "spans"},
                           {ours->confidences, "confidences"}, {ours->status, "status"});
}

void ctck_close_item(ctck_place at, bool bad_number) {
    if (at.all->status)
        ELEMENT(int32_t, at.all->status, at.item, 0, 0, 0) = bad_number ? CTCK_ITEM_BAD_NUMBER
                                                             : at.path  ? CTCK_ITEM_OK
                                                                        : CTCK_ITEM_INFEASIBLE;
    for (; at.path < at.all->labels->shape[1]; at.path++)
        write_score(at, -1, bad_number ? NAN : -INFINITY);
}
