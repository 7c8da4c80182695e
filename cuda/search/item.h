/* What the searches share: an item's checked frames, and its hypotheses. */
#pragma once

#include "common/rows.h"
#include "device/search.h"

void launch_frames(ctck_queue_on_gpu *queue, const ctck_gpu_search &call);
void launch_greedy(ctck_queue_on_gpu *queue, const ctck_gpu_search &call);
void launch_beam(ctck_queue_on_gpu *queue, const ctck_gpu_search &call);

/* -1 for a bad length. */
DEVICE int frames_of(const ctck_gpu_search &call, int64_t item) {
    int64_t length = length_at(call.input_lengths, item, call.max_frames);
    return length < 0 || length > call.max_frames ? -1 : (int)length;
}

/* A score as a log, less that of the frame's best. */
DEVICE double log_below(int kind, double score, double top) {
    return (kind == CTCK_PROBS ? log(score) : score) - top;
}

/* One item, for a block. */
struct Item {
    const ctck_gpu_search &call;
    int64_t number;
    int length = frames_of(call, number);
    const ctck_gpu_summary *frames = call.frames + number * call.max_frames;

    /* For the whole block. False for a bad length or number, and then the item is done. */
    DEVICE bool open() const {
        Team block = Team::block();
        bool bad = false;
        for (int64_t t = block.rank; t < length; t += block.size)
            bad |= is_nan(frames[t].log_best);
        if (!block.any(bad) && length >= 0)
            return true;
        close(0, length < 0 ? CTCK_ITEM_BAD_ARGUMENT : CTCK_ITEM_BAD_NUMBER);
        return false;
    }

    /* For the whole block. Marks the hypotheses after the first `found` as absent. */
    DEVICE void close(int found, ctck_item_status status) const {
        for (int path = found + thread_index(); path < call.labels.shape[1]; path += block_size())
            write_score(path, -1, status < CTCK_ITEM_BAD_NUMBER ? -INFINITY : NAN);
        if (call.status.data && thread_index() == 0)
            element<int32_t>(call.status, number) = status;
    }

    DEVICE void write_score(int path, int labels, double score) const {
        element<int32_t>(call.lengths, number, path) = labels;
        element<double>(call.totals, number, path) = score;
    }

    DEVICE void write_label(int path, int position, int label) const {
        if (position < call.labels.shape[2])
            element<int32_t>(call.labels, number, path, position) = label;
    }

    DEVICE void write_span(int path, int position, ctck_gpu_span span) const {
        if (position >= call.labels.shape[2])
            return;
        if (call.spans.data) {
            element<int64_t>(call.spans, number, path, position, 0) = span.begin;
            element<int64_t>(call.spans, number, path, position, 1) = span.end;
        }
        if (call.confidences.data)
            element<double>(call.confidences, number, path, position) =
                span.mass / (span.end - span.begin);
    }
};
