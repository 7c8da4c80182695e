#include "decoder/lexicon.h"

#include <inttypes.h>

#include "base/context.h"

/* Of the places in one spelling where another word could start. */
#define MAX_STARTS 1024

typedef struct {
    ctck_lexicon *lexicon;
    ctck_speller *speller;
    const ctck_context *context;
    const ctck_word_model *words;
    const ctck_lm *lm;
    ctck_lexicon_file file;
    ctck_extra_words *extra;
    ctck_trie respelled; /* The words of such entries, if there are extra words. */
    ctck_text_buffer written, variant;
    bool knows_a_word; /* The model has one of the lexicon's. */
    ctck_text skipped; /* The first line with an entry that was. */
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
    for (ctck_placed_symbols at = symbols_in(b->speller); at.begin < at.end; at.begin++) {
        ctck_symbol symbol = at.begin->symbol;
        if (symbol & BOUNDARY ? (symbol & (SPACE | IMPLIED)) == SPACE && !is_empty(word)
                              : is_empty(word) || take_written(b, &word) != (symbol & CODE))
            return false;
    }
    return is_empty(word) && (b->speller->vocabulary->boundaries != BY_TOKEN ||
                              b->speller->symbols.items[0].symbol & ALONE);
}

static ctck_status term_of_text(builder *b, ctck_text word, ctck_term *term) {
    int32_t node = NO_NODE, characters = (int32_t)ctck_count_characters(word);
    if (!b->words->complete) {
        *term = (ctck_term){0};
        TRY(ctck_find_word(b->speller, b->lm, &b->variant, word, &term->word));
        if (is_ordinary_word(b->lm->model, term->word))
            return CTCK_OK;
    }
    for (int other = 0; other <= b->speller->vocabulary->has_other_forms &&
                        trie_value(&b->words->trie, node) == NO_VALUE;
         other++) {
        ctck_form_reader reader = reader_for(b->speller, word, other);
        node = 0;
        for (uint32_t code; ctck_take_written(&reader, &code);)
            node = next_in_word(b->words, node, code);
    }
    *term = term_at(b->words, b->lm, node, characters);
    return CTCK_OK;
}

static ctck_status term_of_symbols(builder *b, ctck_placed_symbols word, ctck_term *term) {
    b->written.count = 0;
    TRY(RESERVE(b->context, b->written, 4 * (word.end - word.begin)));
    for (; word.begin < word.end; word.begin++)
        b->written.count +=
            ctck_put_character(word.begin->symbol & CODE, b->written.items + b->written.count);
    return term_of_text(b, (ctck_text){b->written.items, b->written.items + b->written.count},
                        term);
}

/* An entry of several words, as in Han, is one to a model that has it whole. */
static ctck_status add_terms(builder *b, bool respelled) {
    ctck_lexicon *lexicon = b->lexicon;
    int64_t first = lexicon->terms.count;
    ctck_term term = {b->lm->unknown, 0};
    for (ctck_placed_symbols rest = symbols_in(b->speller), word;
         !respelled && ctck_take_word(&rest, &word);) {
        TRY(term_of_symbols(b, word, &term));
        TRY_APPEND(b->context, lexicon->terms, term);
        b->knows_a_word |= term.word != b->lm->unknown;
    }
    /* A model that cannot be listed may have the word only in the lexicon's own case or form. */
    if (lexicon->terms.count == first + 1 && (b->words->complete || term.word != b->lm->unknown))
        return CTCK_OK;
    ctck_text core = core_of(b->speller->vocabulary, b->file.word);
    TRY(term_of_text(b, core, &term));
    bool known = term.word != b->lm->unknown;
    lexicon->spells_more_words |= known;
    b->knows_a_word |= known;
    if (known || (respelled && !is_empty(core))) {
        lexicon->terms.count = first;
        TRY_APPEND(b->context, lexicon->terms, term);
    }
    return CTCK_OK;
}

/* Puts the speller's symbols into the trie, with `trim` less their outer punctuation. `node` is 0
 * if nothing is left of them. */
