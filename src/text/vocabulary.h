/* What each class means as text. */
#pragma once

#include "text/alphabet.h"
#include "text/roles.h"
#include "text/symbols.h"

typedef struct {
    int32_t text;    /* Where it is in `texts`. */
    int32_t symbols; /* Where its own start in `symbols`. A special token has none. */
} ctck_token;

struct ctck_vocabulary {
    ctck_context context; /* For its allocator. */
    int64_t classes, least_classes, blank;
    int64_t delimiter;  /* Or -1. */
    int64_t byte_level; /* A ctck_byte_level. */
    ctck_boundaries boundaries;
    LIST_OF(ctck_token) tokens; /* With one more, where the last one ends. */
    LIST_OF(char) texts;        /* Each ends in a zero. */
    LIST_OF(ctck_symbol) symbols;
    ctck_text separator; /* Written between tokens. It lies in `texts`. */

    ctck_trie spellings; /* From characters, with a space for a boundary, to the class. */
    ctck_alphabet alphabet;
    bool has_other_forms; /* The tokens can write some text in two Unicode forms or spellings. */
    bool has_bracketed_words; /* Tokens like [laughter], whose brackets are no PUNCTUATION. */
    bool verbatim;            /* No symbol is PUNCTUATION or ALONE. */
};

typedef struct {
    const ctck_symbol *begin, *end;
} ctck_symbols;

static inline ctck_symbols symbols_of(const ctck_vocabulary *vocabulary, int64_t label) {
    const ctck_token *token = &vocabulary->tokens.items[label];
    const ctck_symbol *symbols = vocabulary->symbols.items;
    return (ctck_symbols){symbols + token[0].symbols, symbols + token[1].symbols};
}

static inline ctck_text text_of_token(const ctck_vocabulary *vocabulary, int64_t label) {
    const ctck_token *token = &vocabulary->tokens.items[label];
    const char *texts = vocabulary->texts.items;
    return (ctck_text){texts + token[0].text, texts + token[1].text - 1};
}

static inline bool has_pieces(const ctck_vocabulary *vocabulary) {
    return vocabulary->boundaries == BY_SENTENCEPIECE || vocabulary->boundaries == BY_WORDPIECE;
}

static inline bool is_bracketed(ctck_text core, ctck_text word) {
    return !is_empty(core) && word.begin < core.begin && core.begin[-1] == '[' &&
           core.end < word.end && *core.end == ']';
}

/* The part of a word that a model, a lexicon and the hotwords see. */
static inline ctck_text core_of(const ctck_vocabulary *vocabulary, ctck_text word) {
    ctck_text core = vocabulary->verbatim ? word : ctck_without_outer_punctuation(word);
    bool widens = vocabulary->has_bracketed_words && is_bracketed(core, word);
    return (ctck_text){core.begin - widens, core.end + widens};
}

static inline uint32_t ctck_in_case_of(const ctck_vocabulary *vocabulary, uint32_t code) {
    return ctck_held_case(&vocabulary->alphabet, code);
}
