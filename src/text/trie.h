/* A tree of strings of keys. Node 0 is the root, and a node's number is above its parent's. */
#pragma once

#include "base/list.h"

#define NO_NODE (-1)
#define NO_VALUE (-1)

typedef struct {
    int32_t parent;
    uint32_t key;
    int32_t value;     /* Its owner's. */
    uint32_t children; /* Bit (key % 32) of each, which spares most look-ups that would fail. */
} ctck_trie_node;

typedef struct {
    LIST_OF(ctck_trie_node) nodes;
    /* Of nodes by parent and key, at most half full. 0 is an empty place. A node that directly
     * follows its parent is not in it, and in a list of words most do. */
    int32_t *table;
    uint64_t places, filled;
} ctck_trie;

static inline int32_t *trie_place(const ctck_trie *trie, int32_t parent, uint32_t key) {
    uint64_t hash = ((uint64_t)parent << 32 | key) * UINT64_C(0x9e3779b97f4a7c15);
    for (uint64_t place = hash >> 32;; place++) {
        int32_t *entry = &trie->table[place & (trie->places - 1)];
        const ctck_trie_node *node = &trie->nodes.items[*entry];
        if (!*entry || (node->parent == parent && node->key == key))
            return entry;
    }
}

/* Nothing follows NO_NODE. */
static inline int32_t trie_child(const ctck_trie *trie, int32_t parent, uint32_t key) {
    if (parent == NO_NODE || !(trie->nodes.items[parent].children >> (key & 31) & 1))
        return NO_NODE;
    /* The rest of a string that was new lies in a row. */
    const ctck_trie_node *after = &trie->nodes.items[parent + 1];
    if (after->parent == parent && after->key == key)
        return parent + 1;
    int32_t child = *trie_place(trie, parent, key);
    return child ? child : NO_NODE;
}

static inline int32_t trie_value(const ctck_trie *trie, int32_t node) {
    return node == NO_NODE ? NO_VALUE : trie->nodes.items[node].value;
}

/* Gives a zeroed trie its root. */
ctck_status ctck_start_trie(ctck_trie *trie, const ctck_context *context);

/* Moves `node` to its child, which is added if it is new. */
ctck_status ctck_descend(ctck_trie *trie, const ctck_context *context, int32_t *node, uint32_t key);

void ctck_free_trie(ctck_trie *trie, const ctck_context *context);
