/* Where the path of an aligned text leaves what the model hears. */
#pragma once

#include "aligner/timed_text.h"

/* The frames on which the text fits worst, or none unless that is far beyond what mishearing
 * explains. It overwrites what was heard. */
ctck_status ctck_find_misfit(ctck_timed_text *t, ctck_frame_span *misfit);
