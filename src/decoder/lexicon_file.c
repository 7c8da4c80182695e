#include "decoder/lexicon_file.h"

#include <inttypes.h>
#include <string.h>

#include "base/context.h"

#define MAX_LINE_BYTES (1 << 20)

static bool holds(ctck_text text, char byte) { return memchr(text.begin, byte, bytes_of(text)); }

static bool is_made_of(ctck_text text, const char *bytes) {
    for (const char *at = text.begin; at < text.end; at++)
        if (!strchr(bytes, *at))
            return false;
    return !is_empty(text);
}

static bool is_count(ctck_text field) { return is_made_of(field, "0123456789"); }

static bool is_number(ctck_text field) {
    return is_made_of(field, "0123456789.eE+-") && is_count((ctck_text){field.end - 1, field.end});
}

static ctck_text first_field(ctck_text text) { return ctck_take_field(&text); }

/* Empty unless there is just one. */
static ctck_text only_field(ctck_text text) {
    ctck_text field = ctck_take_field(&text);
    return is_empty(first_field(text)) ? field : (ctck_text){text.end, text.end};
}

/* A byte order mark ends it too: there, two files were joined. */
static ctck_text take_line(ctck_lexicon_file *file) {
    ctck_text line = {file->rest.begin, file->rest.begin}, *rest = &file->rest;
    while (!is_empty(*rest) && *rest->begin != '\n' && *rest->begin != '\r' &&
           !starts_with(*rest, BYTE_ORDER_MARK))
        line.end = ++rest->begin;
    file->line = file->next_line;
    if (starts_with(*rest, BYTE_ORDER_MARK)) {
        rest->begin += strlen(BYTE_ORDER_MARK);
    } else if (!is_empty(*rest)) {
        rest->begin += starts_with(*rest, "\r\n") ? 2 : 1;
        file->next_line++;
    }
    return line;
}

/* CMUdict starts a line of comment with ;;; and the end of one with #. A line that starts with #
 * may instead be that sign's entry, with its spelling. */
static bool is_comment(const ctck_lexicon_file *file) {
    if (starts_with(file->word, ";;;"))
        return true;
    if (!is_made_of(file->word, "#"))
        return false;
    for (ctck_text rest = file->fields, field; !is_empty(field = ctck_take_field(&rest));)
        if (ctck_find_like_token(&file->tokens, file->speller, field) == NO_VALUE &&
            !is_number(field) && !is_made_of(field, "|"))
            return true;
    return is_empty(first_field(file->fields)) &&
           ctck_find_token(&file->tokens, file->word) == NO_VALUE;
}

static void drop_comment(ctck_lexicon_file *file) {
    for (ctck_text rest = file->fields, field; !is_empty(field = ctck_take_field(&rest));) {
        if (bytes_of(field) == 1 && *field.begin == '#' && !holds(file->word, '#') &&
            ctck_find_token(&file->tokens, field) == NO_VALUE) {
            file->fields.end = field.begin;
            return;
        }
    }
}

/* CMUdict numbers a word's further pronunciations, as in read(2). */
static void drop_variant_number(ctck_lexicon_file *file) {
    ctck_text word = file->word;
    const char *open = memchr(word.begin + 1, '(', bytes_of(word) - 1);
    if (open && word.end[-1] == ')' && is_count((ctck_text){open + 1, word.end - 1}) &&
        !is_empty(first_field(file->fields)) && !holds(file->fields, ')'))
        file->word.end = open;
}

/* Moves to the next line that has a word. */
static ctck_status find_entry(ctck_lexicon_file *file) {
    while (!is_empty(file->rest)) {
        ctck_text line = file->text = file->fields = take_line(file);
        if (bytes_of(line) > MAX_LINE_BYTES)
            return FAIL(CTCK_ERROR_VALUE, "lexicon: line %" PRId64 " is past the limit of 1 MiB",
                        file->line);
        if (!ctck_is_utf8(line) || holds(line, 0))
            return FAIL(CTCK_ERROR_VALUE, "lexicon: line %" PRId64 " is not UTF-8 text",
                        file->line);
        file->word = ctck_take_field(&file->fields);
        if (!is_empty(file->word) && !is_comment(file)) {
            drop_comment(file);
            drop_variant_number(file);
            return CTCK_OK;
        }
    }
    file->text = file->word = file->fields = file->rest;
    return CTCK_OK;
}

/* What the lines have in common. */
typedef struct {
    int64_t lines, turkish, slashed;
    int64_t numbered; /* A number follows the word, and more follows that. */
    bool has_weight;  /* One such number cannot be the start of its word's spelling. */
    int64_t mirrored; /* They are the same text twice. */
    bool *listed;     /* By class: its token is such a text. */
} survey;

static ctck_status take_survey(ctck_lexicon_file trial, survey *s) {
    size_t classes = (size_t)trial.speller->vocabulary->classes;
    s->listed = ctck_allocate(trial.speller->context, classes * sizeof *s->listed);
    if (!s->listed)
        return NO_MEMORY_FOR_TEXT();
    memset(s->listed, 0, classes * sizeof *s->listed);
    for (;; s->lines++) {
        TRY(ctck_poll(trial.speller->context));
        TRY(find_entry(&trial));
        if (is_empty(trial.word))
            return CTCK_OK;
        s->turkish += ctck_is_turkish(trial.word);
        s->slashed += holds(ctck_without_outer_punctuation(trial.word), '/');
        ctck_text rest = trial.fields, field = ctck_take_field(&rest);
        if (is_number(field) && !is_empty(first_field(rest))) {
            s->numbered++;
            s->has_weight |= *field.begin != *trial.word.begin;
        }
        if (are_equal(only_field(trial.fields), trial.word)) {
            int32_t class = ctck_find_token(&trial.tokens, trial.word);
            s->mirrored++;
            if (class != NO_VALUE)
                s->listed[class] = true;
        }
    }
}

