#include "text/phrases.h"

#include <inttypes.h>
#include <stdio.h>

ctck_status ctck_start_phrases(ctck_trie *trie, ctck_speller *speller, const char *name,
                               const char *const *phrases, int64_t count) {
    int64_t turkish = 0;
    for (int64_t i = 0; i < count; i++) {
        if (!phrases[i] || !ctck_is_utf8(ctck_text_of(phrases[i])))
            return FAIL(CTCK_ERROR_VALUE, "%s %" PRId64 " is not UTF-8 text", name, i);
        turkish += ctck_is_turkish(ctck_text_of(phrases[i]));
    }
    speller->turkish = is_turkish_list(turkish, count);
    TRY(ctck_start_trie(trie, speller->context));
    return ctck_descend(trie, speller->context, &(int32_t){0}, ' ');
}

static ctck_status add_words(ctck_trie *trie, const ctck_speller *speller, int32_t *node) {
    for (ctck_placed_symbols rest = symbols_in(speller), word; ctck_take_word(&rest, &word);) {
        for (; word.begin < word.end; word.begin++)
            TRY(ctck_descend(trie, speller->context, node, word.begin->symbol & CODE));
        TRY(ctck_descend(trie, speller->context, node, ' '));
    }
    return CTCK_OK;
}

static ctck_status report_stuck(const ctck_speller *speller, const char *name, ctck_text phrase) {
    char subject[32];
    (void)snprintf(subject, sizeof subject, "the %s", name);
    return ctck_report_stuck(speller, subject, phrase);
}

ctck_status ctck_add_phrase(ctck_trie *trie, ctck_speller *speller, const char *name,
                            ctck_text phrase, int spelling, ctck_phrase_end *end) {
    const ctck_vocabulary *vocabulary = speller->vocabulary;
    *end = (ctck_phrase_end){NO_NODE, 0};
    if (!ctck_has_spelling(vocabulary, phrase, spelling))
        return CTCK_OK;
    bool delimited = vocabulary->delimiter >= 0 && !has_pieces(vocabulary);
    int32_t node = PHRASE_START;
    for (ctck_text rest = phrase; !is_empty(rest);) {
        TRY(ctck_symbols_of_entry(speller, core_of(vocabulary, ctck_take_field(&rest)), spelling));
        if (speller->stuck)
            return spelling ? CTCK_OK : report_stuck(speller, name, phrase);
        TRY(add_words(trie, speller, &node));
        if (speller->labels.count)
            end->labels += speller->labels.count + (delimited && end->labels);
    }
    if (node == PHRASE_START)
        return FAIL(CTCK_ERROR_VALUE, "the %s \"%.*s\" has no word in it", name, SHOWN(phrase));
    end->node = node;
    return CTCK_OK;
}
