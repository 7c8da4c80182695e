#include "decoder/coverage.h"

#include <string.h>

/* Fewer single letters than this may be the words of a small grammar. */
#define LETTERS_OF_AN_ALPHABET 16

#define NEMO_OFFSET 100

static double probability_of(const ctck_ngram_model *model, uint32_t word) {
    return exp(NATS_PER_LOG10 * ctck_ngram_word_at(model, word).unigram);
}

void ctck_count_entry(ctck_coverage *coverage, const ctck_ngram_model *model, uint32_t word,
                      bool usable) {
    double probability = probability_of(model, word);
    *(usable ? &coverage->usable : &coverage->skipped) += probability;
    ctck_text text = text_of_word(model, word);
    if (!usable && probability > coverage->most && !is_empty(text) && ctck_is_utf8(text)) {
        coverage->most = probability;
        coverage->example = text;
    }
}

ctck_status ctck_check_coverage(const ctck_coverage *coverage, const ctck_ngram_model *model,
                                const char *unit) {
    const ctck_ngram_summary *summary = ctck_ngram_summary_of(model);
    double total = coverage->usable + coverage->skipped + probability_of(model, summary->unknown) +
                   (summary->end == summary->unknown ? 0 : probability_of(model, summary->end));
    if (coverage->skipped == 0 || (coverage->usable > 0 && coverage->skipped <= total / 2))
        return CTCK_OK;
    ctck_text example = coverage->example.begin ? coverage->example : ctck_text_of("(not shown)");
    ctck_text rest = example;
    const char *need = "lm_unit=\"word\"";
    if (!strcmp(unit, "word"))
        need = ctck_is_han_or_kana(ctck_take_character(&rest)) ? "a lexicon of its words"
                                                               : "lm_unit=\"token\"";
    return FAIL(
        CTCK_ERROR_VALUE,
        "lm does not fit the vocabulary, which cannot spell entries such as \"%.*s\" as one "
        "%s: they hold %.0f%% of the unigram probability. Is the model in another script, "
        "or does it need %s?" UNLESS_UNCHECKED,
        SHOWN(example), unit, 100 * coverage->skipped / total, need);
}

uint32_t ctck_nemo_word(const ctck_ngram_model *model, int64_t class) {
    char bytes[4];
    if (class + NEMO_OFFSET > 0x10FFFF)
        return ctck_ngram_summary_of(model)->unknown;
    return ctck_ngram_find(model, bytes,
                           (size_t)ctck_put_character((uint32_t)class + NEMO_OFFSET, bytes));
}

/* Each entry stands for a class, and one at least could not be a letter of these pieces. */
ctck_status ctck_check_not_nemo(const ctck_ngram_model *model, const ctck_vocabulary *vocabulary) {
    const ctck_ngram_summary *summary = ctck_ngram_summary_of(model);
    int64_t left = (int64_t)summary->words - 1 - (summary->begin != summary->unknown) -
                   (summary->end != summary->unknown);
    if (!has_pieces(vocabulary) || left > vocabulary->classes)
        return CTCK_OK;
    bool has_strangers = false;
    for (int64_t class = 0; class < vocabulary->classes; class++) {
        if (ctck_nemo_word(model, class) == summary->unknown)
            continue;
        uint32_t code = ctck_in_case_of(vocabulary, (uint32_t)class + NEMO_OFFSET);
        has_strangers |= code != '|' && !ctck_holds(&vocabulary->alphabet, code);
        left--;
    }
    if (left || !has_strangers)
        return CTCK_OK;
    return FAIL(CTCK_ERROR_VALUE,
                "lm seems to be one of NeMo's, which writes the piece of class i as the character "
                "i + 100. It needs lm_unit=\"nemo\"" UNLESS_UNCHECKED);
}

/* Of an entry, less the digit that gives a phone's stress or tone. 3 stands for more, and for Han
 * or kana. */
static int letters_in(ctck_text text) {
    uint32_t first = ctck_take_character(&text);
    if (is_empty(text))
        return ctck_is_han_or_kana(first) ? 3 : 1;
    uint32_t second = ctck_take_character(&text);
    bool ends = is_empty(text) || (ctck_take_character(&text) - '0' < 10 && is_empty(text));
    return ends && !ctck_is_han_or_kana(first) && !ctck_is_han_or_kana(second) ? 2 : 3;
}

static ctck_status check_entries_are_words(const ctck_ngram_model *model) {
    int64_t by_length[4] = {0};
    bool has_space = false;
    for (uint32_t word = 0; word < ctck_ngram_summary_of(model)->words; word++) {
        ctck_text text = text_of_word(model, word);
        if (!strcmp(text.begin, "|") || !strcmp(text.begin, "<space>"))
            has_space = true;
        else if (is_ordinary_word(model, word) && !is_empty(text))
            by_length[letters_in(text)]++;
    }
    int64_t letters = by_length[1], pairs = by_length[2], others = by_length[3];
    if (!has_space && letters < LETTERS_OF_AN_ALPHABET)
        return CTCK_OK;
    if (letters > 9 * (pairs + others))
        return FAIL(CTCK_ERROR_VALUE,
                    "lm is a model of characters, and not of words: its entries "
                    "are single characters. It needs lm_unit=\"token\"" UNLESS_UNCHECKED);
    if (letters >= LETTERS_OF_AN_ALPHABET && letters + pairs > 9 * others)
        return FAIL(
            CTCK_ERROR_VALUE,
            "lm is a model of phones, and not of words: its entries have one letter or "
            "two. It needs a vocabulary of those phones, and lm_unit=\"token\"" UNLESS_UNCHECKED);
    return CTCK_OK;
}

ctck_status ctck_check_has_words(const ctck_ngram_model *model, const ctck_vocabulary *vocabulary) {
    return vocabulary->boundaries == BY_TOKEN ? CTCK_OK : check_entries_are_words(model);
}

ctck_status ctck_check_has_lexicon_words(const ctck_coverage *coverage,
                                         const ctck_ngram_model *model) {
    return coverage->usable > 9 * coverage->skipped ? check_entries_are_words(model) : CTCK_OK;
}
