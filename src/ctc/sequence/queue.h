/* The order in which workers take a batch's items. */
#pragma once

#include "ctc/sequence/batch.h"

typedef struct {
    int64_t item;
    int64_t labels_before; /* Of all earlier items of the batch. */
} ctck_queued;

static inline size_t queue_bytes(int64_t items) { return size_times(sizeof(ctck_queued), items); }

/* An item's share of the work, roughly and in no unit. */
static inline double item_weight(int64_t frames, int64_t labels, int64_t classes) {
    double band = (double)labels * (double)max64(frames - labels, 0);
    return 100 + band + (double)frames * (40 + 0.7 * (double)classes);
}

/* With several workers heavy items go first, so that light ones even them out at the end. */
void ctck_fill_queue(const ctck_batch *batch, int64_t workers, ctck_queued *queue);

/* How many workers are worth waking for a batch, where a score costs about this many seconds and a
 * frame that many more. */
int64_t ctck_workers_for(const ctck_batch *batch, const ctck_context *context, double score,
                         double frame);
