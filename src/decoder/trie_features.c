#include "decoder/trie_features.h"

#include <string.h>

ctck_status ctck_find_features(ctck_features *features, const ctck_context *context,
                               const ctck_trie *trie) {
    const ctck_trie_node *nodes = trie->nodes.items;
    TRY(RESERVE(context, *features, trie->nodes.count));
    memset(features->items, 0, (size_t)trie->nodes.count * sizeof *features->items);
    for (int64_t node = 1; node < trie->nodes.count; node++) {
        int32_t parent = nodes[node].parent;
        features->items[parent] |= first_features(nodes[node].key);
        if (parent)
            features->items[nodes[parent].parent] |= second_feature(nodes[node].key);
    }
    return CTCK_OK;
}
