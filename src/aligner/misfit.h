/* Where the path of an aligned text leaves what the model hears. */
#pragma once

#include "aligner/wildcards.h"

/* How far the path's class lies below the best one, in nats. */
double ctck_regret_at(const ctck_timed_text *t, int64_t frame, int64_t best);

/* The frames on which the text fits worst, or none unless that is far beyond what mishearing
 * explains. It overwrites what was heard. */
ctck_status ctck_find_misfit(ctck_timed_text *t, ctck_frame_span *misfit);
