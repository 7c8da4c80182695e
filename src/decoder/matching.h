/* Matching users' words to a model and a vocabulary, in any letter case or Unicode form. */
#pragma once

#include "decoder/weights.h"
#include "text/forms.h"
#include "text/spellings.h"

typedef LIST_OF(char) ctck_text_buffer;

/* The text of an option, which without a size runs up to a zero byte. It may be a file's, so a byte
 * order mark is left out. */
ctck_text ctck_option_text(const char *text, size_t bytes);

/* The next word of a list. A model's words may hold any other white space than ASCII's. */
ctck_text ctck_take_listed_word(ctck_text *text);

/* The option `extra_words`, as it is read. */
typedef struct {
    ctck_text rest;
    int64_t taken, skipped, first_skipped;
} ctck_extra_words;

/* `word` is without its outer punctuation, and so may be empty. */
static inline bool take_extra_word(const ctck_vocabulary *vocabulary, ctck_extra_words *list,
                                   ctck_text *word) {
    ctck_text listed = ctck_take_listed_word(&list->rest);
    *word = core_of(vocabulary, listed);
    list->taken += !is_empty(listed);
    return !is_empty(listed);
}

static inline void skip_extra_word(ctck_extra_words *list) {
    list->first_skipped = list->skipped++ ? list->first_skipped : list->taken;
}

/* Reads a text as the speller would. */
static inline ctck_form_reader reader_for(const ctck_speller *speller, ctck_text text,
                                          bool other_forms) {
    return (ctck_form_reader){speller->vocabulary, text,
                              .turkish = speller->turkish || ctck_is_turkish(text),
                              .other_forms = other_forms};
}

/* Asks the model for a text as it is, then in either case, and then in the same ways for the forms
 * that the tokens write. It needs no word list. `word` is <unk>'s if all fail. */
ctck_status ctck_find_word(const ctck_speller *speller, const ctck_lm *lm, ctck_text_buffer *buffer,
                           ctck_text text, uint32_t *word);

/* Fills a zeroed trie, from each token's own text to its class. The blank is left out. */
ctck_status ctck_list_tokens(ctck_trie *tokens, const ctck_speller *speller);

/* Each gives a class or NO_VALUE. The second takes the case and the forms that the tokens have. */
int32_t ctck_find_token(const ctck_trie *tokens, ctck_text text);
int32_t ctck_find_like_token(const ctck_trie *tokens, const ctck_speller *speller, ctck_text text);
