#include "ctc/search/greedy.h"

#include <math.h>

void ctck_greedy_item(const ctck_reader *reader, const ctck_search_settings *settings,
                      ctck_team *team, ctck_place at, ctck_first_bad *bad) {
    ctck_summary summaries[PIECE_FRAMES];
    int64_t length = 0, before = settings->blank, begin = 0;
    double score = 0, mass = 0;
    for (int64_t first = 0, count; first < reader->frames && !ctck_team_poll(team);
         first += count) {
        count = ctck_read_piece(reader, first, summaries);
        if (count < 0) {
            ctck_note_bad_number(bad, at.item, first - 1 - count);
            ctck_close_item(at, true);
            return;
        }
        for (int64_t i = 0; i < count; i++) {
            int32_t best = summaries[i].best;
            score += summaries[i].log_best;
            if (best != settings->blank) {
                if (best != before || !settings->merge_repeats) {
                    write_label(at, length++, best);
                    begin = first + i;
                    mass = 0;
                }
                mass += exp(summaries[i].log_best);
                write_span(at, length - 1, (ctck_range){begin, first + i + 1}, mass);
            }
            before = best;
        }
    }
    write_score(at, length, score);
    at.path++;
    ctck_close_item(at, false);
}
