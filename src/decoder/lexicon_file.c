#include "decoder/lexicon_file.h"

#include <inttypes.h>
#include <string.h>

#define MAX_LINE_BYTES (1 << 20)

static bool ends_in_number(const ctck_lexicon_file *file) {
    ctck_text rest = {file->word.end, file->text.end}, field = ctck_take_field(&rest);
    bool digits = !is_empty(field) && is_empty(ctck_take_field(&rest));
    for (; digits && field.begin < field.end; field.begin++)
        digits = *field.begin >= '0' && *field.begin <= '9';
    return digits;
}

/* In a list of words with counts or numbers, the small ones may be tokens by chance. */
static ctck_status look_for_spellings(ctck_lexicon_file trial, bool *found) {
    bool by_numbers = false, has_counts = false;
    trial.has_spellings = true;
    do {
        TRY(ctck_read_lexicon_line(&trial));
        if (ends_in_number(&trial))
            *(trial.spelled ? &by_numbers : &has_counts) = true;
        else
            *found = trial.spelled;
    } while (!*found && !is_empty(trial.word));
    *found |= by_numbers && !has_counts;
    return CTCK_OK;
}

ctck_status ctck_open_lexicon(ctck_lexicon_file *file, ctck_speller *speller, ctck_text text) {
    if (bytes_of(text) >= 3 && !memcmp(text.begin, "\xef\xbb\xbf", 3))
        text.begin += 3;
    *file = (ctck_lexicon_file){.speller = speller, .rest = text};
    TRY(ctck_start_trie(&file->tokens, speller->context));
    for (int64_t class = speller->vocabulary->classes - 1; class >= 0; class--) {
        int32_t node = 0;
        for (ctck_text token = text_of_token(speller->vocabulary, class); !is_empty(token);)
            TRY(ctck_descend(&file->tokens, speller->context, &node, ctck_take_character(&token)));
        if (class != speller->vocabulary->blank)
            file->tokens.nodes.items[node].value = (int32_t)class;
    }
    return look_for_spellings(*file, &file->has_spellings);
}

static int32_t class_of(const ctck_lexicon_file *file, ctck_text token, bool recase) {
    int32_t node = 0;
    while (!is_empty(token)) {
        uint32_t code = ctck_take_character(&token);
        node = trie_child(&file->tokens, node,
                          recase ? ctck_in_case_of(file->speller->vocabulary, code) : code);
    }
    return trie_value(&file->tokens, node);
}

/* What follows the word is no spelling unless all of it is tokens: it may be a count. */
static ctck_status read_spelling(ctck_lexicon_file *file, ctck_text line) {
    ctck_speller *speller = file->speller;
    int32_t delimiter = (int32_t)speller->vocabulary->delimiter;
    speller->labels.count = 0;
    bool has_tokens = false, has_others = false;
    ctck_text stray = file->stray = (ctck_text){0};
    file->recased = false;
    for (ctck_text token; !is_empty(token = ctck_take_field(&line));) {
        int32_t class = class_of(file, token, false);
        /* flashlight's delimiter stands for the vocabulary's own, if it has one. */
        if (bytes_of(token) == 1 && *token.begin == '|' && (delimiter >= 0 || class == NO_VALUE)) {
            if (delimiter >= 0)
                TRY_APPEND(speller->context, speller->labels, delimiter);
            continue;
        }
        bool exact = class != NO_VALUE;
        class = exact ? class : class_of(file, token, true);
        if (class == NO_VALUE) {
            has_others = true;
            if (is_empty(stray) && bytes_of(token) > (size_t)utf8_length((uint8_t)*token.begin))
                stray = token;
            continue;
        }
        has_tokens = true;
        file->recased |= !exact;
        TRY_APPEND(speller->context, speller->labels, class);
    }
    file->spelled = file->has_spellings && has_tokens && !has_others;
    file->recased &= file->spelled;
    if (has_tokens)
        file->stray = stray;
    return CTCK_OK;
}

bool ctck_is_malformed(const ctck_lexicon_file *file, bool usable, bool respelled) {
    if (!is_empty(file->stray))
        return !usable || class_of(file, file->word, true) != NO_VALUE;
    ctck_text core = ctck_without_outer_punctuation(file->word);
    return respelled &&
           (memchr(core.begin, ',', bytes_of(core)) || memchr(core.begin, ';', bytes_of(core)));
}

ctck_status ctck_refuse_lexicon_line(const ctck_lexicon_file *file) {
    bool strays = !is_empty(file->stray);
    ctck_text field = strays ? file->stray : file->word;
    return FAIL(CTCK_ERROR_VALUE,
                "lexicon: line %" PRId64 " is \"%.*s\", where \"%.*s\" is %s. A line must be a "
                "word and then any tokens that spell it, parted by spaces or tabs",
                file->line, SHOWN(file->text), SHOWN(field),
                strays ? "no token of the vocabulary" : "not one word");
}

static ctck_text take_line(ctck_text *text) {
    ctck_text line = {text->begin, text->begin};
    while (line.end < text->end && *line.end != '\n' && *line.end != '\r')
        line.end++;
    bool both = text->end - line.end > 1 && !memcmp(line.end, "\r\n", 2);
    text->begin = line.end + (line.end < text->end) + both;
    return line;
}

ctck_status ctck_read_lexicon_line(ctck_lexicon_file *file) {
    ctck_text line = file->text = file->word = (ctck_text){file->rest.begin, file->rest.begin};
    while (is_empty(file->word) && !is_empty(file->rest)) {
        line = file->text = take_line(&file->rest);
        file->line++;
        if (bytes_of(line) > MAX_LINE_BYTES)
            return FAIL(CTCK_ERROR_VALUE, "lexicon: line %" PRId64 " is past the limit of 1 MiB",
                        file->line);
        if (!ctck_is_utf8(line) || memchr(line.begin, 0, bytes_of(line)))
            return FAIL(CTCK_ERROR_VALUE, "lexicon: line %" PRId64 " is not UTF-8 text",
                        file->line);
        file->word = ctck_take_field(&line);
    }
    return read_spelling(file, line);
}
