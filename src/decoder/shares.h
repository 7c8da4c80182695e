/* The share of a beam that has a word.
 *
 * Hypotheses with the same recent words are summed, and weighed by softmax(score / 2). A word's
 * share is the weight of those that have the same word over its middle frame.
 *
 * A beam spends its width on the closest calls of the whole utterance, and so forgets the rivals of
 * older words. The shares of recent words are therefore counted at regular frames, and kept in the
 * prefix tree, at the label that ends the word. Each count replaces the last.
 */
#pragma once

#include "ctc/search/labelling.h"
#include "text/speller.h"

/* The least shares of the words that a label ends. */
typedef struct {
    float earlier; /* Of one that began before it. */
    float own;
} ctck_label_shares;

typedef struct ctck_share_step ctck_share_step;
typedef struct ctck_share_word ctck_share_word;
typedef struct ctck_share_sum ctck_share_sum;

typedef struct {
    const ctck_vocabulary *vocabulary;
    ctck_beam *beam;
    /* The last count: the recent ends of the hypotheses as a tree, and the words in that. */
    LIST_OF(ctck_share_step) steps;
    LIST_OF(ctck_share_word) words;
    LIST_OF(int32_t) last_steps; /* By slot. */
    /* Scratch. */
    LIST_OF(ctck_share_step) walked;
    LIST_OF(ctck_share_sum) sums;
    LIST_OF(ctck_label_shares) by_label;
    LIST_OF(float) least;
} ctck_shares;

/* Makes a beam that has not started count as it goes. `shares` must stay where it is, and is to be
 * freed whatever happens. */
ctck_status ctck_keep_shares(ctck_shares *shares, ctck_beam *beam,
                             const ctck_vocabulary *vocabulary);

/* All zeros are allowed. */
void ctck_free_shares(ctck_shares *shares, const ctck_context *context);

/* Counts the beam as it is, with these scores by slot. It changes no later count. */
ctck_status ctck_count_shares(ctck_shares *shares, const double *scores);

/* Multiplies the confidences of a transcript's words by their shares at that count. It has the
 * first labels of `slot`, of which `labelling` has all. */
ctck_status ctck_apply_shares(ctck_shares *shares, int64_t slot, const ctck_labelling *labelling,
                              ctck_transcript *transcript);
