#include "decoder/literal.h"

#include <inttypes.h>

#include "base/arguments.h"
#include "base/context.h"

typedef struct {
    ctck_literal_index *index;
    const ctck_context *context;
    const ctck_lm *lm;
    ctck_trie tokens;
    ctck_trie trie; /* From labels to the last word that they spell. */
    LIST_OF(int32_t) links;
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
    TRY_EXTEND(b->context, index->texts, text.begin, bytes_of(text));
    TRY_APPEND(b->context, index->texts, 0);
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
        TRY(ctck_descend(&b->trie, b->context, &node, (uint32_t)class));
    }
    if (!node)
        return FAIL(CTCK_ERROR_VALUE, "lexicon: line %" PRId64 " has no tokens after \"%.*s\"",
                    number, SHOWN(word));
    b->index->entries++;
    return add_word(b, word, &b->trie.nodes.items[node].value);
}

static ctck_status read_lexicon(builder *b, ctck_text rest) {
    TRY(ctck_start_trie(&b->trie, b->context));
    for (int64_t number = 1; !is_empty(rest); number++) {
        const char *end = memchr(rest.begin, '\n', bytes_of(rest));
        TRY(ctck_poll(b->context));
        TRY(add_line(b, (ctck_text){rest.begin, end ? end : rest.end}, number));
        rest.begin = end ? end + 1 : rest.end;
    }
    return b->index->entries ? CTCK_OK : FAIL(CTCK_ERROR_VALUE, "lexicon has no words");
}

/* Copies the trie breadth first. Until a node's turn, its `first_child` is its number in the trie.
 */
static ctck_status lay_out_nodes(builder *b, int64_t classes) {
    ctck_literal_index *index = b->index;
    const ctck_trie_node *old = b->trie.nodes.items;
    int32_t count = (int32_t)b->trie.nodes.count;
    /* Lists of nodes, first by label and then by parent, which leaves each parent's in order. */
    TRY(RESERVE(b->context, b->links, classes + 2 * (int64_t)count));
    int32_t *by_label = b->links.items, *by_parent = by_label + classes, *next = by_parent + count;
    memset(by_label, 0, (size_t)(classes + count) * sizeof *by_label);
    for (int32_t node = 1; node < count; node++) {
        next[node] = by_label[old[node].key];
        by_label[old[node].key] = node;
    }
    for (int64_t label = classes - 1; label >= 0; label--) {
        for (int32_t node = by_label[label], after; node; node = after) {
            after = next[node];
            next[node] = by_parent[old[node].parent];
            by_parent[old[node].parent] = node;
        }
    }
    TRY(RESERVE(b->context, index->nodes, count + 1));
    ctck_literal_node *nodes = index->nodes.items;
    nodes[0] =
        (ctck_literal_node){0, old[0].children, -1, NO_VALUE, -INFINITY, -INFINITY, -INFINITY};
    for (int32_t at = 0, end = 1; at < count; at++) {
        int32_t child = by_parent[nodes[at].first_child];
        for (nodes[at].first_child = end; child; child = next[child])
            nodes[end++] = (ctck_literal_node){child,
                                               old[child].children,
                                               (int32_t)old[child].key,
                                               old[child].value,
                                               -INFINITY,
                                               -INFINITY,
                                               -INFINITY};
    }
    nodes[count] = (ctck_literal_node){.first_child = count};
    index->nodes.count = count + 1;
    return CTCK_OK;
}

static void note_child(const builder *b, ctck_literal_node *node, const ctck_literal_node *child) {
    ctck_literal_index *index = b->index;
    node->unigram = fmaxf(node->unigram, child->unigram);
    node->onward = fmaxf(node->onward, child->unigram);
    for (int32_t i = child->word; i != NO_VALUE; i = index->words.items[i].earlier) {
        uint32_t word = index->words.items[i].term.word;
        float unigram = b->lm->model ? (float)unigram_of(b->lm, word) : 0;
        float ceiling = b->lm->model ? nextafterf((float)ceiling_of(b->lm, word), INFINITY) : 0;
        node->unigram = fmaxf(node->unigram, unigram);
        node->ceiling = fmaxf(node->ceiling, ceiling);
        index->ends_word.items[child->label] = true;
        index->ambiguous |= child->children || i != child->word;
    }
}

static ctck_status survey_trie(builder *b, int64_t classes) {
    ctck_literal_index *index = b->index;
    TRY(lay_out_nodes(b, classes));
    while (index->ends_word.count < classes)
        TRY_APPEND(b->context, index->ends_word, index->fragment != NO_VALUE);
    index->ambiguous =
        index->fragment != NO_VALUE ||
        (index->optional >= 0 && literal_child(index, 0, index->optional) != NO_NODE);
    ctck_literal_node *nodes = index->nodes.items;
    for (int64_t at = index->nodes.count - 2; at >= 0; at--)
        for (int32_t child = nodes[at].first_child; child < nodes[at + 1].first_child; child++)
            note_child(b, &nodes[at], &nodes[child]);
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
    TRY(read_lexicon(b, ctck_option_text(o->lexicon, o->lexicon_bytes)));
    if (o->fragment_word) {
        ctck_text word = ctck_text_of(o->fragment_word);
        if (!ctck_is_utf8(word))
            return FAIL(CTCK_ERROR_VALUE, "fragment_word is not UTF-8 text");
        index->fragment_bonus = o->fragment_bonus ? *o->fragment_bonus : 0;
        TRY(ctck_check_real(index->fragment_bonus, "fragment_bonus", -MAX_WEIGHT, MAX_WEIGHT));
        TRY(add_word(b, word, &index->fragment));
    }
    return survey_trie(b, vocabulary->classes);
}

ctck_status ctck_build_literal_index(ctck_literal_index *index, const ctck_speller *speller,
                                     const ctck_lm *lm, const ctck_decoder_options *options) {
    builder b = {index, speller->context, .lm = lm};
    ctck_status status = build(&b, speller, options);
    ctck_free_trie(&b.tokens, b.context);
    ctck_free_trie(&b.trie, b.context);
    ctck_release(b.context, b.links.items);
    return status;
}

void ctck_free_literal_index(ctck_literal_index *index, const ctck_context *context) {
    ctck_release(context, index->terms.items);
    ctck_release(context, index->words.items);
    ctck_release(context, index->texts.items);
    ctck_release(context, index->nodes.items);
    ctck_release(context, index->ends_word.items);
}
