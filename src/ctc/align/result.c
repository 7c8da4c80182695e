#include "ctc/align/result.h"

#include <math.h>

static ctck_range without_silence(const ctck_align_item *a, ctck_range span, int64_t least) {
    while (length_of(span) > least && a->summaries[span.end - 1].best == blank_of(a))
        span.end--;
    while (length_of(span) > least && a->summaries[span.begin].best == blank_of(a))
        span.begin++;
    return span;
}

/* Between wildcards the path has a blank only where that is the best class, so moving the
 * boundaries leaves its score as it is. */
static void share_frames(const ctck_align_item *a, ctck_range labels) {
    int64_t count = length_of(labels);
    ctck_range all = without_silence(
        a, (ctck_range){span_at(a, labels.begin).begin, span_at(a, labels.end - 1).end}, count);
    for (int64_t i = 0; i < count; i++) {
        ctck_range share = {all.begin + i * length_of(all) / count,
                            all.begin + (i + 1) * length_of(all) / count};
        set_span(a, labels.begin + i, without_silence(a, share, 1));
    }
}

/* Puts a class on these frames, or each one's best for CTCK_WILDCARD. Returns their summed
 * probability, if `weighed`. */
static double fill(const ctck_align_item *a, const ctck_alignments *output, ctck_range frames,
                   int32_t label, bool weighed, double *score) {
    double mass = 0;
    for (int64_t frame = frames.begin; frame < frames.end; frame++) {
        int32_t class = label == CTCK_WILDCARD ? a->summaries[frame].best : label;
        double log_probability =
            ctck_log_probability(&a->reader, frame, &a->summaries[frame], class);
        *score += log_probability;
        mass += weighed ? exp(log_probability) : 0;
        if (output->paths)
            ELEMENT(int32_t, output->paths, a->item, frame, 0, 0) = class;
    }
    return mass;
}

double ctck_complete_alignment(const ctck_align_item *a, ctck_range labels,
                               const ctck_alignments *output) {
    const ctck_target *target = &a->target;
    for (int64_t first = labels.begin, end = first; first < labels.end; first = ++end) {
        while (end < labels.end && is_wildcard(a, end))
            end++;
        if (end > first)
            share_frames(a, (ctck_range){first, end});
    }
    double score = 0;
    int64_t frame = 0;
    for (int64_t i = labels.begin; i < labels.end; i++) {
        ctck_range span = span_at(a, i);
        int32_t label =
            is_wildcard(a, i) ? CTCK_WILDCARD : target->columns.classes[target->label_columns[i]];
        fill(a, output, (ctck_range){frame, span.begin}, blank_of(a), false, &score);
        double mass = fill(a, output, span, label, output->confidences != NULL, &score);
        if (output->confidences)
            ELEMENT(double, output->confidences, a->item, i, 0, 0) = mass / (double)length_of(span);
        frame = span.end;
    }
    fill(a, output, (ctck_range){frame, a->reader.frames}, blank_of(a), false, &score);
    return score;
}
