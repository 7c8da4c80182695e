/* Telling the blank, the boundaries of words and the special tokens from how tokens are written. */
#pragma once

#include <stdbool.h>

#include "ctckit.h"

#define PIECE_PREFIX "\xe2\x96\x81" /* SentencePiece's U+2581. */
#define PIECE_CODE 0x2581

/* What tells where words end. */
typedef enum { BY_DELIMITER, BY_SENTENCEPIECE, BY_WORDPIECE, BY_TOKEN } ctck_boundaries;

/* Set the first two fields. */
typedef struct {
    const char *const *tokens;
    int64_t classes;
    int64_t blank;
    int64_t delimiter;      /* Or -1. */
    int64_t first_numbered; /* Of the #0, #1 and so on at the end. */
    int64_t least_classes;  /* Without those at the end that scores may omit. */
    ctck_boundaries boundaries;
    const char *mark; /* What a piece would have for a space. */
} ctck_roles;

ctck_status ctck_find_roles(ctck_roles *roles, const ctck_vocabulary_options *options);

/* The value of a token like <0xE4>, or -1. */
int ctck_byte_in(const char *token);

/* A token like <unk> or [PAD]. */
bool ctck_is_special(const char *token);
