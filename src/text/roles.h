/* Telling the blank, the boundaries of words and the special tokens from how tokens are written. */
#pragma once

#include "text/vocabulary.h"

#define PIECE_PREFIX "\xe2\x96\x81" /* SentencePiece's U+2581. */
#define PIECE_CODE 0x2581

/* Fills the blank, the least number of classes, the boundaries and the delimiter. */
ctck_status ctck_find_roles(ctck_vocabulary *vocabulary, const char *const *tokens,
                            const ctck_vocabulary_options *options);

/* The value of a token like <0xE4>, or -1. */
int ctck_byte_in(const char *token);

/* A token like <unk> or [PAD]. */
bool ctck_is_special(const char *token);
