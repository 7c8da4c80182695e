/* The best single path of each prefix, which gives its labels' times. */
#pragma once

#include "ctc/search/beam.h"

/* For one frame. False if there is no memory. */
bool ctck_make_room_for_spans(ctck_beam *beam);

/* Fills the paths of `next`, whose prefixes are those of the ranking. */
void ctck_step_paths(ctck_beam *beam, double log_best, double base);

/* On a tie the label ends earliest. */
static inline ctck_path *best_path(ctck_paths *paths) {
    return paths->label.score > paths->blank.score ? &paths->label : &paths->blank;
}
