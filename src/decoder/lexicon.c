#include "decoder/lexicon.h"

#include <inttypes.h>

#include "decoder/lexicon_file.h"

/* Of the places in one spelling where another word could start. */
#define MAX_STARTS 1024

typedef struct {
    ctck_lexicon *lexicon;
    ctck_speller *speller;
    const ctck_context *context;
    const ctck_word_model *words;
    const ctck_lm *lm;
    ctck_lexicon_file file;
    ctck_text skipped; /* The first word that could not be spelled. */
    int64_t good_lines, malformed_lines;
    ctck_lexicon_file first_malformed;
} builder;

/* The line's word, as it is to be written. */
static uint32_t take_written(const builder *b, ctck_text *word) {
    uint32_t code = ctck_take_character(word);
    return b->file.recased ? ctck_in_case_of(b->speller->vocabulary, code) : code;
}

/* Whether the line's tokens write its word, and as the same words. */
static bool writes_itself(const builder *b) {
    ctck_text word = b->file.word;
    for (ctck_passage at = passage_of(b->speller); at.begin < at.end; at.begin++) {
        ctck_symbol symbol = at.begin->symbol;
        if (symbol & BOUNDARY ? (symbol & (SPACE | IMPLIED)) == SPACE && !is_empty(word)
                              : is_empty(word) || take_written(b, &word) != (symbol & CODE))
            return false;
    }
    return is_empty(word) && (b->speller->vocabulary->boundaries != BY_TOKEN ||
                              b->speller->symbols.items[0].symbol & ALONE);
}

static ctck_term term_of_text(const builder *b, ctck_text word) {
    int32_t node = 0, characters = 0;
    for (; !is_empty(word); characters++)
        node = next_in_word(b->words, node,
                            ctck_in_case_of(b->speller->vocabulary, ctck_take_character(&word)));
    return term_at(b->words, b->lm, node, characters);
}

static ctck_term term_of_passage(const builder *b, ctck_passage word) {
    int32_t node = 0, characters = (int32_t)(word.end - word.begin);
    for (; word.begin < word.end; word.begin++)
        node = next_in_word(b->words, node, word.begin->symbol);
    return term_at(b->words, b->lm, node, characters);
}

/* An entry of several words, as in Han, is one to a model that has it whole. */
static ctck_status add_terms(builder *b, bool respelled) {
    ctck_lexicon *lexicon = b->lexicon;
    int64_t first = lexicon->terms.count;
    for (ctck_passage rest = passage_of(b->speller), word;
         !respelled && ctck_take_word(&rest, &word);)
        TRY_APPEND(b->context, lexicon->terms, term_of_passage(b, word));
    if (lexicon->terms.count == first + 1)
        return CTCK_OK;
    ctck_term whole = term_of_text(b, ctck_without_outer_punctuation(b->file.word));
    bool known = whole.word != b->lm->unknown;
    lexicon->spells_more_words |= known;
    if (known || (respelled && whole.characters)) {
        lexicon->terms.count = first;
        TRY_APPEND(b->context, lexicon->terms, whole);
    }
    return CTCK_OK;
}

/* Puts the speller's symbols into the trie, with `trim` less their outer punctuation. `node` is 0
 * if nothing is left of them. */
static ctck_status add_spelling(builder *b, bool respelled, bool trim, int32_t *node) {
    ctck_lexicon *lexicon = b->lexicon;
    ctck_passage at = passage_of(b->speller);
    while (at.begin < at.end &&
           (at.end[-1].symbol & BOUNDARY || (trim && may_be_outer(lexicon, at.end[-1].symbol))))
        at.end--;
    while (at.begin < at.end &&
           (at.begin->symbol & BOUNDARY || (trim && may_be_outer(lexicon, at.begin->symbol))))
        at.begin++;
    int64_t starts = 1;
    for (*node = 0; at.begin < at.end; at.begin++) {
        ctck_symbol symbol = at.begin->symbol;
        bool after_han = lexicon->trie.nodes.items[*node].key & ALONE;
        starts += (symbol & (BOUNDARY | PUNCTUATION)) != 0;
        if (!(symbol & BOUNDARY))
            TRY(ctck_descend(&lexicon->trie, b->context, node, key_for(lexicon, symbol)));
        else if (symbol & SPACE && respelled && !after_han)
            TRY(ctck_descend(&lexicon->trie, b->context, node, ' '));
    }
    if (starts > MAX_STARTS)
        return FAIL(CTCK_ERROR_VALUE, "lexicon: line %" PRId64 " is past the limit of %d words",
                    b->file.line, MAX_STARTS);
    /* One more parse is between words, and one in a word's last punctuation. */
    lexicon->most_parses = max64(lexicon->most_parses, starts + 2);
    return CTCK_OK;
}

