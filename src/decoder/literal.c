#include "decoder/literal.h"

#include <inttypes.h>

#include "base/context.h"

typedef struct {
    ctck_literal_index *index;
    const ctck_context *context;
    const ctck_lm *lm;
    ctck_trie tokens;
} builder;

static ctck_term term_of(const ctck_lm *lm, ctck_text text) {
    if (!lm->model)
        return (ctck_term){0};
    uint32_t word = ctck_ngram_find(lm->model, text.begin, bytes_of(text));
    return (ctck_term){word, word == lm->unknown};
}

/* `*last` becomes the word's number, and the word follows the one that it held. */
static ctck_status add_word(builder *b, ctck_text text, int32_t *last) {
    ctck_literal_index *index = b->index;
    TRY_APPEND(b->context, index->words,
               (ctck_literal_word){*last, (int32_t)index->texts.count, term_of(b->lm, text)});
    *last = (int32_t)index->words.count - 1;
    TRY(RESERVE(b->context, index->texts, bytes_of(text) + 1));
    *put_text(text, index->texts.items + index->texts.count) = 0;
    index->texts.count += (int64_t)bytes_of(text) + 1;
    return CTCK_OK;
}

static ctck_status add_line(builder *b, ctck_text line, int64_t number) {
    if (!ctck_is_utf8(line) || memchr(line.begin, 0, bytes_of(line)))
        return FAIL(CTCK_ERROR_VALUE, "lexicon: line %" PRId64 " is not UTF-8 text", number);
    ctck_text word = ctck_take_listed_word(&line);
    if (is_empty(word))
        return CTCK_OK;
    int32_t node = 0;
    for (ctck_text token; !is_empty(token = ctck_take_listed_word(&line));) {
        int32_t class = ctck_find_token(&b->tokens, token);
        if (class == NO_VALUE)
            return FAIL(CTCK_ERROR_VALUE,
                        "lexicon: line %" PRId64 " has \"%.*s\", which is the blank or no token",
                        number, SHOWN(token));
        TRY(ctck_descend(&b->index->trie, b->context, &node, (uint32_t)class));
    }
    if (!node)
        return FAIL(CTCK_ERROR_VALUE, "lexicon: line %" PRId64 " has no tokens after \"%.*s\"",
                    number, SHOWN(word));
    b->index->entries++;
    return add_word(b, word, &b->index->trie.nodes.items[node].value);
}

static ctck_status read_lexicon(builder *b, ctck_text rest) {
    TRY(ctck_start_trie(&b->index->trie, b->context));
    for (int64_t number = 1; !is_empty(rest); number++) {
        const char *end = memchr(rest.begin, '\n', bytes_of(rest));
        TRY(ctck_poll(b->context));
        TRY(add_line(b, (ctck_text){rest.begin, end ? end : rest.end}, number));
        rest.begin = end ? end + 1 : rest.end;
    }
    return b->index->entries ? CTCK_OK : FAIL(CTCK_ERROR_VALUE, "lexicon has no words");
}

static void widen_outlook(const builder *b, ctck_outlook *outlook, ctck_term term) {
    const ctck_lm *lm = b->lm;
    outlook->unigram = fmaxf(outlook->unigram, lm->model ? (float)unigram_of(lm, term.word) : 0);
    outlook->ceiling = fmaxf(outlook->ceiling,
                             lm->model ? nextafterf((float)ceiling_of(lm, term.word), 1e30F) : 0);
}

static ctck_status survey_trie(builder *b, int64_t classes) {
    ctck_literal_index *index = b->index;
    const ctck_trie_node *nodes = index->trie.nodes.items;
    while (index->ends_word.count < classes)
        TRY_APPEND(b->context, index->ends_word, index->fragment != NO_VALUE);
    while (index->outlooks.count < index->trie.nodes.count)
        TRY_APPEND(b->context, index->outlooks, (ctck_outlook){-INFINITY, -INFINITY});
    index->ambiguous =
        index->fragment != NO_VALUE ||
        (index->optional >= 0 && trie_child(&index->trie, 0, (uint32_t)index->optional) != NO_NODE);
    for (int64_t node = index->trie.nodes.count - 1; node > 0; node--) {
        ctck_outlook *outlook = &index->outlooks.items[nodes[node].parent];
        outlook->unigram = fmaxf(outlook->unigram, index->outlooks.items[node].unigram);
        for (int32_t i = nodes[node].value; i != NO_VALUE; i = index->words.items[i].earlier) {
            widen_outlook(b, outlook, index->words.items[i].term);
            index->ends_word.items[nodes[node].key] = true;
            index->ambiguous |= nodes[node].children || i != nodes[node].value;
        }
    }
    return CTCK_OK;
}

static ctck_status build(builder *b, const ctck_speller *speller, const ctck_decoder_options *o) {
    ctck_literal_index *index = b->index;
    const ctck_vocabulary *vocabulary = speller->vocabulary;
    index->optional = o->optional_delimiter ? (int32_t)vocabulary->delimiter : -1;
    index->fragment = NO_VALUE;
    for (int64_t class = 0; !o->lexicon && class < vocabulary->classes; class++)
        TRY_APPEND(b->context, index->terms, term_of(b->lm, text_of_token(vocabulary, class)));
    if (!o->lexicon)
        return CTCK_OK;
    TRY(ctck_list_tokens(&b->tokens, speller));
    TRY(read_lexicon(b, o->lexicon_bytes ? (ctck_text){o->lexicon, o->lexicon + o->lexicon_bytes}
                                         : ctck_text_of(o->lexicon)));
    if (o->fragment_word) {
        ctck_text word = ctck_text_of(o->fragment_word);
        if (!ctck_is_utf8(word))
            return FAIL(CTCK_ERROR_VALUE, "fragment_word is not UTF-8 text");
        index->fragment_bonus = o->fragment_bonus ? *o->fragment_bonus : 0;
        if (!(fabs(index->fragment_bonus) <= MAX_WEIGHT))
            return FAIL(CTCK_ERROR_VALUE, "fragment_bonus is %g, and must be from %g to %g",
                        index->fragment_bonus, -MAX_WEIGHT, MAX_WEIGHT);
        TRY(add_word(b, word, &index->fragment));
    }
    return survey_trie(b, vocabulary->classes);
}

ctck_status ctck_build_literal_index(ctck_literal_index *index, const ctck_speller *speller,
                                     const ctck_lm *lm, const ctck_decoder_options *options) {
    builder b = {index, speller->context, .lm = lm};
    ctck_status status = build(&b, speller, options);
    ctck_free_trie(&b.tokens, b.context);
    return status;
}

void ctck_free_literal_index(ctck_literal_index *index, const ctck_context *context) {
    ctck_release(context, index->terms.items);
    ctck_free_trie(&index->trie, context);
    ctck_release(context, index->words.items);
    ctck_release(context, index->texts.items);
    ctck_release(context, index->outlooks.items);
    ctck_release(context, index->ends_word.items);
}