static ctck_status add_spelling(builder *b, bool respelled, bool trim, int32_t *node) {
    ctck_lexicon *lexicon = b->lexicon;
    ctck_placed_symbols at = symbols_in(b->speller);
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
        else if (symbol & SPACE && !after_han && (respelled || !(at.begin[1].symbol & ALONE)))
            TRY(ctck_descend(&lexicon->trie, b->context, node, ' '));
    }
    if (starts > MAX_STARTS)
        return FAIL(CTCK_ERROR_VALUE, "lexicon: line %" PRId64 " is past the limit of %d words",
                    b->file.line, MAX_STARTS);
    /* One more parse is between words, and one in a word's last punctuation. */
    lexicon->most_parses = max64(lexicon->most_parses, starts + 2);
    return CTCK_OK;
}

/* Gives the line's word to the node of a spelling, whose symbols the speller holds. */
static ctck_status add_entry(builder *b, int32_t node, bool respelled) {
    ctck_lexicon *lexicon = b->lexicon;
    ctck_lexicon_entry entry = {.earlier = trie_value(&lexicon->trie, node),
                                .first_term = (int32_t)lexicon->terms.count,
                                .first_symbol = (int32_t)lexicon->symbols.count};
    if (!respelled && entry.earlier != NO_VALUE &&
        !is_respelled(&lexicon->entries.items[entry.earlier]))
        return CTCK_OK;
    for (ctck_text word = b->file.word; respelled && !is_empty(word);) {
        uint32_t code = take_written(b, &word);
        TRY_APPEND(b->context, lexicon->symbols,
                   b->speller->vocabulary->verbatim ? code : ctck_symbol_of(code, false));
    }
    if (b->lm)
        TRY(add_terms(b, respelled));
    entry.end_term = (int32_t)lexicon->terms.count;
    entry.end_symbol = (int32_t)lexicon->symbols.count;
    lexicon->trie.nodes.items[node].value = (int32_t)lexicon->entries.count;
    TRY_APPEND(b->context, lexicon->entries, entry);
    return CTCK_OK;
}

/* Spells the line's word with the vocabulary's tokens. `node` is 0 if they cannot. */
static ctck_status add_as_written(builder *b, int spelling, int32_t *node) {
    ctck_text core = core_of(b->speller->vocabulary, b->file.word);
    TRY(ctck_symbols_of_entry(b->speller, is_empty(core) ? b->file.word : core, spelling));
    TRY(add_spelling(b, false, !is_empty(core), node));
    return *node ? add_entry(b, *node, false) : CTCK_OK;
}

static void skip(builder *b, int64_t entries) {
    if (entries && !b->lexicon->skipped) {
        b->skipped = b->file.text;
        b->lexicon->first_skipped_line = b->file.line;
    }
    b->lexicon->skipped += entries;
}

/* Such as <s> and <eps>, which word lists hold for other tools. */
static bool is_special(ctck_text word) {
    return bytes_of(word) > 2 && *word.begin == '<' && word.end[-1] == '>';
}

/* The value in `respelled` of the line's word, in any letter case. */
static ctck_status find_respelled(builder *b, int32_t **value) {
    ctck_form_reader reader =
        reader_for(b->speller, core_of(b->speller->vocabulary, b->file.word), false);
    int32_t node = 0;
    for (uint32_t code; ctck_take_written(&reader, &code);)
        TRY(ctck_descend(&b->respelled, b->context, &node, ctck_fold_case(code, reader.turkish)));
    *value = &b->respelled.nodes.items[node].value;
    return CTCK_OK;
}

static ctck_status add_other_spellings(builder *b) {
    for (int spelling = 1; spelling < SPELLINGS; spelling++)
        if (ctck_has_spelling(b->speller->vocabulary, b->file.word, spelling))
            TRY(add_as_written(b, spelling, &(int32_t){0}));
    return CTCK_OK;
}

/* Each is taken as a line without tokens, unless the file spells it, as in phones. */
static ctck_status add_extra_words(builder *b) {
    while (take_extra_word(b->speller->vocabulary, b->extra, &b->file.word)) {
        TRY(ctck_poll(b->context));
        int32_t node = 0, *value;
        TRY(find_respelled(b, &value));
        if (*value != NO_VALUE)
            continue;
        TRY(add_as_written(b, 0, &node));
        if (node)
            TRY(add_other_spellings(b));
        else
            skip_extra_word(b->extra);
    }
    return CTCK_OK;
}

