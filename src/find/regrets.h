/* What all phrases share on each frame: the regret of fillers, and of a word's bounds.
 *
 * A class's regret is how far it lies below its frame's best, and a path's is the sum of its
 * classes'. What is above every phrase's budget may be given as infinite.
 */
#pragma once

#include "ctc/sequence/frames.h"
#include "find/query.h"
#include "os/team.h"

#define NO_CLASS (-1)

/* The least regret of some paths that lie beside a label. One that has the label's own class next
 * to it would only make the label longer, so the least with another class is kept too. */
typedef struct {
    double least, other;
    int32_t class;
} ctck_beside;

static inline double regret_beside(ctck_beside paths, int32_t class) {
    return paths.class == class ? paths.other : paths.least;
}

typedef struct {
    double max;              /* As in ctck_summary. */
    double fillers[FILLERS]; /* The least regret of each kind. */
    double sounding;         /* And of any class that is not silent. */
    ctck_beside any;         /* This frame alone. */
    ctck_beside opening;     /* Paths up to this frame, after which a word may start. */
    ctck_beside closing;     /* Paths from this frame on, which end the word before them. */
    bool starts_afresh;      /* Its best class starts a label, and no bytes wait. */
} ctck_frame_regrets;

typedef struct {
    ctck_reader reader;
    ctck_frame_regrets *frames; /* With one more at each end, at -1 and at T. */
} ctck_regrets;

static inline double regret_of(const ctck_regrets *regrets, int64_t frame, int32_t class) {
    const ctck_frame_regrets *own = &regrets->frames[frame];
    if (class == own->any.class)
        return 0;
    double score = ctck_number_at(regrets->reader.whole.scores, frame, class);
    score = regrets->reader.whole.kind == CTCK_PROBS ? log(score) : score;
    return score > -INFINITY ? larger(own->max - score, 0) : INFINITY;
}

/* Of the scratch memory for one worker. */
size_t ctck_regret_scratch_bytes(int64_t classes);

/* Fills `frames`, unless the team is cancelled or a bad number is noted. */
void ctck_measure_regrets(const ctck_regrets *regrets, const ctck_query *query, ctck_isa isa,
                          ctck_team *team, int64_t workers, char *scratch, ctck_first_bad *bad);
