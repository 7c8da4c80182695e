#include "aligner/misfit.h"

#include "simd/cpu.h"

/* In nats. Mishearing explains the first for each frame that is not silent, and the second more
 * over any stretch. */
#define USUAL_REGRET 2
#define MOST_EXCESS 120

static ctck_frame_span worst_stretch(const ctck_timed_text *t) {
    const ctck_range *spans = t->heard_spans.items;
    ctck_frame_span worst = {0, 0};
    double excess = 0, most = MOST_EXCESS;
    for (int64_t frame = 0, label = 0, start = 0; frame < t->scores.shape[1]; frame++) {
        label += label < t->heard_spans.count && frame >= spans[label].end;
        bool heard = label < t->heard_spans.count && frame >= spans[label].begin;
        int64_t best = heard ? t->heard.labels.items[label] : t->options.blank;
        if (t->path.items[frame] != best)
            excess += ctck_regret_at(t, frame, best) - USUAL_REGRET;
        else if (heard)
            excess -= USUAL_REGRET;
        if (excess <= 0) {
            excess = 0;
            start = frame + 1;
        } else if (excess > most) {
            most = excess;
            worst = (ctck_frame_span){start, frame + 1};
        }
    }
    return worst;
}

ctck_status ctck_find_misfit(ctck_timed_text *t, ctck_frame_span *misfit) {
    TRY(ctck_hear(t, (ctck_range){0, t->scores.shape[1]}));
    float_mode before = enter_float_mode();
    *misfit = worst_stretch(t);
    leave_float_mode(before);
    return CTCK_OK;
}