static ctck_status add_line(builder *b) {
    int32_t node = 0;
    bool respelled = false;
    if (b->file.spelled) {
        TRY(ctck_symbols_of_labels(b->speller));
        respelled = !writes_itself(b);
        TRY(add_spelling(b, respelled,
                         !respelled && !is_empty(core_of(b->speller->vocabulary, b->file.word)),
                         &node));
        if (node)
            TRY(add_entry(b, node, respelled));
    } else if (!ctck_has_affix_flags(&b->file)) {
        TRY(add_as_written(b, 0, &node));
    }
    if (node && !respelled) {
        TRY(add_other_spellings(b));
    } else if (node && !is_empty(b->extra->rest)) {
        int32_t *value;
        TRY(find_respelled(b, &value));
        *value = 0;
    }

    if (!ctck_is_malformed(&b->file, node, respelled))
        b->good_lines += node != 0;
    else if (!b->malformed_lines++)
        b->first_malformed = b->file;
    b->lexicon->used += node != 0;
    if (is_special(b->file.word))
        return CTCK_OK;
    int64_t further;
    TRY(ctck_count_further_words(&b->file, &further));
    skip(b, !node + further);
    return CTCK_OK;
}

static ctck_corner corner_of(const builder *b, const ctck_lexicon_entry *entry,
                             double (*score)(const ctck_lm *, uint32_t)) {
    ctck_corner sum = {0};
    for (int32_t i = entry->first_term; b->lm && i < entry->end_term; i++) {
        sum.nats += score(b->lm, b->lexicon->terms.items[i].word);
        sum.penalties += b->lexicon->terms.items[i].penalties;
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
            const ctck_lexicon_entry *entry = &lexicon->entries.items[i];
            TRY(ctck_widen_hull(hulls, b->context, node, corner_of(b, entry, unigram_of)));
            TRY(ctck_widen_hull(&lexicon->ceiling, b->context, 0, corner_of(b, entry, ceiling_of)));
        }
        TRY(ctck_widen_hull(hulls, b->context, nodes[node].parent, hulls->items[node]));
    }
    return CTCK_OK;
}

static ctck_status build(builder *b) {
    TRY(ctck_start_trie(&b->lexicon->trie, b->context));
    TRY(ctck_start_trie(&b->respelled, b->context));
    b->lexicon->by_tokens = b->file.has_spellings && !has_pieces(b->speller->vocabulary);

    TRY(ctck_read_lexicon_line(&b->file));
    while (!is_empty(b->file.word)) {
        TRY(add_line(b));
        TRY(ctck_read_lexicon_line(&b->file));
    }
    if (b->malformed_lines > b->good_lines)
        return ctck_refuse_lexicon_line(&b->first_malformed);
    const ctck_lexicon *lexicon = b->lexicon;
    if (!lexicon->used && !lexicon->skipped)
        return FAIL(CTCK_ERROR_VALUE, "lexicon has no words");
    if (!lexicon->used)
        return FAIL(CTCK_ERROR_VALUE,
                    "lexicon has no word that the vocabulary can spell; its first is \"%.*s\"",
                    SHOWN(b->skipped));
    if (b->lm && !b->words->complete && b->lm->checked && !b->knows_a_word)
        return FAIL(CTCK_ERROR_VALUE, "lm knows none of the lexicon's words" UNLESS_UNCHECKED);
    TRY(add_extra_words(b));
    return find_look_aheads(b);
}

ctck_status ctck_build_lexicon(ctck_lexicon *lexicon, const ctck_lexicon_file *file,
                               const ctck_word_model *words, const ctck_lm *lm,
                               ctck_extra_words *extra) {
    builder b = {lexicon, file->speller, file->speller->context, words,
                 lm,      .file = *file, .extra = extra};
    b.speller->turkish = file->turkish;
    ctck_status status = build(&b);
    b.speller->turkish = false;
    ctck_free_trie(&b.respelled, b.context);
    ctck_release(b.context, b.written.items);
    ctck_release(b.context, b.variant.items);
    return status;
}

void ctck_free_lexicon(ctck_lexicon *lexicon, const ctck_context *context) {
    ctck_free_trie(&lexicon->trie, context);
    ctck_release(context, lexicon->entries.items);
    ctck_release(context, lexicon->terms.items);
    ctck_release(context, lexicon->symbols.items);
    ctck_release(context, lexicon->look_aheads.items);
    ctck_release(context, lexicon->ceiling.items);
    ctck_release(context, lexicon->features.items);
}
