/* One item's target, in the form that the kernels take. */
#pragma once

#include "ctc/sequence/batch.h"
#include "kernels/kernels.h"

typedef struct {
    size_t label_columns, classes, used, ranks;
} ctck_target_layout;

/* Adds room for a target to an arena. */
ctck_target_layout ctck_lay_out_target(size_t *used, int64_t labels, int64_t classes);

typedef struct {
    int64_t labels;
    int64_t least_frames; /* One for each label, and one between each two that are equal. */
    ctck_columns columns;
    int32_t blank_column;
    /* By position, from -1 to the end of the last cell. Where no label is, it is the blank's.
     * Wildcards take the two columns after the last in turn, so that they never count as equal. */
    const int32_t *label_columns;
} ctck_target;

ctck_target ctck_read_target(const ctck_batch *batch, int64_t item, int64_t labels_before,
                             const ctck_target_layout *layout, char *memory);
