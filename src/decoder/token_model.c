#include "decoder/token_model.h"

#include <string.h>

#include "decoder/coverage.h"

typedef struct {
    const ctck_speller *speller;
    const ctck_lm *lm;
    bool nemo;
    ctck_text_buffer buffer;
    ctck_trie names;
    LIST_OF(uint32_t) like; /* By class: a word of the model that is its token in another form. */
    LIST_OF(bool) used;     /* By the model's word. */
} builder;

static ctck_status list_like_words(builder *b) {
    const ctck_ngram_summary *summary = ctck_ngram_summary_of(b->lm->model);
    TRY(ctck_list_tokens(&b->names, b->speller));
    for (int64_t class = 0; class < b->speller->vocabulary->classes; class++)
        TRY_APPEND(b->speller->context, b->like, b->lm->unknown);
    for (uint32_t word = 0; summary->has_word_list && word < summary->words; word++) {
        ctck_text text = text_of_word(b->lm->model, word);
        int32_t class = ctck_find_like_token(&b->names, b->speller, text);
        if (class != NO_VALUE && is_ordinary_word(b->lm->model, word))
            b->like.items[class] = word;
    }
    return CTCK_OK;
}

static ctck_status find_word(builder *b, int64_t class, bool is_space, uint32_t *word) {
    const ctck_vocabulary *vocabulary = b->speller->vocabulary;
    ctck_text text = text_of_token(vocabulary, class);
    uint32_t unknown = b->lm->unknown;
    *word = is_space ? ctck_ngram_find(b->lm->model, "|", 1) : unknown;
    /* Beside a delimiter, a | is text, and the model's is the space. */
    if (*word != unknown ||
        (!is_space && vocabulary->boundaries != BY_TOKEN && !strcmp(text.begin, "|")))
        return CTCK_OK;
    TRY(ctck_find_word(b->speller, b->lm, &b->buffer, text, word));
    *word = *word == unknown ? b->like.items[class] : *word;
    return CTCK_OK;
}

static ctck_status find_term(builder *b, int64_t class, ctck_term *term) {
    ctck_symbols symbols = symbols_of(b->speller->vocabulary, class);
    bool is_special = symbols.begin == symbols.end, has_letters = false;
    int32_t characters = 0;
    for (; symbols.begin < symbols.end; symbols.begin++) {
        bool written = *symbols.begin & BYTE || !(*symbols.begin & BOUNDARY);
        characters += written;
        has_letters |= written && !(*symbols.begin & PUNCTUATION);
    }
    uint32_t word = b->lm->unknown;
    if (b->nemo && class != b->speller->vocabulary->blank)
        word = ctck_nemo_word(b->lm->model, class);
    else if (!is_special)
        TRY(find_word(b, class, !characters, &word));
    /* A model without spaces or punctuation is not to make the search drop them. */
    *term = word == b->lm->unknown && !has_letters ? (ctck_term){NOT_SEEN, 0}
                                                   : term_for(b->lm, word, characters);
    return CTCK_OK;
}

static ctck_status build(builder *b, ctck_token_model *tokens) {
    const ctck_context *context = b->speller->context;
    const ctck_ngram_model *model = b->lm->model;
    uint32_t words = ctck_ngram_summary_of(model)->words;
    TRY(list_like_words(b));
    TRY(RESERVE(context, b->used, words));
    memset(b->used.items, 0, words * sizeof *b->used.items);
    for (int64_t class = 0; class < b->speller->vocabulary->classes; class++) {
        ctck_term term;
        TRY(find_term(b, class, &term));
        TRY_APPEND(context, tokens->terms, term);
        if (term.word != NOT_SEEN)
            b->used.items[term.word] = true;
    }
    ctck_coverage coverage = {0};
    for (uint32_t word = 0; word < words; word++)
        if (is_ordinary_word(model, word))
            ctck_count_entry(&coverage, model, word, b->used.items[word]);
    return b->lm->checked ? ctck_check_coverage(&coverage, model, "token") : CTCK_OK;
}

ctck_status ctck_build_token_model(ctck_token_model *tokens, const ctck_speller *speller,
                                   const ctck_lm *lm, bool nemo) {
    builder b = {.speller = speller, .lm = lm, .nemo = nemo};
    ctck_status status = build(&b, tokens);
    ctck_release(speller->context, b.buffer.items);
    ctck_free_trie(&b.names, speller->context);
    ctck_release(speller->context, b.like.items);
    ctck_release(speller->context, b.used.items);
    return status;
}

void ctck_free_token_model(ctck_token_model *tokens, const ctck_context *context) {
    ctck_release(context, tokens->terms.items);
}
