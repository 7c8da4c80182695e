#include "text/spellings.h"

#include "text/written.h"

/* A comma or a semicolon is more likely to part the columns of a table. */
static bool has_inner_punctuation(ctck_text text) {
    bool found = false;
    for (ctck_text core = ctck_without_outer_punctuation(text); !is_empty(core);) {
        uint32_t code = ctck_take_character(&core);
        found |= ctck_is_punctuation(code) && code != ',' && code != ';' && code != '"';
    }
    return found;
}

bool ctck_has_spelling(const ctck_vocabulary *vocabulary, ctck_text text, int spelling) {
    return (!(spelling & IN_OTHER_FORM) || vocabulary->has_other_forms) &&
           (!(spelling & WITHOUT_DELIMITER) ||
            (vocabulary->delimiter >= 0 && has_inner_punctuation(text)));
}

static ctck_status spell_entry(ctck_speller *speller, ctck_text word, int64_t delimiter) {
    TRY(ctck_symbols_of_word(speller, word));
    if (!speller->stuck || !has_inner_punctuation(word))
        return CTCK_OK;
    TRY(ctck_spell_written(speller, word, delimiter, INT64_MAX, NULL));
    speller->labels.count = speller->stuck ? 0 : speller->labels.count;
    return ctck_symbols_of_labels(speller);
}

ctck_status ctck_symbols_of_entry(ctck_speller *speller, ctck_text word, int spelling) {
    speller->other_forms = spelling & IN_OTHER_FORM;
    ctck_status status = spell_entry(
        speller, word, spelling & WITHOUT_DELIMITER ? -1 : speller->vocabulary->delimiter);
    speller->other_forms = false;
    return status;
}
