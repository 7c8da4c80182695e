#include "find/query.h"

/* No later character is punctuation or a space. */
#define LAST_PUNCTUATION 0x1FFFF

/* A confidence is rounded, so a match may reach the threshold from just past its budget. */
#define SLACK 1e-9

static ctck_status add_phrase(ctck_query *q, ctck_speller *speller, ctck_text text) {
    ctck_phrase phrase = {0};
    for (int spelling = 0; spelling < SPELLINGS; spelling++) {
        ctck_phrase_end end;
        TRY(ctck_add_phrase(&q->trie, speller, "phrase", text, spelling, &end));
        phrase.labels = spelling ? phrase.labels : (double)end.labels;
        phrase.ends[spelling] = end.node;
        phrase.next[spelling] = trie_value(&q->trie, end.node);
        if (end.node != NO_NODE)
            q->trie.nodes.items[end.node].value = (int32_t)q->phrases.count * SPELLINGS + spelling;
    }
    phrase.budget = phrase.labels * (SLACK - log(q->threshold));
    q->most_budget = larger(q->most_budget, phrase.budget);
    TRY_APPEND(q->context, q->phrases, phrase);
    return CTCK_OK;
}

static ctck_status add_phrases(ctck_query *q, ctck_speller *speller, const char *const *phrases,
                               int64_t count) {
    TRY(ctck_start_phrases(&q->trie, speller, "phrase", phrases, count));
    for (int64_t i = 0; i < count; i++)
        TRY(add_phrase(q, speller, ctck_text_of(phrases[i])));
    return CTCK_OK;
}

/* Sets `splits` if the token holds only a part of some character. */
static ctck_class_effect effect_of(ctck_symbols token, bool *splits) {
    ctck_class_effect effect = {0};
    ctck_cursor cursor = {.after = IN_WORD};
    bool lettered = false, plain = true;
    for (; token.begin < token.end; token.begin++) {
        ctck_symbol symbols[MOST_SYMBOLS];
        plain &= !(*token.begin & (BYTE | PUNCTUATION));
        for (int i = 0, count = read_symbol(&cursor, *token.begin, symbols); i < count; i++) {
            if (symbols[i] & BOUNDARY) {
                effect.closes |= !lettered;
                effect.opens = true;
            } else if (symbols[i] & PUNCTUATION) {
                effect.filler = PUNCTUATES;
            } else {
                effect.first = plain && !lettered ? symbols[i] & CODE : effect.first;
                effect.opens = false;
                lettered = true;
            }
        }
    }
    effect.filler = lettered || cursor.count ? NO_FILLER : effect.closes ? PARTS : effect.filler;
    effect.opens &= !cursor.count;
    *splits |= cursor.count > 0;
    return effect;
}

static ctck_status add_first_bytes(ctck_query *q, int32_t parent, uint32_t code) {
    char bytes[4];
    int32_t node = 0;
    TRY(ctck_descend(&q->first_bytes, q->context, &node, (uint32_t)parent));
    for (int i = 0, count = ctck_put_character(code, bytes); i < count - 1; i++)
        TRY(ctck_descend(&q->first_bytes, q->context, &node, (uint8_t)bytes[i]));
    return CTCK_OK;
}

static ctck_status list_first_bytes(ctck_query *q) {
    for (uint32_t code = 0x80; code <= LAST_PUNCTUATION; code++)
        if (ctck_is_punctuation(code) || ctck_is_space(code))
            TRY(add_first_bytes(q, NO_NODE, code));
    for (int64_t node = 1; node < q->trie.nodes.count; node++)
        if (q->trie.nodes.items[node].key >= 0x80)
            TRY(add_first_bytes(q, q->trie.nodes.items[node].parent,
                                q->trie.nodes.items[node].key));
    return CTCK_OK;
}

bool ctck_may_become_child(const ctck_query *q, int32_t node, const ctck_cursor *cursor) {
    int32_t at = trie_child(&q->first_bytes, 0, (uint32_t)node);
    for (int i = 0; i < cursor->count; i++)
        at = trie_child(&q->first_bytes, at, (uint8_t)cursor->bytes[i]);
    return at != NO_NODE;
}

ctck_status ctck_build_query(ctck_query *q, const char *const *phrases, int64_t count,
                             int64_t classes) {
    ctck_speller speller = {.context = q->context, .vocabulary = q->vocabulary};
    ctck_status status = add_phrases(q, &speller, phrases, count);
    ctck_free_speller(&speller);
    TRY(status);
    TRY(RESERVE(q->context, q->classes, classes));
    for (; q->classes.count < classes; q->classes.count++)
        q->classes.items[q->classes.count] =
            effect_of(symbols_of(q->vocabulary, q->classes.count), &q->splits_characters);
    TRY(ctck_start_trie(&q->first_bytes, q->context));
    return q->splits_characters ? list_first_bytes(q) : CTCK_OK;
}

void ctck_free_query(ctck_query *q) {
    ctck_free_trie(&q->trie, q->context);
    ctck_free_trie(&q->first_bytes, q->context);
    ctck_release(q->context, q->phrases.items);
    ctck_release(q->context, q->classes.items);
}
