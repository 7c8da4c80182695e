/* Reading a search's options. */
#pragma once

#include <stdbool.h>

#include "ctckit.h"

#define MAX_BEAM_WIDTH 65536

/* Checked, with the defaults filled in. */
typedef struct {
    int64_t classes, blank, width;
    int kind;
    bool merge_repeats, timestamps;
    double threshold, min_log_prob, blank_penalty;
    bool best_path, merge_silences, recombine;
    int64_t silence; /* Or -1. */
    double silence_score;
    ctck_scorer scorer; /* With a null `extend` if there is none. */
} ctck_search_settings;

ctck_status ctck_read_search_options(ctck_search_settings *settings,
                                     const ctck_search_options *options, int64_t classes);
