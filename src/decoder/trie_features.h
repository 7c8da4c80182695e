/* Which strings can follow a node of a trie, as the features of ctc/search/bounds.h.
 *
 * A string's features are a bit for its first character and a bit for its second. A node has those
 * of its children and of its grandchildren, so a string with any other leaves the trie there.
 */
#pragma once

#include "text/symbols.h"
#include "text/trie.h"

/* Of a first character from U+0800 on, which includes Han and kana. */
#define LARGE_CODE (UINT64_C(1) << 62)

static inline uint64_t second_feature(uint32_t key) {
    return UINT64_C(1) << (32 + (key & CODE) % 30);
}

/* Large alphabets have tokens of one character, which needs more than one bit. */
static inline uint64_t first_features(uint32_t key) {
    uint32_t code = key & CODE;
    return UINT64_C(1) << (code & 31) | (code < 0x800 ? 0 : LARGE_CODE | second_feature(code >> 5));
}

/* By node. It may be left empty where no label has a second character. */
typedef LIST_OF(uint64_t) ctck_features;

/* `features` starts zeroed, and is to be released whatever happens. */
ctck_status ctck_find_features(ctck_features *features, const ctck_context *context,
                               const ctck_trie *trie);

static inline uint64_t features_at(const ctck_features *features, const ctck_trie *trie,
                                   int32_t node) {
    if (node < 0)
        return 0;
    return features->items ? features->items[node]
                           : trie->nodes.items[node].children | UINT64_MAX << 32;
}
