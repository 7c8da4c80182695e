#include "text/roles.h"

#include <stdlib.h>
#include <string.h>

#include "base/arguments.h"
#include "base/ascii.h"
#include "base/sizes.h"
#include "base/status.h"
#include "text/unicode.h"

#define GPT2_SPACE "\xc4\xa0" /* U+0120. */

int ctck_byte_in(const char *token) {
    bool is_byte = !strncmp(token, "<0x", 3) && strspn(token + 3, "0123456789ABCDEFabcdef") == 2 &&
                   !strcmp(token + 5, ">");
    return is_byte ? (int)strtol(token + 3, NULL, 16) : -1;
}

bool ctck_is_special(const char *token) {
    /* Other names in square brackets, such as Kaldi's [laughter], are words. */
    static const char *const names[] = {"[PAD]",  "[UNK]", "[CLS]", "[SEP]",
                                        "[MASK]", "[BOS]", "[EOS]", "[blank]"};
    size_t length = strlen(token);
    bool special = false;
    for (size_t i = 0; token[0] == '[' && i < sizeof names / sizeof *names; i++)
        special |= !compare_ignoring_case(token, names[i]);
    for (size_t i = 1; token[0] == '<' && token[length - 1] == '>' && i < length; i++)
        special |= (unsigned)(token[i] | 32) - 'a' < 26;
    return special;
}

/* The lowest class with this token, other than the blank, or -1. */
static int64_t class_of(const ctck_roles *r, const char *wanted,
                        int (*compare)(const char *, const char *)) {
    for (int64_t class = 0; class < r->classes; class++)
        if (class != r->blank && !compare(r->tokens[class], wanted))
            return class;
    return -1;
}

static ctck_status find_blank(ctck_roles *r) {
    static const char *const names[] = {"<blank>", "<blk>", "[blank]", "",
                                        "<eps>",   "<pad>", "[PAD]",   "<ctc>"};
    if (r->classes > 1 && !strcmp(r->tokens[0], "<s>") && !strcmp(r->tokens[1], "<pad>"))
        return FAIL(CTCK_ERROR_VALUE,
                    "blank is not given, and the tokens start with <s> and <pad>: it is class 0 in "
                    "a model from fairseq, and may be class 1 in another");
    r->blank = -1;
    for (size_t i = 0; r->blank < 0 && i < sizeof names / sizeof *names; i++)
        r->blank = class_of(r, names[i], compare_ignoring_case);
    if (r->blank < 0)
        return FAIL(CTCK_ERROR_VALUE, "blank is not given, and no token is <blank>, <blk>, "
                                      "[blank], empty, <eps>, <pad>, [PAD] or <ctc>");
    return CTCK_OK;
}

static bool has_wordpieces(const ctck_roles *r) {
    for (int64_t class = 0; class < r->classes; class++)
        if (class != r->blank && !strncmp(r->tokens[class], "##", 2) && r->tokens[class][2])
            return true;
    return false;
}

/* SentencePiece may also be trained to put its mark at the end of a word's last piece. */
static bool has_marked_pieces(const ctck_roles *r) {
    for (int64_t class = 0; class < r->classes; class++)
        if (class != r->blank && strstr(r->tokens[class], r->mark) &&
            strcmp(r->tokens[class], r->mark) != 0)
            return true;
    return false;
}

/* False if the tokens do not use this boundary. */
static bool take_boundary(ctck_roles *r, const char *boundary) {
    bool is_mark = !strcmp(boundary, r->mark);
    if (is_mark ? has_marked_pieces(r) : !strcmp(boundary, "##") && has_wordpieces(r)) {
        r->boundaries = is_mark ? BY_SENTENCEPIECE : BY_WORDPIECE;
        return true;
    }
    r->delimiter = class_of(r, boundary, strcmp);
    if (r->delimiter < 0 && !strcmp(boundary, " "))
        r->delimiter = class_of(r, "<space>", compare_ignoring_case);
    r->boundaries = r->delimiter < 0 ? BY_TOKEN : BY_DELIMITER;
    return r->delimiter >= 0;
}

static ctck_status find_boundaries(ctck_roles *r, const ctck_vocabulary_options *options) {
    const char *given = options->word_delimiter;
    r->mark = options->byte_level == CTCK_BYTES_GPT2 ? GPT2_SPACE : PIECE_PREFIX;
    r->boundaries = BY_TOKEN;
    r->delimiter = -1;
    if (given && *given && !take_boundary(r, given))
        return FAIL(CTCK_ERROR_VALUE,
                    "word_delimiter is \"%.*s\", which no token is, other than the blank",
                    SHOWN(ctck_text_of(given)));
    if (given)
        return CTCK_OK;
    if (options->byte_level) {
        /* A character may span tokens, so they are never words by themselves. */
        if (!take_boundary(r, r->mark) && !take_boundary(r, " "))
            r->boundaries = BY_SENTENCEPIECE;
    } else if (has_marked_pieces(r) || has_wordpieces(r))
        take_boundary(r, has_marked_pieces(r) ? PIECE_PREFIX : "##");
    else if (!take_boundary(r, " ") && !options->bar_is_text && !take_boundary(r, "|"))
        take_boundary(r, PIECE_PREFIX);
    return CTCK_OK;
}

/* Kaldi's and k2's disambiguation symbols. */
static bool is_numbered(const char *token) {
    return token[0] == '#' && token[1] && !token[1 + strspn(token + 1, "0123456789")];
}

ctck_status ctck_find_roles(ctck_roles *r, const ctck_vocabulary_options *options) {
    if (options->blank) {
        r->blank = *options->blank;
        TRY(ctck_check_blank(&r->blank, r->classes));
    } else {
        TRY(find_blank(r));
    }
    r->first_numbered = r->classes;
    while (!options->verbatim && r->first_numbered &&
           (r->first_numbered - 1 == r->blank || is_numbered(r->tokens[r->first_numbered - 1])))
        r->first_numbered--;
    int64_t needed = r->first_numbered;
    while (needed && options->special && options->special[needed - 1])
        needed--;
    r->least_classes =
        max64(min64(needed, r->classes - (options->optional_last != 0)), r->blank + 1);
    TRY(find_boundaries(r, options));
    /* PaddleOCR adds its space even to a list that has one, and trains on the one that it adds. */
    int64_t last = r->classes - 1;
    if (options->optional_last && last != r->blank && r->delimiter >= 0 &&
        !strcmp(r->tokens[r->delimiter], " ") && !strcmp(r->tokens[last], " "))
        r->delimiter = last;
    return CTCK_OK;
}
