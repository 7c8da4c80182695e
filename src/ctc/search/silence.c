#include "ctc/search/silence.h"

#include <math.h>

#include "ctc/search/paths.h"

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

void ctck_merge_silences(ctck_beam *beam) {
    for (int64_t slot = 0; slot < beam->count; slot++)
        if (beam->now.last[slot] == beam->settings.silence)
            end_in_label(beam, slot);
}
