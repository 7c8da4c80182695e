/* The characters that a vocabulary's tokens can write, and what stands in for the others. */
#pragma once

#include "text/trie.h"
#include "text/unicode.h"

/* Another way to write some characters, such as e and U+0301 for U+00E9. */
typedef struct {
    int32_t first, count; /* Of its characters in `codes`. */
    bool needed;          /* The tokens cannot write those that it replaces. */
} ctck_replacement;

typedef struct {
    ctck_trie characters;      /* The root's children are those that tokens hold. */
    bool by_bytes;             /* They are bytes, as the tokens are byte-level. */
    int32_t byte_classes[256]; /* Of the tokens like <0xE4>, or NO_VALUE. */
    uint8_t held_ascii[128];   /* What ctck_held_case gives, or 0 until the tokens are all added. */

    ctck_trie replaced;  /* From characters to their place in `replacements`. */
    bool replaces_ascii; /* One of those starts with two ASCII characters, or is just one. */
    LIST_OF(ctck_replacement) replacements;
    LIST_OF(uint32_t) codes;
} ctck_alphabet;

/* Of a text that is not empty: its first character is ASCII, and so is any second. */
static inline bool starts_in_ascii(ctck_text text) {
    return ((uint8_t)text.begin[0] | (uint8_t)text.begin[bytes_of(text) > 1]) < 0x80;
}

/* `alphabet` starts zeroed, and is to be freed whatever happens. */
ctck_status ctck_start_alphabet(ctck_alphabet *alphabet, const ctck_context *context,
                                bool by_bytes);
void ctck_free_alphabet(ctck_alphabet *alphabet, const ctck_context *context);

/* Reads the options `substitutes` and `other_spellings`, once the tokens' characters are added.
 * Sets `has_choice` if the tokens can write some text in two ways. */
ctck_status ctck_read_replacements(ctck_alphabet *alphabet, const ctck_context *context,
                                   const ctck_vocabulary_options *options, bool *has_choice);

/* The keys of a character in a trie of tokens: itself, or its bytes. Returns their number. */
int ctck_keys_of(const ctck_alphabet *alphabet, uint32_t code, uint32_t keys[4]);

bool ctck_holds(const ctck_alphabet *alphabet, uint32_t code);

/* Whether tokens like <0xE4> can write the character. */
bool ctck_has_bytes_for(const ctck_alphabet *alphabet, uint32_t code);

/* The character, or its other case if the tokens hold only that. So too a straight apostrophe
 * for a curly one. */
uint32_t ctck_held_case(const ctck_alphabet *alphabet, uint32_t code);
