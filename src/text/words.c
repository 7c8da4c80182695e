#include "text/words.h"

#include <string.h>

bool ctck_is_silent(uint32_t code) {
    if (code == 0xA7 || (code && code < 0x80 && strchr("&%@", (int)code)))
        return false;
    return ctck_is_punctuation(code) || ctck_is_control(code) ||
           (code < 0x80 && strchr("<>|~^`", (int)code));
}

static bool is_attached(ctck_symbol symbol) {
    return symbol & JOINT || ctck_is_silent(symbol & CODE) || ctck_is_mark(symbol & CODE);
}

/* `run` lies between two other symbols, either of which is null at a space or an end. */
static void attach(const ctck_placed_symbol *before, ctck_placed_symbol *run, int64_t count,
                   ctck_placed_symbol *after) {
    bool begins = after && after->symbol & BEGINS;
    ctck_placed_symbol *first = NULL;
    for (int64_t i = 0; i < count; i++) {
        ctck_symbol symbol = run[i].symbol;
        begins |= (symbol & BEGINS) != 0;
        run[i].symbol &= ~(ctck_symbol)BEGINS;
        if (!first && !(symbol & JOINT) && (!before || (after && ctck_is_opening(symbol & CODE))))
            first = &run[i];
    }
    if (after) {
        /* The stream lets what is read aloud trail Han, like other punctuation. */
        begins |= (after->symbol & PUNCTUATION) != 0;
        after->symbol &= ~(ctck_symbol)BEGINS;
        first = first ? first : after;
    }
    if (first && begins)
        first->symbol |= BEGINS;
}

void ctck_attach_punctuation(ctck_placed_symbol *symbols, int64_t count) {
    const ctck_placed_symbol *before = NULL;
    for (int64_t begin = 0, end = 0; end <= count; end++) {
        bool space = end == count || symbols[end].symbol & SPACE;
        if (!space && is_attached(symbols[end].symbol))
            continue;
        ctck_placed_symbol *after = space ? NULL : &symbols[end];
        if ((before && before->symbol & ALONE) || (after && after->symbol & ALONE))
            attach(before, symbols + begin, end - begin, after);
        before = after;
        begin = end + 1;
    }
}
