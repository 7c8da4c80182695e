#include "decoder/label_limits.h"

/* Bytes may join into any character. */
static bool has_bytes(ctck_symbols token) {
    ctck_symbol all = 0;
    for (; token.begin < token.end; token.begin++)
        all |= *token.begin;
    return all & BYTE;
}

/* The first symbol that a token gives inside a word, or 0. */
static ctck_symbol first_in_word(ctck_symbols token) {
    ctck_cursor cursor = {.after = IN_WORD};
    ctck_symbol symbols[MOST_SYMBOLS];
    for (; token.begin < token.end; token.begin++)
        if (read_symbol(&cursor, *token.begin, symbols))
            return symbols[0];
    return 0;
}

static void widen(ctck_label_limits *limits, ctck_symbols token, uint8_t after) {
    ctck_cursor cursor = {.after = after};
    ctck_symbol first = first_in_word(token), first_character = 0;
    bool apart = first & BOUNDARY;
    int64_t total = 0;
    for (; token.begin < token.end; token.begin++) {
        ctck_symbol symbols[MOST_SYMBOLS];
        for (int i = 0, count = read_symbol(&cursor, *token.begin, symbols); i < count;
             i++, total++) {
            limits->has_joints |= (symbols[i] & JOINT) != 0;
            limits->ends_within |= after == IN_WORD && !apart && symbols[i] & BOUNDARY;
            limits->begins_apart |= apart && symbols[i] & BEGINS;
            limits->breaks_later[apart] |= first_character && !is_letter(symbols[i]);
            if (!first_character && !(symbols[i] & BOUNDARY))
                first_character = symbols[i];
        }
    }
    limits->joins_letters |= first & JOINT && !(first_character & ALONE);
    limits->stops_in_word |= after != IN_WORD && cursor.after == IN_WORD;
    limits->symbols = max64(limits->symbols, total);
}

ctck_label_limits ctck_label_limits_of(const ctck_vocabulary *vocabulary) {
    ctck_label_limits limits = {0};
    for (int64_t label = 0; label < vocabulary->classes; label++) {
        widen(&limits, symbols_of(vocabulary, label), AFTER_SPACE);
        widen(&limits, symbols_of(vocabulary, label), IN_WORD);
        if (has_bytes(symbols_of(vocabulary, label)))
            limits.stops_in_word = limits.has_joints = true;
    }
    for (int64_t label = 0; limits.has_joints && label < vocabulary->classes; label++)
        widen(&limits, symbols_of(vocabulary, label), AFTER_JOINT);
    limits.breaks_later[true] |= !limits.stops_in_word && limits.breaks_later[false];
    return limits;
}

ctck_label_symbols ctck_read_label(const ctck_vocabulary *vocabulary,
                                   const ctck_label_limits *limits, int64_t label, uint8_t after,
                                   ctck_symbol *buffer) {
    ctck_symbols token = symbols_of(vocabulary, label);
    bool apart = !limits->stops_in_word || first_in_word(token) & BOUNDARY;
    ctck_cursor cursor = {.after = after};
    ctck_symbol *end = buffer;
    for (; token.begin < token.end; token.begin++)
        end += read_symbol(&cursor, *token.begin, end);
    while (buffer < end && *buffer & BOUNDARY)
        buffer++;
    return (ctck_label_symbols){buffer, end, apart, after == IN_WORD && !apart};
}
