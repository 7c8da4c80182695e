#include "text/alphabet.h"

#include <string.h>

#define CURLY_APOSTROPHE 0x2019

ctck_status ctck_start_alphabet(ctck_alphabet *a, const ctck_context *context, bool by_bytes) {
    a->by_bytes = by_bytes;
    for (int byte = 0; byte < 256; byte++)
        a->byte_classes[byte] = NO_VALUE;
    TRY(ctck_start_trie(&a->characters, context));
    return ctck_start_trie(&a->replaced, context);
}

void ctck_free_alphabet(ctck_alphabet *a, const ctck_context *context) {
    ctck_free_trie(&a->characters, context);
    ctck_free_trie(&a->replaced, context);
    ctck_release(context, a->replacements.items);
    ctck_release(context, a->codes.items);
}

int ctck_keys_of(const ctck_alphabet *a, uint32_t code, uint32_t keys[4]) {
    keys[0] = code;
    if (!a->by_bytes || code == NO_CHARACTER)
        return 1;
    char bytes[4];
    int count = ctck_put_character(code, bytes);
    for (int i = 0; i < count; i++)
        keys[i] = (uint8_t)bytes[i];
    return count;
}

bool ctck_holds(const ctck_alphabet *a, uint32_t code) {
    uint32_t keys[4];
    for (int i = 0, count = ctck_keys_of(a, code, keys); i < count; i++)
        if (trie_child(&a->characters, 0, keys[i]) == NO_NODE)
            return false;
    return true;
}

bool ctck_has_bytes_for(const ctck_alphabet *a, uint32_t code) {
    char bytes[4];
    bool has = code && code != NO_CHARACTER;
    for (int i = 0, count = has ? ctck_put_character(code, bytes) : 0; i < count; i++)
        has &= a->byte_classes[(uint8_t)bytes[i]] != NO_VALUE;
    return has;
}

static uint32_t held_case_or_none(const ctck_alphabet *a, uint32_t code) {
    if (ctck_holds(a, code))
        return code;
    if (code == CURLY_APOSTROPHE && ctck_holds(a, '\''))
        return '\'';
    uint32_t lower = ctck_to_lower(code), upper = ctck_to_upper(code);
    return ctck_holds(a, lower) ? lower : ctck_holds(a, upper) ? upper : NO_CHARACTER;
}

uint32_t ctck_held_case(const ctck_alphabet *a, uint32_t code) {
    if (code < sizeof a->held_ascii && a->held_ascii[code])
        return a->held_ascii[code];
    uint32_t held = held_case_or_none(a, code);
    return held == NO_CHARACTER ? code : held;
}

/* How well the tokens write a text. */
typedef enum { NOT_AT_ALL, WITH_BYTE_TOKENS, IN_OTHER_CASE, AS_IT_IS } quality;

static quality quality_of(const ctck_alphabet *a, ctck_text text) {
    quality found = AS_IT_IS;
    while (found != NOT_AT_ALL && !is_empty(text)) {
        uint32_t code = ctck_take_character(&text), held = held_case_or_none(a, code);
        quality own = held == code                  ? AS_IT_IS
                      : held != NO_CHARACTER        ? IN_OTHER_CASE
                      : ctck_has_bytes_for(a, code) ? WITH_BYTE_TOKENS
                                                    : NOT_AT_ALL;
        found = own < found ? own : found;
    }
    return found;
}

/* The first of a line's other spellings that the tokens write best. If they write none, it is the
 * last, so that all forms of one text still come out alike. */
static ctck_text best_spelling(const ctck_alphabet *a, ctck_text given, ctck_text others,
                               quality *best) {
    ctck_text chosen = given;
    *best = NOT_AT_ALL;
    for (ctck_text other; *best != AS_IT_IS && !is_empty(other = ctck_take_field(&others));) {
        quality own = are_equal(other, given) ? NOT_AT_ALL : quality_of(a, other);
        if (own > *best || *best == NOT_AT_ALL) {
            chosen = other;
            *best = own;
        }
    }
    return chosen;
}

static ctck_status read_line(ctck_alphabet *a, const ctck_context *context, ctck_text line,
                             bool are_substitutes, bool *has_choice) {
    ctck_text given = ctck_take_field(&line);
    quality own = quality_of(a, given), best;
    ctck_text chosen = best_spelling(a, given, line, &best);
    bool serves = are_substitutes ? own == NOT_AT_ALL && best != NOT_AT_ALL
                                  : own == NOT_AT_ALL || best != NOT_AT_ALL;
    if (!serves || are_equal(chosen, given))
        return CTCK_OK;
    a->replaces_ascii |= !is_empty(given) && starts_in_ascii(given);
    int32_t node = 0, characters = 0;
    for (; !is_empty(given); characters++)
        TRY(ctck_descend(&a->replaced, context, &node, ctck_take_character(&given)));
    if (trie_value(&a->replaced, node) != NO_VALUE)
        return CTCK_OK;
    ctck_replacement replacement = {.first = (int32_t)a->codes.count};
    for (; !is_empty(chosen); replacement.count++)
        TRY_APPEND(context, a->codes, ctck_take_character(&chosen));
    /* What byte tokens can write gives way only to letters that compose it. */
    replacement.needed =
        own == NOT_AT_ALL ||
        (own < best && (own != WITH_BYTE_TOKENS || replacement.count < characters));
    *has_choice |= !replacement.needed;
    a->replaced.nodes.items[node].value = (int32_t)a->replacements.count;
    TRY_APPEND(context, a->replacements, replacement);
    return CTCK_OK;
}

ctck_status ctck_read_replacements(ctck_alphabet *a, const ctck_context *context,
                                   const ctck_vocabulary_options *options, bool *has_choice) {
    for (uint32_t code = 0; code < sizeof a->held_ascii; code++)
        a->held_ascii[code] = (uint8_t)ctck_held_case(a, code);
    for (int substitutes = 0; substitutes < 2; substitutes++) {
        const char *line = substitutes ? options->substitutes : options->other_spellings;
        for (const char *end; *line; line = end + (*end != 0)) {
            end = line + strcspn(line, "\n");
            TRY(read_line(a, context, (ctck_text){line, end}, substitutes, has_choice));
        }
    }
    return CTCK_OK;
}
