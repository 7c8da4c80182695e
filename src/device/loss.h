/* The loss on a GPU: how its work is split, where everything lies, and one call.
 *
 * Position i of an item is the blank before label i, and that label. A sweep takes the positions
 * through some frames, from one end of the item. Each thread holds one position. After n frames a
 * position depends on the n before it, so a warp also holds the last few of the warp before it, and
 * meets it only once for each group of frames. Blocks overlap in the same way, and meet between
 * launches.
 */
#pragma once

#include "device/backend.h"

enum {
    GPU_GROUP = 8,
    GPU_WARP_POSITIONS = 32 - GPU_GROUP, /* What each warp adds to the first one's 32. */
    GPU_MOST_WARPS = 16,
    GPU_MOST_POSITIONS = GPU_GROUP + GPU_MOST_WARPS * GPU_WARP_POSITIONS,
    /* A stored position: both its states in float64, or in float32 from both ends. */
    GPU_POSITION_BYTES = 32,
    GPU_EMISSION_BYTES = 8,
    GPU_WORKING_CHECKPOINTS = 6 /* Beside those that start a segment. */
};

typedef struct {
    int32_t frames, labels;
    int32_t columns; /* The blank, and the distinct labels. */
    int32_t status;
    uint32_t flags;
    double power; /* Of the sum over all paths. */
} ctck_gpu_item;

typedef struct {
    double top, rest; /* Of the softmax. */
    double shift;     /* The best score among the item's columns. */
} ctck_gpu_frame;

/* The workspace is what the host sends, where flat targets start, and a slot for each item of a
 * group. Offsets count from the start of their own part. */
typedef struct {
    int64_t slot_count, positions, columns;
    bool wide, reduced; /* Whether all items run in float64, and whether there is a table. */

    /* A sweep has `blocks` for each end of an item. Each owns some positions, and holds `overlap`
     * more, which is then the most frames in one launch. */
    int64_t blocks, warps, owned, overlap;

    /* Segments are numbered from a half's outer end, with `levels` digits in base `radix`. */
    int64_t segment_frames, radix, levels;

    size_t uploads, target_starts, slots, slot_bytes;
    size_t item, keys, order, column_of, column_starts, classes, frames, table, checkpoints,
        lattice;
    size_t bytes;
} ctck_gpu_loss_layout;

/* All arrays are on the device. */
typedef struct ctck_gpu_loss {
    ctck_array scores, targets, input_lengths, target_lengths, loss, grad, status;
    int32_t blank, kind, max_frames;
    bool softmax_grad, zero_infinity;
    ctck_gpu_loss_layout layout;
    char *workspace;
} ctck_gpu_loss;
