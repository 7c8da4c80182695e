#include "ctc/sequence/frames.h"

#include <inttypes.h>
#include <math.h>

#include "base/status.h"

ctck_reader ctck_reader_of(ctck_isa isa, const ctck_batch *batch, int64_t item) {
    ctck_reader reader = {.kernels = kernels_for_type(isa, batch->scores->type)->summary,
                          .whole = {.kind = batch->kind, .classes = batch->classes},
                          .frames = frames_of(batch, item),
                          .piece = min64(ceil_div(1 << 14, batch->classes), PIECE_FRAMES)};
    if (reader.frames)
        reader.whole.scores = rows_of_item(batch->scores, item);
    return reader;
}

int64_t ctck_read_piece(const ctck_reader *reader, int64_t first, ctck_summary *summaries) {
    ctck_frames frames =
        frames_from(reader->whole, first, min64(reader->frames - first, reader->piece));
    reader->kernels->summarise(&frames, summaries);
    for (int i = 0; i < frames.frames; i++)
        if (isnan(summaries[i].log_best))
            return -1 - i;
    return frames.frames;
}

int64_t ctck_scan_piece(const ctck_reader *reader, int64_t first, ctck_summary *summaries) {
    if (reader->whole.kind != CTCK_LOGITS)
        return ctck_read_piece(reader, first, summaries);
    ctck_reader as_given = *reader;
    as_given.whole.kind = CTCK_LOG_PROBS;
    int64_t count = ctck_read_piece(&as_given, first, summaries);
    for (int64_t i = 0; i < (count < 0 ? -1 - count : count); i++)
        if (summaries[i].max == -INFINITY)
            return -1 - i;
    return count;
}

double ctck_log_probability(const ctck_reader *reader, int64_t frame, const ctck_summary *summary,
                            int64_t class) {
    if (class == summary->best)
        return summary->log_best;
    double score = ctck_number_at(reader->whole.scores, frame, class);
    if (reader->whole.kind == CTCK_LOGITS)
        return score - summary->max + summary->log_best;
    return reader->whole.kind == CTCK_PROBS ? log(score) : score;
}

void ctck_note_bad_number(ctck_first_bad *first, int64_t item, int64_t frame) {
    uint_fast64_t ours = ~(uint64_t)(item << 32 | frame), seen = 0;
    while (seen < ours && !atomic_compare_exchange_weak(&first->inverted_place, &seen, ours)) {
    }
}

ctck_status ctck_report_bad_number(ctck_first_bad *first, const ctck_batch *batch,
                                   const char *name) {
    if (!first->inverted_place)
        return CTCK_OK;
    uint64_t place = ~(uint64_t)first->inverted_place;
    int64_t item = (int64_t)(place >> 32), frame = (int64_t)(place & UINT32_MAX);
    const char *cause = "logits that are all -inf";
    for (int64_t class = batch->classes - 1; class >= 0; class--) {
        double score = ctck_number_at(rows_of_item(batch->scores, item), frame, class);
        if (isnan(score) || score == INFINITY)
            cause = isnan(score) ? "NaN" : "+inf";
        else if (score < 0 && batch->kind == CTCK_PROBS)
            cause = "a negative probability";
    }
    return FAIL(CTCK_ERROR_BAD_NUMBER, "%s: item %" PRId64 ", frame %" PRId64 " holds %s", name,
                item, frame, cause);
}
