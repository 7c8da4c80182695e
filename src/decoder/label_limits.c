#include "text/reach.h"

static void widen(ctck_reach *reach, ctck_marks token, uint8_t after) {
    ctck_cursor cursor = {.after = after};
    int64_t total = 0, words = 0;
    for (; token.begin < token.end; token.begin++) {
        ctck_mark marks[MOST_MARKS];
        for (int i = 0, count = read_mark(&cursor, *token.begin, marks); i < count; i++, total++) {
            reach->ends_within |= after == IN_WORD && marks[i] & BOUND && total && !words;
            words += (marks[i] & BEGINS) != 0;
        }
    }
    reach->begins_within |= after == IN_WORD && words;
    reach->marks = max64(reach->marks, total);
    reach->words = max64(reach->words, words);
}

ctck_reach ctck_reach_of(const ctck_vocabulary *vocabulary) {
    ctck_reach reach = {0};
    for (int64_t label = 0; label < vocabulary->classes; label++) {
        widen(&reach, marks_of(vocabulary, label), AFTER_JOINT);
        widen(&reach, marks_of(vocabulary, label), IN_WORD);
    }
    return reach;
}
