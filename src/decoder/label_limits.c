#include "decoder/label_limits.h"

static void widen(ctck_label_limits *limits, ctck_symbols token, uint8_t after) {
    ctck_cursor cursor = {.after = after};
    int64_t total = 0, words = 0;
    for (; token.begin < token.end; token.begin++) {
        ctck_symbol symbols[MOST_SYMBOLS];
        for (int i = 0, count = read_symbol(&cursor, *token.begin, symbols); i < count;
             i++, total++) {
            limits->ends_within |= after == IN_WORD && symbols[i] & BOUNDARY && total && !words;
            words += (symbols[i] & BEGINS) != 0;
        }
    }
    limits->begins_within |= after == IN_WORD && words;
    limits->symbols = max64(limits->symbols, total);
    limits->words = max64(limits->words, words);
}

ctck_label_limits ctck_label_limits_of(const ctck_vocabulary *vocabulary) {
    ctck_label_limits limits = {0};
    for (int64_t label = 0; label < vocabulary->classes; label++) {
        widen(&limits, symbols_of(vocabulary, label), AFTER_JOINT);
        widen(&limits, symbols_of(vocabulary, label), IN_WORD);
    }
    return limits;
}
