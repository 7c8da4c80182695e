#include "decoder/matching.h"

#include <string.h>

enum { AS_IT_IS, IN_LOWER_CASE, IN_UPPER_CASE, CASES };
enum { AS_GIVEN, AS_WRITTEN, AS_ALSO_WRITTEN, FORMS };

ctck_text ctck_option_text(const char *text, size_t bytes) {
    return without_byte_order_mark(bytes ? (ctck_text){text, text + bytes} : ctck_text_of(text));
}

ctck_text ctck_take_listed_word(ctck_text *text) {
    while (!is_empty(*text) && strchr(" \t\r\n", *text->begin))
        text->begin++;
    const char *begin = text->begin;
    while (!is_empty(*text) && !strchr(" \t\r\n", *text->begin))
        text->begin++;
    return (ctck_text){begin, text->begin};
}

static uint32_t in_case(uint32_t code, int wanted, bool turkish, bool ends_word) {
    if (wanted == IN_UPPER_CASE)
        return turkish && code == 'i' ? DOTTED_CAPITAL_I : ctck_to_upper(code);
    if (wanted == IN_LOWER_CASE && ends_word && ctck_to_upper(code) == CAPITAL_SIGMA)
        return FINAL_SIGMA;
    return wanted == IN_LOWER_CASE ? ctck_fold_case(code, turkish) : code;
}

static ctck_status write_variant(const ctck_speller *speller, ctck_text_buffer *to, ctck_text text,
                                 int form, int wanted) {
    ctck_form_reader reader = reader_for(speller, text, form == AS_ALSO_WRITTEN);
    to->count = 0;
    for (uint32_t code; !is_empty(reader.rest) || reader.pending_count;) {
        if (form == AS_GIVEN)
            code = ctck_take_character(&reader.rest);
        else
            ctck_take_written(&reader, &code);
        code = in_case(code, wanted, reader.turkish, to->count && is_empty(reader.rest));
        TRY(RESERVE(speller->context, *to, 4));
        to->count += ctck_put_character(code, to->items + to->count);
    }
    return CTCK_OK;
}

ctck_status ctck_find_word(const ctck_speller *speller, const ctck_lm *lm, ctck_text_buffer *buffer,
                           ctck_text text, uint32_t *word) {
    *word = ctck_ngram_find(lm->model, text.begin, bytes_of(text));
    if (*word != lm->unknown || is_empty(text) || !ctck_is_utf8(text))
        return CTCK_OK;
    for (int variant = 1; variant < FORMS * CASES && *word == lm->unknown; variant++) {
        TRY(write_variant(speller, buffer, text, variant / CASES, variant % CASES));
        *word = ctck_ngram_find(lm->model, buffer->items, (size_t)buffer->count);
    }
    return CTCK_OK;
}

ctck_status ctck_list_tokens(ctck_trie *tokens, const ctck_speller *speller) {
    TRY(ctck_start_trie(tokens, speller->context));
    for (int64_t class = speller->vocabulary->classes - 1; class >= 0; class--) {
        int32_t node = 0;
        for (ctck_text token = text_of_token(speller->vocabulary, class); !is_empty(token);)
            TRY(ctck_descend(tokens, speller->context, &node, ctck_take_character(&token)));
        if (class != speller->vocabulary->blank)
            tokens->nodes.items[node].value = (int32_t)class;
    }
    return CTCK_OK;
}

int32_t ctck_find_token(const ctck_trie *tokens, ctck_text text) {
    int32_t node = 0;
    while (!is_empty(text))
        node = trie_child(tokens, node, ctck_take_character(&text));
    return trie_value(tokens, node);
}

int32_t ctck_find_like_token(const ctck_trie *tokens, const ctck_speller *speller, ctck_text text) {
    int32_t class = NO_VALUE;
    for (int other = 0; other <= speller->vocabulary->has_other_forms && class == NO_VALUE;
         other++) {
        ctck_form_reader reader = reader_for(speller, text, other);
        int32_t node = 0;
        for (uint32_t code; ctck_take_written(&reader, &code);)
            node = trie_child(tokens, node, code);
        class = trie_value(tokens, node);
    }
    return class;
}
