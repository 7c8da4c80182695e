/* Writing a lexicon's words in place of their spellings. */
#include "decoder/parses.h"

typedef LIST_OF(ctck_placed_symbol) symbol_list;

/* A word that the lexicon wrote is set apart, except from Han, kana and punctuation. */
static ctck_status add_symbol(const ctck_context *context, symbol_list *to,
                              ctck_placed_symbol symbol, bool apart) {
    ctck_placed_symbol *last = to->count > 1 ? &to->items[to->count - 1] : NULL;
    if (apart && last && last->symbol & JOINT &&
        !(symbol.symbol & (BOUNDARY | ALONE | PUNCTUATION)) && !(last[-1].symbol & ALONE)) {
        last->symbol = SPACE | ' ';
        symbol.symbol |= BEGINS;
    }
    TRY_APPEND(context, *to, symbol);
    return CTCK_OK;
}

/* `next` is the first entry, and each one's `history` now leads to the one after. */
static ctck_status rewrite(const ctck_lexicon *lexicon, const ctck_chosen_entry *chosen,
                           int32_t next, const ctck_speller *speller, symbol_list *to) {
    const ctck_placed_symbol *symbols = speller->symbols.items;
    bool apart = false;
    for (int32_t at = 0; at < speller->symbols.count;) {
        if (!next || at < chosen[next - 1].begin) {
            TRY(add_symbol(speller->context, to, symbols[at], apart));
            apart &= (symbols[at++].symbol & BOUNDARY) != 0;
            continue;
        }
        const ctck_lexicon_entry *entry = &lexicon->entries.items[chosen[next - 1].entry];
        int32_t end = chosen[next - 1].end;
        next = chosen[next - 1].history;
        if (!is_respelled(entry))
            continue;
        while (symbols[end - 1].symbol & BOUNDARY)
            end--;
        for (int32_t i = entry->first_symbol; i < entry->end_symbol; i++) {
            ctck_symbol begins = i == entry->first_symbol ? symbols[at].symbol & BEGINS : 0;
            ctck_placed_symbol symbol = {lexicon->symbols.items[i] | begins,
                                         symbols[at].first_label, symbols[end - 1].end_label};
            TRY(add_symbol(speller->context, to, symbol, true));
        }
        apart = true;
        at = end;
    }
    return CTCK_OK;
}

ctck_status ctck_rewrite_symbols(const ctck_lexicon *lexicon, const ctck_parse *parse,
                                 ctck_trace *trace, ctck_speller *speller, double *lm) {
    if (is_inside_word(parse)) {
        speller->symbols.count = parse->begin;
        while (!(speller->symbols.items[speller->symbols.count].symbol & BEGINS))
            speller->symbols.count--;
    }
    int32_t next = 0;
    for (int32_t at = parse->history; at && trace->chosen.items[at - 1].begin != EARLIER_SYMBOL;) {
        ctck_chosen_entry *chosen = &trace->chosen.items[at - 1];
        int32_t earlier = chosen->history;
        *lm += chosen->lm;
        chosen->history = next;
        next = at;
        at = earlier;
    }
    symbol_list symbols = {0};
    ctck_status status = rewrite(lexicon, trace->chosen.items, next, speller, &symbols);
    ctck_release(speller->context, speller->symbols.items);
    speller->symbols.items = symbols.items;
    speller->symbols.count = symbols.count;
    speller->symbols.capacity = symbols.capacity;
    return status;
}
