/* A search, as the back end takes it. All arrays are on the GPU, and one whose `data` is null is
 * absent. */
#pragma once

#include <stdbool.h>

#include "ctckit.h"

/* A beam and its candidates lie in a block's shared memory. A T4 has 64 KiB of that, and later
 * chips have 99 KiB or more. */
#define MAX_GPU_BEAM_WIDTH 256
static inline int max_beam_width_with(int shared_bytes) {
    return shared_bytes < 99 << 10 ? 176 : MAX_GPU_BEAM_WIDTH;
}

typedef struct {
    double top;      /* The best class's score, or its log for probabilities. */
    double log_best; /* Its log-probability, or NaN for a bad number. */
    double blank;    /* The blank's log-probability, less the best's. */
    int64_t best;
} ctck_gpu_summary;

/* One of a frame's best classes other than the blank. */
typedef struct {
    double log; /* Less the best class's. */
    int64_t label;
} ctck_gpu_choice;

/* A prefix's last label. `parent` is the number of the node before. */
typedef struct {
    int32_t parent, label;
} ctck_gpu_node;

/* A label's frames on a best path. `earlier` is the number of the span before. */
typedef struct {
    double mass; /* The label's probability, summed over the span. */
    int32_t earlier, begin, end;
} ctck_gpu_span;

typedef struct ctck_gpu_search {
    ctck_array scores, input_lengths;
    ctck_array labels, lengths, totals, spans, confidences, status; /* As ctck_hypotheses. */
    int kind, blank;
    bool merge_repeats;
    int width;        /* 0 for a greedy search. */
    int choice_count; /* For each frame. */
    double threshold;

    /* The workspace. The number of a node or a span within its item is frame * width + slot. */
    int64_t max_frames;
    ctck_gpu_summary *frames;    /* [B, max_frames] */
    ctck_gpu_choice *choices;    /* [B, max_frames, choice_count], best first. */
    ctck_gpu_node *nodes;        /* [B, max_frames, width] */
    ctck_gpu_span *closed_spans; /* The same, or null without timestamps. */
} ctck_gpu_search;
