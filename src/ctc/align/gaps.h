/* An alignment that may pass over speech and over words.
 *
 * A gap opens and closes between two frames, where a word starts. It holds any number of frames and
 * of labels, and its cost counts as regret. One that holds the target's start or its end pays
 * nothing for its labels. What the path spells between two gaps is a passage.
 */
#pragma once

#include "base/sizes.h"

typedef struct {
    ctck_range labels, frames;
} ctck_passage;

typedef struct {
    /* Costs in nats, as positive multiples of 2^-10. The last two are for each frame whose best
     * class is not the blank: in a gap, and in a wildcard, which would else do a gap's job free. */
    double opening, label, speech, wildcard;
    /* By position, and MAX_LANES past the last: not 0 where a word starts, and at the end. */
    const int32_t *word_starts;
    /* The target's first and last labels are delimiters. A path may leave out the first, and one
     * that would be its own last. */
    int64_t delimiter;     /* Its class, or -1 if there are none. */
    int64_t speech_frames; /* No fewer than those whose best class is not the blank. */

    ctck_passage *passages; /* The result, in order. It has room for one more than the words. */
    int64_t passage_count;
} ctck_gaps;
