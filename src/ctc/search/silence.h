/* A class that stands for silence. */
#pragma once

#include "ctc/search/beam.h"

/* Makes the root, which is alone in the beam, end in a frame of silence. */
void ctck_start_in_silence(ctck_beam *beam);

/* Between frames, counts the blanks after a silence as more of it. The next frame of silence then
 * repeats the label, and no path is left on which a second could start. With `recombine`, it also
 * takes all probability from the prefixes that are outdone. */
void ctck_merge_silences(ctck_beam *beam);
