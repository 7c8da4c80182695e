#include "ctc/search/utterance.h"

#include <math.h>

#include "base/status.h"
#include "ctc/search/paths.h"
#include "ctc/search/scoring.h"
#include "ctc/search/step.h"

/* A frame with more possible extensions than this gets a poll of its own. */
#define EXTENSIONS_BETWEEN_POLLS (1 << 14)

ctck_status ctck_report_faults(ctck_search_faults *faults, const ctck_batch *batch,
                               const char *name) {
    if (faults->out_of_memory)
        return FAIL(CTCK_ERROR_MEMORY, "could not allocate memory for the search");
    return ctck_report_bad_number(&faults->bad, batch, name);
}

static bool let_watcher_look(ctck_beam *beam) {
    ctck_watcher *watcher = &beam->watcher;
    if (!watcher->look || beam->frames < watcher->next_frame)
        return true;
    if (!watcher->look(watcher->user))
        return false;
    watcher->next_frame += watcher->period;
    return true;
}

bool ctck_feed_beam(ctck_beam *beam, const ctck_reader *reader, ctck_team *team, int64_t item,
                    ctck_search_faults *faults) {
    ctck_summary summaries[PIECE_FRAMES];
    for (int64_t first = 0, count; first < reader->frames; first += count) {
        count = ctck_read_piece(reader, first, summaries);
        if (count < 0) {
            ctck_note_bad_number(&faults->bad, item, first - 1 - count);
            return false;
        }
        for (int64_t i = 0; i < count; i++) {
            bool slow = beam->count * reader->whole.classes > EXTENSIONS_BETWEEN_POLLS;
            if ((i == 0 || slow) && ctck_team_poll(team))
                return false;
            if (!let_watcher_look(beam) ||
                !ctck_step_beam(beam, team, rows_from(reader->whole.scores, first + i),
                                &summaries[i])) {
                if (!ctck_team_cancelled(team))
                    faults->out_of_memory = true;
                return false;
            }
        }
    }
    return true;
}

static void write_spans(const ctck_beam *beam, int64_t slot, ctck_place at, int64_t length,
                        int64_t first_frame) {
    ctck_span span = last_span(best_path(&beam->now.paths[slot]));
    while (length--) {
        write_span(at, length, (ctck_range){first_frame + span.begin, first_frame + span.end},
                   span.mass);
        span = *span_at(beam, span.link.parent);
    }
}

ctck_ranking ctck_rank_hypotheses(ctck_beam *beam, bool ended) {
    const ctck_scorer *scorer = &beam->settings.scorer;
    ctck_ranking ranking = beam->ranking;
    ranking.threshold = INFINITY;
    ctck_clear_ranking(&ranking);
    double *scores = beam->spare;
    for (int64_t slot = 0; slot < beam->count; slot++) {
        scores[slot] = beam->now.total[slot];
        if (has_scorer(beam)) {
            const ctck_scoring *scoring = scoring_at(beam, slot);
            scores[slot] +=
                scoring->bonus +
                (ended && scorer->finish ? scorer->finish(scorer->user, scoring->state) : 0);
        }
        if (scores[slot] > -INFINITY)
            ranking.unsorted[ranking.unsorted_count++] =
                (ctck_candidate){rank_key(scores[slot]), order_of(-1, slot)};
    }
    ctck_sort_ranking(&ranking);
    return ranking;
}

void ctck_write_hypotheses(ctck_beam *beam, const ctck_hypotheses *to, int64_t item, bool ended,
                           int64_t first_frame) {
    ctck_ranking ranking = ctck_rank_hypotheses(beam, ended);
    ctck_place at = {to, item, 0};
    /* Tied scores may differ in their last bits, and are not to rise down the list. */
    for (double score = INFINITY; at.path < min64(ranking.sorted_count, to->labels->shape[1]);
         at.path++) {
        int32_t slot = slot_of(ranking.sorted[at.path]);
        const ctck_node *node = node_at(&beam->tree, beam->now.node[slot]);
        score = fmin(score, beam->offset + beam->spare[slot]);
        write_score(at, node->depth, score);
        if (to->spans || to->confidences)
            write_spans(beam, slot, at, node->depth, first_frame);
        for (; node->depth; node = node_at(&beam->tree, node->parent))
            write_label(at, node->depth - 1, node->label);
    }
    ctck_close_item(at, false);
}
