#include "text/roles.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/arguments.h"

int ctck_byte_in(const char *token) {
    bool is_byte = !strncmp(token, "<0x", 3) && strspn(token + 3, "0123456789ABCDEFabcdef") == 2 &&
                   !strcmp(token + 5, ">");
    return is_byte ? (int)strtol(token + 3, NULL, 16) : -1;
}

bool ctck_is_special(const char *token) {
    size_t length = strlen(token);
    bool enclosed = (token[0] == '<' && token[length - 1] == '>') ||
                    (token[0] == '[' && token[length - 1] == ']' && length > 3);
    bool named = false;
    for (size_t i = 1; enclosed && i < length; i++)
        named |= (unsigned)(token[i] | 32) - 'a' < 26;
    return named;
}

/* The lowest class with this token, other than the blank, or -1. */
static int64_t class_of(const ctck_vocabulary *v, const char *const *tokens, const char *wanted,
                        int (*compare)(const char *, const char *)) {
    for (int64_t class = 0; class < v->classes; class++)
        if (class != v->blank && !compare(tokens[class], wanted))
            return class;
    return -1;
}

static ctck_status find_blank(ctck_vocabulary *v, const char *const *tokens) {
    static const char *const names[] = {"<blank>", "<blk>", "[blank]", "",
                                        "<eps>",   "<pad>", "[PAD]"};
    if (v->classes > 1 && !strcmp(tokens[0], "<s>") && !strcmp(tokens[1], "<pad>"))
        return FAIL(CTCK_ERROR_VALUE,
                    "blank is not given, and the tokens start with <s> and <pad>: it is class 0 in "
                    "a model from fairseq, and may be class 1 in another");
    v->blank = -1;
    for (size_t i = 0; v->blank < 0 && i < sizeof names / sizeof *names; i++)
        v->blank = class_of(v, tokens, names[i], strcasecmp);
    if (v->blank < 0)
        return FAIL(CTCK_ERROR_VALUE, "blank is not given, and no token is <blank>, <blk>, "
                                      "[blank], empty, <eps>, <pad> or [PAD]");
    return CTCK_OK;
}

static bool is_prefix(const ctck_vocabulary *v, const char *const *tokens, const char *prefix) {
    size_t length = strlen(prefix);
    for (int64_t class = 0; class < v->classes; class++)
        if (class != v->blank && !strncmp(tokens[class], prefix, length) && tokens[class][length])
            return true;
    return false;
}

/* False if the tokens do not use this boundary. */
static bool take_boundary(ctck_vocabulary *v, const char *const *tokens, const char *boundary) {
    bool on_first_piece = !strcmp(boundary, PIECE_PREFIX),
         on_later_pieces = !strcmp(boundary, "##");
    if ((on_first_piece || on_later_pieces) && is_prefix(v, tokens, boundary)) {
        v->boundaries = on_first_piece ? BY_SENTENCEPIECE : BY_WORDPIECE;
        return true;
    }
    v->delimiter = class_of(v, tokens, boundary, strcmp);
    if (v->delimiter < 0 && !strcmp(boundary, " "))
        v->delimiter = class_of(v, tokens, "<space>", strcasecmp);
    v->boundaries = v->delimiter < 0 ? BY_TOKEN : BY_DELIMITER;
    return v->delimiter >= 0;
}

static ctck_status find_boundaries(ctck_vocabulary *v, const char *const *tokens,
                                   const ctck_vocabulary_options *options) {
    const char *given = options->word_delimiter;
    v->boundaries = BY_TOKEN;
    v->delimiter = -1;
    if (given && *given && !take_boundary(v, tokens, given))
        return FAIL(CTCK_ERROR_VALUE,
                    "word_delimiter is \"%.*s\", which no token is, other than the blank",
                    SHOWN(ctck_text_of(given)));
    if (given)
        return CTCK_OK;
    if (is_prefix(v, tokens, PIECE_PREFIX) || is_prefix(v, tokens, "##"))
        take_boundary(v, tokens, is_prefix(v, tokens, PIECE_PREFIX) ? PIECE_PREFIX : "##");
    else if (!take_boundary(v, tokens, " ") && !options->bar_is_text &&
             !take_boundary(v, tokens, "|"))
        take_boundary(v, tokens, PIECE_PREFIX);
    return CTCK_OK;
}

/* Kaldi's and k2's disambiguation symbols. */
static bool is_numbered(const char *token) {
    return token[0] == '#' && token[1] && !token[1 + strspn(token + 1, "0123456789")];
}

ctck_status ctck_find_roles(ctck_vocabulary *v, const char *const *tokens,
                            const ctck_vocabulary_options *options) {
    if (options->blank) {
        v->blank = *options->blank;
        TRY(ctck_check_blank(&v->blank, v->classes));
    } else {
        TRY(find_blank(v, tokens));
    }
    v->first_numbered = v->classes;
    while (v->first_numbered &&
           (v->first_numbered - 1 == v->blank || is_numbered(tokens[v->first_numbered - 1])))
        v->first_numbered--;
    v->least_classes =
        max64(min64(v->first_numbered, v->classes - (options->optional_last != 0)), v->blank + 1);
    TRY(find_boundaries(v, tokens, options));
    /* PaddleOCR adds its space even to a list that has one, and trains on the one that it adds. */
    int64_t last = v->classes - 1;
    if (options->optional_last && last != v->blank && v->delimiter >= 0 &&
        !strcmp(tokens[v->delimiter], " ") && !strcmp(tokens[last], " "))
        v->delimiter = last;
    return CTCK_OK;
}
