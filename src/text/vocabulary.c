/* Making a vocabulary: each token's symbols, and the way back from characters to classes. */
#include "text/vocabulary.h"

#include <inttypes.h>
#include <string.h>

#include "base/arguments.h"
#include "base/ascii.h"
#include "base/context.h"
#include "text/byte_level.h"

typedef struct {
    ctck_vocabulary *vocabulary;
    const ctck_vocabulary_options *options;
    ctck_roles roles;
    LIST_OF(char) bytes; /* Those that a byte-level token stands for. */
} builder;

static ctck_symbol symbol_of_byte(const ctck_vocabulary *v, uint8_t byte) {
    return BYTE | (v->boundaries == BY_TOKEN ? JOINT : 0) | byte;
}

static ctck_symbol symbol_of_character(const ctck_vocabulary *v, uint32_t code) {
    return v->verbatim && !ctck_is_space(code) ? code
                                               : ctck_symbol_of(code, v->boundaries == BY_TOKEN);
}

/* A name such as [laughter] is a word of models and lexicons with its brackets. */
static void keep_brackets(ctck_vocabulary *v) {
    ctck_symbol *first = v->symbols.items + v->tokens.items[v->tokens.count - 1].symbols;
    ctck_symbol *last = v->symbols.items + v->symbols.count - 1;
    first += first < last && *first & SPACE;
    if (last - first < 2 || (*first & CODE) != '[' || (*last & CODE) != ']' ||
        (first[1] | last[-1]) & PUNCTUATION)
        return;
    for (const ctck_symbol *at = first; at <= last; at++)
        if (*at & (BYTE | SPACE | ALONE))
            return;
    *first &= ~(ctck_symbol)(PUNCTUATION | TRAILING);
    *last &= ~(ctck_symbol)(PUNCTUATION | TRAILING);
    v->has_bracketed_words = true;
}

/* A byte-level token may start or end inside a character, and has those bytes as symbols. */
static ctck_status add_characters(ctck_vocabulary *v, ctck_text text) {
    if (v->boundaries == BY_WORDPIECE) {
        ctck_text first = text;
        if (bytes_of(text) > 2 && !strncmp(text.begin, "##", 2))
            text.begin += 2;
        else if (!(symbol_of_character(v, ctck_take_character(&first)) & (ALONE | SPACE)))
            TRY_APPEND(&v->context, v->symbols, SPACE | IMPLIED | ' ');
    }
    bool marks_spaces = v->boundaries == BY_SENTENCEPIECE && !v->byte_level, whole = true;
    bool bracketed = !is_empty(text) && text.end[-1] == ']';
    for (ctck_symbol inner = 0; !is_empty(text); inner = INNER) {
        uint8_t byte = (uint8_t)*text.begin;
        uint32_t code = ctck_take_character(&text);
        code = code == PIECE_CODE && marks_spaces ? ' ' : code;
        whole = code && code != NO_CHARACTER;
        TRY_APPEND(&v->context, v->symbols,
                   whole ? symbol_of_character(v, code) | inner : symbol_of_byte(v, byte));
    }
    if (bracketed)
        keep_brackets(v);
    if (v->boundaries == BY_TOKEN && whole)
        TRY_APPEND(&v->context, v->symbols, JOINT);
    return CTCK_OK;
}

static ctck_status add_byte_level_token(builder *b, int64_t class, ctck_text token) {
    ctck_vocabulary *v = b->vocabulary;
    b->bytes.count = 0;
    for (ctck_text rest = token; !is_empty(rest);) {
        uint32_t code = ctck_take_character(&rest);
        int byte = ctck_byte_for(v->byte_level, code);
        if (byte < 0)
            return FAIL(CTCK_ERROR_VALUE,
                        "token %" PRId64 " is \"%.*s\", where U+%04" PRIX32
                        " stands for no byte in the table of %s: is byte_level right?",
                        class, SHOWN(token), code,
                        v->byte_level == CTCK_BYTES_GPT2 ? "gpt2" : "icefall");
        TRY_APPEND(&v->context, b->bytes, (char)byte);
    }
    return add_characters(v, (ctck_text){b->bytes.items, b->bytes.items + b->bytes.count});
}

static ctck_status add_symbols(builder *b, int64_t class, const char *token) {
    ctck_vocabulary *v = b->vocabulary;
    int byte = ctck_byte_in(token);
    if (class == v->blank || class >= b->roles.first_numbered || !*token)
        return CTCK_OK;
    if ((!v->verbatim && !compare_ignoring_case(token, "<space>")) ||
        (v->delimiter >= 0 && !strcmp(token, b->roles.tokens[v->delimiter]))) {
        TRY_APPEND(&v->context, v->symbols, SPACE | ' ');
    } else if (byte >= 0 && !v->verbatim) {
        if (v->alphabet.byte_classes[byte] == NO_VALUE && !v->byte_level)
            v->alphabet.byte_classes[byte] = (int32_t)class;
        TRY_APPEND(&v->context, v->symbols, symbol_of_byte(v, (uint8_t)byte));
    } else if ((v->verbatim || !ctck_is_special(token)) &&
               !(b->options->special && b->options->special[class])) {
        TRY(v->byte_level ? add_byte_level_token(b, class, ctck_text_of(token))
                          : add_characters(v, ctck_text_of(token)));
    }
    return CTCK_OK;
}

