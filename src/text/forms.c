#include "text/forms.h"

/* Takes the longest start of the text that has a replacement, or else one character. */
static uint32_t take_or_replace(ctck_form_reader *r) {
    const ctck_alphabet *alphabet = &r->vocabulary->alphabet;
    r->source = r->rest.begin;
    uint32_t first = ctck_take_character(&r->rest);
    ctck_text ahead = r->rest;
    for (int32_t node = trie_child(&alphabet->replaced, 0, first); node != NO_NODE;) {
        int32_t place = trie_value(&alphabet->replaced, node);
        if (place != NO_VALUE && (r->other_forms || alphabet->replacements.items[place].needed)) {
            const ctck_replacement *replacement = &alphabet->replacements.items[place];
            first = alphabet->codes.items[replacement->first];
            r->pending = alphabet->codes.items + replacement->first + 1;
            r->pending_count = replacement->count - 1;
            r->rest = ahead;
        }
        node = is_empty(ahead) ? NO_NODE
                               : trie_child(&alphabet->replaced, node, ctck_take_character(&ahead));
    }
    return first;
}

static bool has_case(uint32_t code) { return ctck_to_lower(code) != ctck_to_upper(code); }

/* The other case of a letter, where that depends on its neighbours or on the language. */
static uint32_t case_in_context(const ctck_form_reader *r, uint32_t code) {
    if (r->turkish && (code == 'I' || code == 'i'))
        return code == 'I' ? DOTLESS_SMALL_I : DOTTED_CAPITAL_I;
    if (code != CAPITAL_SIGMA)
        return code;
    ctck_text ahead = r->rest;
    bool ends_word = (has_case(r->previous) || ctck_is_mark(r->previous)) &&
                     (is_empty(ahead) || !has_case(ctck_take_character(&ahead)));
    return ends_word ? FINAL_SIGMA : code;
}

uint32_t ctck_take_in_any_form(ctck_form_reader *r) {
    const ctck_alphabet *alphabet = &r->vocabulary->alphabet;
    uint32_t given = r->pending_count ? (r->pending_count--, *r->pending++) : take_or_replace(r);
    uint32_t other = case_in_context(r, given);
    bool differs = other != given && !ctck_holds(alphabet, given) && ctck_holds(alphabet, other);
    return differs ? other : ctck_held_case(alphabet, given);
}
