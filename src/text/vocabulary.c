/* Making a vocabulary: each token's symbols, and the way back from characters to classes. */
#include "text/vocabulary.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "base/arguments.h"
#include "base/context.h"
#include "text/roles.h"

#define CURLY_APOSTROPHE 0x2019

static ctck_status add_characters(ctck_vocabulary *v, ctck_text text) {
    if (v->boundaries == BY_WORDPIECE) {
        ctck_text first = text;
        if (bytes_of(text) > 2 && !strncmp(text.begin, "##", 2))
            text.begin += 2;
        else if (!(ctck_symbol_of(ctck_take_character(&first), false) & (ALONE | SPACE)))
            TRY_APPEND(&v->context, v->symbols, SPACE | IMPLIED | ' ');
    }
    for (ctck_symbol inner = 0; !is_empty(text); inner = INNER) {
        uint32_t code = ctck_take_character(&text);
        code = code == PIECE_CODE && v->boundaries == BY_SENTENCEPIECE ? ' ' : code;
        TRY_APPEND(&v->context, v->symbols,
                   ctck_symbol_of(code, v->boundaries == BY_TOKEN) | inner);
    }
    if (v->boundaries == BY_TOKEN)
        TRY_APPEND(&v->context, v->symbols, JOINT);
    return CTCK_OK;
}

static ctck_status add_symbols(ctck_vocabulary *v, int64_t class, const char *token) {
    int byte = ctck_byte_in(token);
    if (class == v->blank || class >= v->first_numbered || !*token)
        return CTCK_OK;
    if (class == v->delimiter || !strcasecmp(token, "<space>") ||
        (v->delimiter >= 0 && v->delimiter < class &&
         !strcmp(token, v->texts.items + v->tokens.items[v->delimiter].text))) {
        TRY_APPEND(&v->context, v->symbols, SPACE | ' ');
    } else if (byte >= 0) {
        if (v->byte_classes[byte] == NO_VALUE)
            v->byte_classes[byte] = (int32_t)class;
        TRY_APPEND(&v->context, v->symbols, BYTE | (v->boundaries == BY_TOKEN ? JOINT : 0) | byte);
    } else if (!ctck_is_special(token)) {
        TRY(add_characters(v, ctck_text_of(token)));
    }
    return CTCK_OK;
}

static ctck_status add_token(ctck_vocabulary *v, const char *token) {
    size_t bytes = strlen(token) + 1;
    TRY_APPEND(&v->context, v->tokens,
               (ctck_token){(int32_t)v->texts.count, (int32_t)v->symbols.count});
    TRY(RESERVE(&v->context, v->texts, bytes));
    memcpy(v->texts.items + v->texts.count, token, bytes);
    v->texts.count += (int64_t)bytes;
    return add_symbols(v, v->tokens.count - 1, token);
}

/* Of tokens with one spelling, the first that is added has it. */
static ctck_status add_spelling(ctck_vocabulary *v, int64_t class) {
    int32_t node = 0;
    for (ctck_symbols symbols = symbols_of(v, class); symbols.begin < symbols.end;
         symbols.begin++) {
        if (*symbols.begin & (BYTE | JOINT))
            continue;
        TRY(ctck_descend(&v->spellings, &v->context, &node, *symbols.begin & CODE));
        TRY(ctck_descend(&v->alphabet, &v->context, &(int32_t){0}, *symbols.begin & CODE));
    }
    if (node && trie_value(&v->spellings, node) == NO_VALUE)
        v->spellings.nodes.items[node].value = (int32_t)class;
    return CTCK_OK;
}

static ctck_status fill(ctck_vocabulary *v, const char *const *tokens,
                        const ctck_vocabulary_options *options) {
    TRY(ctck_find_roles(v, tokens, options));
    for (int byte = 0; byte < 256; byte++)
        v->byte_classes[byte] = NO_VALUE;
    TRY(RESERVE(&v->context, v->symbols, v->classes));
    for (int64_t class = 0; class <= v->classes; class++)
        TRY(add_token(v, class < v->classes ? tokens[class] : ""));

    TRY(ctck_start_trie(&v->spellings, &v->context));
    TRY(ctck_start_trie(&v->alphabet, &v->context));
    if (v->delimiter >= 0)
        TRY(add_spelling(v, v->delimiter));
    /* WordPiece writes a Han character without ##, though it may list both. */
    for (int hashes = 0; hashes < 2; hashes++)
        for (int64_t class = 0; class < v->classes; class++)
            if ((tokens[class][0] == '#') == hashes)
                TRY(add_spelling(v, class));
    return CTCK_OK;
}

ctck_status ctck_vocabulary_create(const ctck_context *context,
                                   const ctck_vocabulary_options *options,
                                   const char *const *tokens, int64_t count,
                                   ctck_vocabulary **vocabulary) {
    ctck_context ours;
    ctck_vocabulary_options settings;
    TRY(ctck_read_context(&ours, context));
    TRY(ctck_read_struct(&settings, sizeof settings, options, "options"));
    TRY(ctck_check_count(count, "the number of tokens", 1, MAX_CLASSES));
    if (!tokens || !vocabulary)
        return FAIL(CTCK_ERROR_VALUE, "tokens or vocabulary is null");
    for (int64_t class = 0; class < count; class++)
        if (!tokens[class] || !ctck_is_utf8(ctck_text_of(tokens[class])))
            return FAIL(CTCK_ERROR_VALUE, "token %" PRId64 " is not UTF-8 text", class);
    ctck_vocabulary *made = ctck_allocate(&ours, sizeof *made);
    if (!made)
        return NO_MEMORY_FOR_TEXT();
    *made = (ctck_vocabulary){.context = ours, .classes = count};
    ctck_status status = fill(made, tokens, &settings);
    if (status == CTCK_OK)
        *vocabulary = made;
    else
        ctck_vocabulary_destroy(made);
    return status;
}

void ctck_vocabulary_destroy(ctck_vocabulary *vocabulary) {
    if (!vocabulary)
        return;
    ctck_context context = vocabulary->context;
    ctck_release(&context, vocabulary->tokens.items);
    ctck_release(&context, vocabulary->texts.items);
    ctck_release(&context, vocabulary->symbols.items);
    ctck_free_trie(&vocabulary->spellings, &context);
    ctck_free_trie(&vocabulary->alphabet, &context);
    ctck_release(&context, vocabulary);
}

ctck_status ctck_vocabulary_get_info(const ctck_vocabulary *vocabulary,
                                     ctck_vocabulary_info *info) {
    if (!vocabulary || !info)
        return FAIL(CTCK_ERROR_VALUE, "vocabulary or info is null");
    ctck_vocabulary_info ours;
    TRY(ctck_read_struct(&ours, sizeof ours, info, "info"));
    ours.classes = vocabulary->classes;
    ours.least_classes = vocabulary->least_classes;
    ours.blank = vocabulary->blank;
    ours.delimiter = vocabulary->delimiter;
    ctck_write_struct(info, &ours, sizeof ours);
    return CTCK_OK;
}

static bool holds(const ctck_vocabulary *vocabulary, uint32_t code) {
    return trie_child(&vocabulary->alphabet, 0, code) != NO_NODE;
}

uint32_t ctck_in_case_of(const ctck_vocabulary *vocabulary, uint32_t code) {
    if (holds(vocabulary, code))
        return code;
    if (code == CURLY_APOSTROPHE && holds(vocabulary, '\''))
        return '\'';
    uint32_t lower = ctck_to_lower(code), upper = ctck_to_upper(code);
    return holds(vocabulary, lower) ? lower : holds(vocabulary, upper) ? upper : code;
}
