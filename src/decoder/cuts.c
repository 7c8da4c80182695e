#include "decoder/cuts.h"

#include <string.h>

#include "text/words.h"

enum { IN_CHARACTER = IN_WORD + 1 };

/* Beside Han or in a lexicon, which word it belongs to depends on its neighbours. */
static bool is_loose(ctck_symbol symbol) {
    uint32_t code = symbol & CODE;
    return symbol & PUNCTUATION ||
           (code - 'a' >= 26 && code - 'A' >= 26 && (ctck_is_silent(code) || ctck_is_mark(code)));
}

/* A place is clean beside a space, and where the next word begins for certain. Bytes that wait are
 * in the middle of a character. */
static void cut_text(ctck_cut *places, const ctck_vocabulary *vocabulary, ctck_cursor cursor,
                     const ctck_timed_label *labels, int64_t count) {
    bool leaning = false, wrote = false;
    int32_t position = 0;
    for (int64_t i = 0, waiting = 0; i < count; i++) {
        uint8_t after = cursor.count ? IN_CHARACTER : cursor.after;
        places[i] = (ctck_cut){after == AFTER_SPACE, wrote, after, leaning, position};
        wrote = false;
        for (ctck_symbols token = symbols_of(vocabulary, labels[i].label); token.begin < token.end;
             token.begin++) {
            ctck_symbol symbols[MOST_SYMBOLS];
            int made = read_symbol(&cursor, *token.begin, symbols);
            position += made;
            for (const ctck_symbol *at = symbols; at < symbols + made; at++) {
                if (*at & JOINT)
                    continue;
                bool space = *at & SPACE, loose = !space && is_loose(*at);
                for (; waiting <= i; waiting++)
                    places[waiting].clean |=
                        places[waiting].after != IN_CHARACTER &&
                        (space || (*at & BEGINS && !loose && !places[waiting].leaning));
                leaning = loose && (leaning || *at & BEGINS || ctck_is_opening(*at & CODE));
                wrote |= !space;
            }
        }
    }
}

static void mark_inside(bool *inside, int32_t begin, int32_t end) {
    for (int32_t symbol = begin + 1; symbol < end; symbol++)
        inside[symbol] = true;
}

/* A lexicon's entry may span words. Later parses all grow from those that are left at the end. */
static ctck_status spare_entries(ctck_cuts *c, const ctck_context *context, const ctck_decoder *d,
                                 const ctck_decoder_state *state, const ctck_timed_label *labels) {
    size_t bytes = d->scorer.scorer.state_bytes;
    if (!c->state && !(c->state = ctck_allocate(context, bytes)))
        return NO_MEMORY_FOR_TEXT();
    memcpy(c->state, state, bytes);
    ctck_trace *trace = &c->findings.trace;
    TRY(ctck_start_trace(context, trace));
    for (int64_t i = 0; i < c->places.count; i++) {
        TRY(ctck_reserve_trace(context, d, trace));
        ctck_rescore_label(d, c->state, labels[i].label, &c->findings);
    }
    TRY(RESERVE(context, c->inside, trace->position + 1));
    bool *inside = memset(c->inside.items, 0, (size_t)trace->position + 1);
    const ctck_parses *parses = parses_of(c->state);
    for (const ctck_parse *parse = parses->items; parse < parses->items + parses->count; parse++) {
        if (parse->node > 0)
            mark_inside(inside, parse->begin, trace->position + 1);
        for (int32_t at = parse->history; at; at = trace->chosen.items[at - 1].history)
            mark_inside(inside, trace->chosen.items[at - 1].begin, trace->chosen.items[at - 1].end);
    }
    for (int64_t i = 0; i < c->places.count; i++)
        c->places.items[i].clean &= !inside[c->places.items[i].symbol];
    return CTCK_OK;
}

ctck_status ctck_find_cuts(ctck_cuts *c, const ctck_context *context, const ctck_decoder *decoder,
                           const ctck_decoder_state *state, const ctck_timed_label *labels,
                           int64_t count) {
    c->places.count = 0;
    TRY(RESERVE(context, c->places, count));
    c->places.count = count;
    cut_text(c->places.items, decoder->index.vocabulary, state->cursor, labels, count);
    return decoder->index.has_lexicon ? spare_entries(c, context, decoder, state, labels) : CTCK_OK;
}

void ctck_free_cuts(ctck_cuts *c, const ctck_context *context) {
    ctck_release(context, c->places.items);
    ctck_release(context, c->state);
    ctck_release(context, c->findings.trace.chosen.items);
    ctck_release(context, c->inside.items);
}
