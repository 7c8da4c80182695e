#include "ctc/sequence/queue.h"

#include <math.h>

#include "os/machine.h"

/* Weights are sorted into eight classes an octave, from 2^6 to 2^38. */
#define WEIGHT_CLASSES 256

static int weight_class(const ctck_batch *batch, int64_t item) {
    int octave;
    double fraction =
        frexp(item_weight(frames_of(batch, item), labels_of(batch, item), batch->classes), &octave);
    return (int)max64(WEIGHT_CLASSES - 1 - ((octave - 7) * 8 + (int)(fraction * 16) - 8), 0);
}

void ctck_fill_queue(const ctck_batch *batch, int64_t workers, ctck_queued *queue) {
    bool sorted = workers > 1 && (batch->input_lengths || batch->target_lengths);
    int32_t starts[WEIGHT_CLASSES + 1] = {0};
    if (sorted) {
        for (int64_t item = 0; item < batch->items; item++)
            starts[weight_class(batch, item) + 1]++;
        for (int i = 0; i < WEIGHT_CLASSES; i++)
            starts[i + 1] += starts[i];
    }
    for (int64_t item = 0, before = 0; item < batch->items; before += labels_of(batch, item++))
        queue[starts[sorted ? weight_class(batch, item) : 0]++] = (ctck_queued){item, before};
}

int64_t ctck_workers_for(const ctck_batch *batch, const ctck_context *context, double score,
                         double frame) {
    double frames = (double)batch->items * (double)batch->max_frames;
    return min64(ctck_workers_worth(context, frames * (frame + score * (double)batch->classes)),
                 max64(batch->items, 1));
}
