/* Reading an item's frames a piece at a time, and reporting the first bad number of a batch. */
#pragma once

#include <stdatomic.h>

#include "ctc/sequence/batch.h"
#include "kernels/kernels.h"

/* So many of an item's frames, from `first` on. */
static inline ctck_frames frames_from(ctck_frames whole, int64_t first, int64_t count) {
    whole.scores = rows_from(whole.scores, first);
    whole.frames = (int)count;
    return whole;
}

/* The most frames in a piece. */
#define PIECE_FRAMES 64

typedef struct {
    const ctck_summary_kernels *kernels;
    ctck_frames whole;
    int64_t frames;
    int64_t piece; /* Frames that stay in the cache between their summary and their use. */
} ctck_reader;

ctck_reader ctck_reader_of(ctck_isa isa, const ctck_batch *batch, int64_t item);

/* Summarises the piece that starts at `first`. Returns its frames, or -1 - i if its frame i holds a
 * bad number. */
int64_t ctck_read_piece(const ctck_reader *reader, int64_t first, ctck_summary *summaries);

/* The same, but logits are summarised as log-probabilities, which finds the same bad numbers
 * without a softmax. */
int64_t ctck_scan_piece(const ctck_reader *reader, int64_t first, ctck_summary *summaries);

/* The log-probability of a class on a frame. */
double ctck_log_probability(const ctck_reader *reader, int64_t frame, const ctck_summary *summary,
                            int64_t class);

/* It starts at zero. */
typedef struct {
    atomic_uint_fast64_t inverted_place;
} ctck_first_bad;

void ctck_note_bad_number(ctck_first_bad *first, int64_t item, int64_t frame);

/* CTCK_OK if none was noted. `name` is the argument's. */
ctck_status ctck_report_bad_number(ctck_first_bad *first, const ctck_batch *batch,
                                   const char *name);