static ctck_status add_line(builder *b) {
    ctck_lexicon *lexicon = b->lexicon;
    ctck_text core = ctck_without_outer_punctuation(b->file.word);
    TRY(b->file.spelled ? ctck_symbols_of_labels(b->speller)
                        : ctck_symbols_of_word(b->speller, is_empty(core) ? b->file.word : core));
    bool respelled = b->file.spelled && !writes_itself(b);
    int32_t node;
    TRY(add_spelling(b, respelled, !respelled && !is_empty(core), &node));
    if (!ctck_is_malformed(&b->file, node, respelled))
        b->good_lines += node != 0;
    else if (!b->malformed_lines++)
        b->first_malformed = b->file;
    if (!node) {
        b->skipped = b->skipped.begin ? b->skipped : b->file.word;
        return CTCK_OK;
    }
    ctck_entry entry = {.earlier = trie_value(&lexicon->trie, node),
                        .first_term = (int32_t)lexicon->terms.count,
                        .first_symbol = (int32_t)lexicon->symbols.count};
    if (!respelled && entry.earlier != NO_VALUE &&
        !is_respelled(&lexicon->entries.items[entry.earlier]))
        return CTCK_OK;
    for (ctck_text word = b->file.word; respelled && !is_empty(word);)
        TRY_APPEND(b->context, lexicon->symbols, ctck_symbol_of(take_written(b, &word), false));
    if (b->words)
        TRY(add_terms(b, respelled));
    entry.end_term = (int32_t)lexicon->terms.count;
    entry.end_symbol = (int32_t)lexicon->symbols.count;
    lexicon->trie.nodes.items[node].value = (int32_t)lexicon->entries.count;
    TRY_APPEND(b->context, lexicon->entries, entry);
    return CTCK_OK;
}

static ctck_corner corner_of(const builder *b, const ctck_entry *entry,
                             double (*score)(const ctck_lm *, uint32_t)) {
    ctck_corner sum = {0};
    for (int32_t i = entry->first_term; i < entry->end_term; i++) {
        sum.nats += score(b->lm, b->lexicon->terms.items[i].word);
        sum.penalties += penalties_for(b->lm, b->lexicon->terms.items[i]);
    }
    return sum;
}

static ctck_status find_look_aheads(builder *b) {
    ctck_lexicon *lexicon = b->lexicon;
    ctck_hulls *hulls = &lexicon->look_aheads;
    const ctck_trie_node *nodes = lexicon->trie.nodes.items;
    TRY(ctck_start_hulls(hulls, b->context, lexicon->trie.nodes.count));
    TRY_APPEND(b->context, lexicon->ceiling, (ctck_corner){0});
    for (int32_t node = (int32_t)lexicon->trie.nodes.count - 1; node > 0; node--) {
        for (int32_t i = nodes[node].value; i != NO_VALUE; i = lexicon->entries.items[i].earlier) {
            const ctck_entry *entry = &lexicon->entries.items[i];
            TRY(ctck_widen_hull(hulls, b->context, node, corner_of(b, entry, unigram_of)));
            TRY(ctck_widen_hull(&lexicon->ceiling, b->context, 0, corner_of(b, entry, ceiling_of)));
        }
        TRY(ctck_widen_hull(hulls, b->context, nodes[node].parent, hulls->items[node]));
    }
    return CTCK_OK;
}

static ctck_status build(builder *b, ctck_text text) {
    TRY(ctck_open_lexicon(&b->file, b->speller, text));
    TRY(ctck_start_trie(&b->lexicon->trie, b->context));
    b->lexicon->by_tokens = b->file.has_spellings && !has_pieces(b->speller->vocabulary);

    TRY(ctck_read_lexicon_line(&b->file));
    while (!is_empty(b->file.word)) {
        TRY(add_line(b));
        TRY(ctck_read_lexicon_line(&b->file));
    }
    if (b->malformed_lines > b->good_lines)
        return ctck_refuse_lexicon_line(&b->first_malformed);
    if (b->lexicon->entries.count)
        return find_look_aheads(b);
    if (!b->skipped.begin)
        return FAIL(CTCK_ERROR_VALUE, "lexicon has no words");
    return FAIL(CTCK_ERROR_VALUE,
                "lexicon has no word that the vocabulary can spell; its first is \"%.*s\"",
                SHOWN(b->skipped));
}

ctck_status ctck_build_lexicon(ctck_lexicon *lexicon, ctck_speller *speller, ctck_text file,
                               const ctck_word_model *words, const ctck_lm *lm) {
    builder b = {lexicon, speller, speller->context, words, .lm = lm};
    ctck_status status = build(&b, file);
    ctck_free_trie(&b.file.tokens, b.context);
    return status;
}

void ctck_free_lexicon(ctck_lexicon *lexicon, const ctck_context *context) {
    ctck_free_trie(&lexicon->trie, context);
    ctck_release(context, lexicon->entries.items);
    ctck_release(context, lexicon->terms.items);
    ctck_release(context, lexicon->symbols.items);
    ctck_release(context, lexicon->look_aheads.items);
    ctck_release(context, lexicon->ceiling.items);
}
