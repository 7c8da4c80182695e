/* The best single path of each prefix, which gives its labels' times. */
#pragma once

#include "ctc/search/beam.h"

static inline ctck_span *span_at(const ctck_beam *beam, int64_t number) {
    return record_at(&beam->spans, number);
}

static inline ctck_span last_span(const ctck_path *path) {
    return (ctck_span){{path->earlier, 0}, path->begin, path->end, path->mass};
}

/* Drops the spans that no path has. */
void ctck_collect_spans(ctck_beam *beam);

/* For one frame. False if there is no memory. */
bool ctck_make_room_for_spans(ctck_beam *beam);

/* Fills the paths of `next`, whose prefixes are those of the ranking. */
void ctck_step_paths(ctck_beam *beam, double log_best, double base);

/* On a tie the label ends earliest. */
static inline ctck_path *best_path(ctck_paths *paths) {
    return paths->label.score > paths->blank.score ? &paths->label : &paths->blank;
}