/* With the delimiter among them, the tokens cannot be meant as words. Where there is none, only
 * the whole list tells. */
static ctck_status look_for_token_list(ctck_lexicon_file *file, const survey *s) {
    const ctck_vocabulary *v = file->speller->vocabulary;
    if (!s->lines || s->mirrored < s->lines || (v->delimiter >= 0 && !s->listed[v->delimiter]))
        return CTCK_OK;
    for (int64_t class = 0; class < v->classes; class++) {
        ctck_text token = text_of_token(v, class);
        if (s->listed[class] || symbols_of(v, class).begin == symbols_of(v, class).end ||
            !are_equal(first_field(token), token))
            continue;
        if (v->delimiter < 0)
            return CTCK_OK;
        return FAIL(CTCK_ERROR_VALUE,
                    "lexicon maps tokens to themselves, but lacks \"%.*s\": is it another "
                    "model's? To allow all tokens, give no lexicon, and lm_unit=\"token\"",
                    SHOWN(token));
    }
    file->lists_tokens = true;
    return CTCK_OK;
}

static ctck_status look_at_layout(ctck_lexicon_file *file, survey *s) {
    TRY(take_survey(*file, s));
    file->turkish = is_turkish_list(s->turkish, s->lines);
    file->has_probabilities = s->has_weight && s->numbered == s->lines;
    file->has_affixes = s->slashed > 1 && 4 * s->slashed > s->lines;
    return look_for_token_list(file, s);
}

/* In a list of words with counts or numbers, the small ones may be tokens by chance. */
static ctck_status look_for_spellings(ctck_lexicon_file trial, bool *found) {
    bool by_numbers = false, has_counts = false;
    trial.has_spellings = true;
    do {
        TRY(ctck_read_lexicon_line(&trial));
        if (is_count(only_field(trial.fields)))
            *(trial.spelled ? &by_numbers : &has_counts) = true;
        else
            *found = trial.spelled;
    } while (!*found && !is_empty(trial.word));
    *found |= by_numbers && !has_counts;
    return CTCK_OK;
}

ctck_status ctck_open_lexicon(ctck_lexicon_file *file, ctck_speller *speller, ctck_text text) {
    *file = (ctck_lexicon_file){.speller = speller, .rest = text, .next_line = 1};
    TRY(ctck_list_tokens(&file->tokens, speller));
    survey s = {0};
    ctck_status status = look_at_layout(file, &s);
    ctck_release(speller->context, s.listed);
    TRY(status);
    return look_for_spellings(*file, &file->has_spellings);
}

static int32_t class_of(const ctck_lexicon_file *file, ctck_text token, bool alike) {
    return alike ? ctck_find_like_token(&file->tokens, file->speller, token)
                 : ctck_find_token(&file->tokens, token);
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

bool ctck_has_affix_flags(const ctck_lexicon_file *file) {
    ctck_text core = ctck_without_outer_punctuation(file->word);
    const char *slash = memchr(core.begin, '/', bytes_of(core));
    if (!slash || file->spelled)
        return false;
    uint32_t last = 0;
    for (ctck_text stem = {core.begin, slash}; !is_empty(stem);)
        last = ctck_take_character(&stem);
    return file->has_affixes ||
           (ctck_to_upper(last) != last &&
            is_made_of((ctck_text){slash + 1, core.end}, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789,"));
}

/* A phone has fewer letters than this, and a longer word has more than one phone. */
#define LETTERS_OF_A_WORD 3

static int letters_in(ctck_text field) {
    int letters = 0;
    for (uint32_t code; !is_empty(field);) {
        code = ctck_take_character(&field);
        letters += ctck_is_han_or_kana(code) ? 2 : code - '0' >= 10 && !ctck_is_mark(code);
    }
    return letters;
}

ctck_status ctck_count_further_words(ctck_lexicon_file *file, int64_t *count) {
    bool found = false;
    bool too_few =
        !is_empty(only_field(file->fields)) && letters_in(file->word) > LETTERS_OF_A_WORD;
    *count = 0;
    for (ctck_text rest = file->fields, field;
         !file->spelled && !is_empty(field = ctck_take_field(&rest));) {
        if (is_number(field))
            continue;
        ++*count;
        if (!found && (too_few || letters_in(field) >= LETTERS_OF_A_WORD) &&
            class_of(file, field, true) == NO_VALUE) {
            TRY(ctck_symbols_of_word(file->speller, ctck_without_outer_punctuation(field)));
            found = !file->speller->stuck;
        }
    }
    *count = found ? *count : 0;
    return CTCK_OK;
}

ctck_status ctck_read_lexicon_line(ctck_lexicon_file *file) {
    TRY(find_entry(file));
    /* MFA writes up to four probabilities, and only for some words. */
    for (bool first = true;; first = false) {
        ctck_text rest = file->fields, field = ctck_take_field(&rest);
        bool is_weight = (first && file->has_probabilities) ||
                         (holds(field, '.') && class_of(file, field, false) == NO_VALUE);
        if (!is_weight || !is_number(field) || is_empty(first_field(rest)))
            return read_spelling(file, file->fields);
        file->fields = rest;
    }
}
