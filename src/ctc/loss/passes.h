/* The two passes over an item's lattice; see ctc/loss/sweep.h. */
#pragma once

#include "ctc/loss/sweep.h"

typedef struct {
    ctck_sweep sweeps[2];
    bool keep;
    double least; /* A state of smaller posterior is dropped. */
    ctck_total total;
    ctck_range live; /* Cells, at the middle frame. */
} ctck_passes;

/* From both ends to the middle, which gives the total. `keep` prepares for the outward pass. */
void ctck_pass_inward(ctck_item *item, bool keep, ctck_passes *passes);

/* From the middle to both ends, which writes the gradient and the shares of the loss. A frame is
 * written after its last reader, so the gradient may replace the scores. */
void ctck_pass_outward(ctck_passes *passes);