/* Its symbols are those that are added before the next. */
static ctck_status add_token(ctck_vocabulary *v, const char *token) {
    size_t bytes = strlen(token) + 1;
    TRY_APPEND(&v->context, v->tokens,
               (ctck_token){(int32_t)v->texts.count, (int32_t)v->symbols.count});
    TRY_EXTEND(&v->context, v->texts, token, bytes);
    return CTCK_OK;
}

/* Of tokens with one spelling, the first that is added has it. */
static ctck_status add_spelling(ctck_vocabulary *v, int64_t class) {
    int32_t node = 0;
    for (ctck_symbols symbols = symbols_of(v, class); symbols.begin < symbols.end;
         symbols.begin++) {
        ctck_symbol symbol = *symbols.begin;
        uint32_t keys[4] = {symbol & CODE};
        int count = symbol & BYTE    ? v->alphabet.by_bytes
                    : symbol & JOINT ? 0
                                     : ctck_keys_of(&v->alphabet, symbol & CODE, keys);
        for (int i = 0; i < count; i++) {
            TRY(ctck_descend(&v->spellings, &v->context, &node, keys[i]));
            TRY(ctck_descend(&v->alphabet.characters, &v->context, &(int32_t){0}, keys[i]));
        }
    }
    if (node && trie_value(&v->spellings, node) == NO_VALUE)
        v->spellings.nodes.items[node].value = (int32_t)class;
    return CTCK_OK;
}

static bool has_control(const ctck_vocabulary *v, const char *token) {
    for (ctck_text rest = ctck_text_of(token); !is_empty(rest);)
        if (ctck_byte_for(v->byte_level, ctck_take_character(&rest)) < ' ')
            return true;
    return false;
}

static ctck_status add_spellings(ctck_vocabulary *v, const char *const *tokens) {
    TRY(ctck_start_trie(&v->spellings, &v->context));
    if (v->delimiter >= 0)
        TRY(add_spelling(v, v->delimiter));
    /* Some tokens write what another does, and come second: WordPiece's ## before a Han character,
     * and a byte-level tab or line end, which is read as a space. */
    for (int second = 0; second < 2; second++)
        for (int64_t class = 0; class < v->classes; class++)
            if ((v->byte_level ? has_control(v, tokens[class]) : tokens[class][0] == '#') == second)
                TRY(add_spelling(v, class));
    return CTCK_OK;
}

static ctck_status fill(builder *b) {
    ctck_vocabulary *v = b->vocabulary;
    const ctck_vocabulary_options *options = b->options;
    const char *const *tokens = b->roles.tokens;
    TRY(ctck_find_roles(&b->roles, options));
    v->classes = b->roles.classes;
    v->least_classes = b->roles.least_classes;
    v->blank = b->roles.blank;
    v->delimiter = b->roles.delimiter;
    v->boundaries = b->roles.boundaries;
    v->byte_level = options->byte_level;
    v->verbatim = options->verbatim;

    TRY(ctck_start_alphabet(&v->alphabet, &v->context, v->byte_level));
    TRY(RESERVE(&v->context, v->symbols, v->classes));
    for (int64_t class = 0; class < v->classes; class++) {
        TRY(add_token(v, tokens[class]));
        TRY(add_symbols(b, class, tokens[class]));
    }
    TRY(add_token(v, options->separator));
    v->separator = ctck_text_of(v->texts.items + v->tokens.items[v->classes].text);
    TRY(add_spellings(v, tokens));
    return ctck_read_replacements(&v->alphabet, &v->context, options, &v->has_other_forms);
}

static ctck_status read_text_option(const char **text, const char *name) {
    *text = *text ? *text : "";
    return ctck_is_utf8(ctck_text_of(*text)) ? CTCK_OK
                                             : FAIL(CTCK_ERROR_VALUE, "%s is not UTF-8 text", name);
}

ctck_status ctck_vocabulary_create(const ctck_context *context,
                                   const ctck_vocabulary_options *options,
                                   const char *const *tokens, int64_t count,
                                   ctck_vocabulary **vocabulary) {
    ctck_context ours;
    ctck_vocabulary_options settings;
    TRY(ctck_read_context(&ours, context));
    TRY(ctck_read_struct(&settings, sizeof settings, options, "options"));
    TRY(read_text_option(&settings.separator, "separator"));
    TRY(read_text_option(&settings.other_spellings, "other_spellings"));
    TRY(read_text_option(&settings.substitutes, "substitutes"));
    TRY(ctck_check_count(settings.byte_level, "byte_level", CTCK_BYTES_NONE, CTCK_BYTES_ICEFALL));
    if (settings.verbatim && settings.byte_level)
        return FAIL(CTCK_ERROR_VALUE, "verbatim tokens write themselves, and have no byte_level");
    TRY(ctck_check_count(count, "the number of tokens", 1, MAX_CLASSES));
    if (!tokens || !vocabulary)
        return FAIL(CTCK_ERROR_VALUE, "tokens or vocabulary is null");
    for (int64_t class = 0; class < count; class++)
        if (!tokens[class] || !ctck_is_utf8(ctck_text_of(tokens[class])))
            return FAIL(CTCK_ERROR_VALUE, "token %" PRId64 " is not UTF-8 text", class);
    ctck_vocabulary *made = ctck_allocate(&ours, sizeof *made);
    if (!made)
        return NO_MEMORY_FOR_TEXT();
    *made = (ctck_vocabulary){.context = ours};
    builder b = {made, &settings, .roles = {.tokens = tokens, .classes = count}};
    ctck_status status = fill(&b);
    ctck_release(&ours, b.bytes.items);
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
    ctck_free_alphabet(&vocabulary->alphabet, &context);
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
