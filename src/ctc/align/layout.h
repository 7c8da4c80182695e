/* Where everything lies in an alignment's workspace.
 *
 * The best path is traced back from the end, through rows that are recomputed from checkpoints. A
 * level cuts its frames into `radix` parts, and keeps the row at the start of each. The path is
 * then known at the end of the last part, so that part matters only in a cone behind that one
 * state. It goes to the next level, whose rows are no wider than the part is long. The last level
 * is a leaf, which keeps every row.
 */
#pragma once

#include "ctc/sequence/target.h"

#define LEAF_FRAMES 32
#define MOST_ALIGN_LEVELS 26 /* LEAF_FRAMES * 2^26 is past the longest item. */

typedef struct {
    int64_t part_frames;
    size_t rows, row_bytes; /* Above the leaf, each also has ALIGNMENT bytes for its window. */
} ctck_align_level;

typedef struct {
    size_t queue, slots, slot_bytes;
    int64_t workers;
    /* Within a slot. */
    ctck_target_layout target;
    size_t summaries, table;
    int64_t depth; /* Levels above the leaf. */
    ctck_align_level levels[MOST_ALIGN_LEVELS + 1];
    size_t bytes;
} ctck_align_layout;

typedef struct {
    int64_t items, frames, labels, classes;
    /* Without gaps, 0. Else more than the labels that a best path can pay to pass over, as it costs
     * no more than one gap over all the frames. */
    int64_t longest_gap;
} ctck_align_size;

/* Takes as many of the workers as fit the limit. */
ctck_status ctck_lay_out_alignment(ctck_align_size size, int64_t workers, size_t limit,
                                   ctck_align_layout *layout);

/* The positions that a row needs, if the path is known this many frames later. */
static inline int64_t cone_positions(int64_t frames) { return frames + INT64_C(2) * MAX_LANES; }
