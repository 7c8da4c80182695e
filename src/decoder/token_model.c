#include "decoder/token_model.h"

#include <string.h>

#include "decoder/coverage.h"

typedef struct {
    const ctck_context *context;
    const ctck_vocabulary *vocabulary;
    const ctck_lm *lm;
    LIST_OF(char) text;
    LIST_OF(bool) used; /* By the model's word. */
} builder;

/* Looks a token up as it is, and then in either case. */
static ctck_status find(builder *b, ctck_text token, uint32_t *word) {
    uint32_t (*const cases[])(uint32_t) = {ctck_to_lower, ctck_to_upper};
    *word = ctck_ngram_find(b->lm->model, token.begin, bytes_of(token));
    TRY(RESERVE(b->context, b->text, 4 * bytes_of(token)));
    for (int i = 0; i < 2 && *word == b->lm->unknown; i++) {
        size_t bytes = 0;
        for (ctck_text rest = token; !is_empty(rest);)
            bytes +=
                ctck_put_character(cases[i](ctck_take_character(&rest)), b->text.items + bytes);
        *word = ctck_ngram_find(b->lm->model, b->text.items, bytes);
    }
    return CTCK_OK;
}

static ctck_status find_term(builder *b, int64_t class, ctck_term *term) {
    ctck_symbols symbols = symbols_of(b->vocabulary, class);
    ctck_text text = text_of_token(b->vocabulary, class);
    uint32_t unknown = b->lm->unknown;
    *term = (ctck_term){NOT_SEEN, 0};
    if (symbols.begin == symbols.end)
        return CTCK_OK;
    bool has_letters = false;
    for (; symbols.begin < symbols.end; symbols.begin++) {
        bool written = *symbols.begin & BYTE || !(*symbols.begin & BOUNDARY);
        term->characters += written;
        has_letters |= written && !(*symbols.begin & PUNCTUATION);
    }
    term->word = term->characters ? unknown : ctck_ngram_find(b->lm->model, "|", 1);
    /* Beside a delimiter, a | is text, and the model's is the space. */
    if (term->word == unknown && (!term->characters || b->vocabulary->boundaries == BY_TOKEN ||
                                  strcmp(text.begin, "|") != 0))
        TRY(find(b, text, &term->word));
    /* A model without spaces or punctuation is not to make the search drop them. */
    if (term->word == unknown && !has_letters)
        term->word = NOT_SEEN;
    return CTCK_OK;
}

static ctck_status build(builder *b, ctck_token_model *tokens) {
    const ctck_ngram_model *model = b->lm->model;
    uint32_t words = ctck_ngram_summary_of(model)->words;
    TRY(RESERVE(b->context, b->used, words));
    memset(b->used.items, 0, words * sizeof *b->used.items);
    TRY_APPEND(b->context, tokens->ceiling, (ctck_corner){0});
    for (int64_t class = 0; class < b->vocabulary->classes; class++) {
        ctck_term term;
        TRY(find_term(b, class, &term));
        TRY_APPEND(b->context, tokens->terms, term);
        if (term.word != NOT_SEEN) {
            b->used.items[term.word] = true;
            TRY(ctck_widen_hull(
                &tokens->ceiling, b->context, 0,
                (ctck_corner){ceiling_of(b->lm, term.word), penalties_for(b->lm, term), 0}));
        }
    }
    ctck_coverage coverage = {0};
    for (uint32_t word = 0; word < words; word++)
        if (is_ordinary_word(model, word))
            ctck_count_entry(&coverage, model, word, b->used.items[word]);
    return ctck_check_coverage(&coverage, model, "token");
}

ctck_status ctck_build_token_model(ctck_token_model *tokens, const ctck_context *context,
                                   const ctck_vocabulary *vocabulary, const ctck_lm *lm) {
    builder b = {.context = context, .vocabulary = vocabulary, .lm = lm};
    ctck_status status = build(&b, tokens);
    ctck_release(context, b.text.items);
    ctck_release(context, b.used.items);
    return status;
}

void ctck_free_token_model(ctck_token_model *tokens, const ctck_context *context) {
    ctck_release(context, tokens->terms.items);
    ctck_release(context, tokens->ceiling.items);
}
