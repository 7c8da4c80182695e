#include "text/trie.h"

#include <string.h>

static ctck_status resize_table(ctck_trie *trie, const ctck_context *context, uint64_t places) {
    size_t bytes = size_times(sizeof *trie->table, (int64_t)places);
    int32_t *table = ctck_allocate(context, bytes);
    if (!table)
        return NO_MEMORY_FOR_TEXT();
    ctck_release(context, trie->table);
    trie->table = memset(table, 0, bytes);
    trie->places = places;
    for (int32_t i = 1; i < trie->nodes.count; i++)
        if (trie->nodes.items[i].parent != i - 1)
            *trie_place(trie, trie->nodes.items[i].parent, trie->nodes.items[i].key) = i;
    return CTCK_OK;
}

ctck_status ctck_start_trie(ctck_trie *trie, const ctck_context *context) {
    TRY_APPEND(context, trie->nodes, (ctck_trie_node){NO_NODE, 0, NO_VALUE, 0});
    return resize_table(trie, context, 64);
}

ctck_status ctck_descend(ctck_trie *trie, const ctck_context *context, int32_t *node,
                         uint32_t key) {
    int32_t child = trie_child(trie, *node, key);
    if (child == NO_NODE) {
        child = (int32_t)trie->nodes.count;
        bool in_table = *node != child - 1;
        if (in_table && 2 * (trie->filled + 1) >= trie->places)
            TRY(resize_table(trie, context, 2 * trie->places));
        TRY_APPEND(context, trie->nodes, (ctck_trie_node){*node, key, NO_VALUE, 0});
        if (in_table)
            *trie_place(trie, *node, key) = child;
        trie->filled += in_table;
        trie->nodes.items[*node].children |= 1U << (key & 31);
    }
    *node = child;
    return CTCK_OK;
}

void ctck_free_trie(ctck_trie *trie, const ctck_context *context) {
    ctck_release(context, trie->nodes.items);
    ctck_release(context, trie->table);
}
