#include "ctc/search/silence.h"

#include <math.h>
#include <string.h>

#include "ctc/search/paths.h"
#include "ctc/search/scoring.h"

static void end_in_label(ctck_beam *beam, int64_t slot) {
    ctck_prefixes *now = &beam->now;
    now->label[slot] = now->total[slot];
    now->blank[slot] = -INFINITY;
    if (beam->settings.timestamps) {
        now->paths[slot].label = *best_path(&now->paths[slot]);
        now->paths[slot].blank.score = -INFINITY;
    }
}

void ctck_start_in_silence(ctck_beam *beam) {
    beam->now.last[0] = (int32_t)beam->settings.silence;
    end_in_label(beam, 0);
}

#define MOST_HASHED_BYTES 64

/* Whether an earlier slot, which is a better one, has this one's state. `beam->slots` is a hash
 * table of them, in which the first keeps its place. So some pairs are missed, which does no harm.
 */
static bool is_outdone(ctck_beam *beam, int32_t slot) {
    size_t bytes = beam->settings.scorer.state_bytes;
    uint64_t hash = 0;
    for (size_t at = 0; at + sizeof hash <= bytes && at < MOST_HASHED_BYTES; at += sizeof hash) {
        uint64_t word;
        memcpy(&word, scoring_at(beam, slot)->state + at, sizeof word);
        hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    }
    int32_t *first = &beam->slots[(hash >> 32) * (uint64_t)beam->count >> 32];
    if (*first < 0)
        *first = slot;
    return *first != slot && (!bytes || !memcmp(scoring_at(beam, *first)->state,
                                                scoring_at(beam, slot)->state, bytes));
}

static void drop(ctck_beam *beam, int64_t slot) {
    beam->now.label[slot] = beam->now.total[slot] = -INFINITY;
    if (beam->settings.timestamps)
        beam->now.paths[slot].label.score = -INFINITY;
}

void ctck_merge_silences(ctck_beam *beam) {
    if (beam->settings.recombine)
        memset(beam->slots, -1, (size_t)beam->count * sizeof *beam->slots);
    for (int32_t slot = 0; slot < beam->count; slot++) {
        if (beam->now.last[slot] != beam->settings.silence)
            continue;
        end_in_label(beam, slot);
        if (beam->settings.recombine && is_outdone(beam, slot))
            drop(beam, slot);
    }
}
