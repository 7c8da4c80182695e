/* A quick search for a good path, whose regret is an upper bound on that of the best. */
#pragma once

#include "ctc/align/row.h"

/* About the narrowest that its window gets. */
#define LEAST_BEAM_POSITIONS 16

/* Returns the regret of some path, or infinity once the search has cost too much beside `whole`,
 * the frame_cost of all the states. Unless `rises` is null, it gets how much the least regret grew
 * in each group of frames. It works in the first level's first row. */
double ctck_regret_of_a_good_path(const ctck_align_item *a, double whole, bool wildcards,
                                  float *rises);
