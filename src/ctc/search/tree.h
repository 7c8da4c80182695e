/* The prefixes of a beam search, as a tree with a look-up of children.
 *
 * A prefix that was dropped and is found again gets its old node while any descendant lives, so it
 * still merges with its own child.
 */
#pragma once

#include "ctc/search/arena.h"
#include "ctc/search/bounds.h"

/* With a scorer, its numbers for the prefix and its state follow the node. */
typedef struct {
    int32_t parent;
    int32_t slot; /* Where it was in the beam, when that was last noted. A collection spoils it. */
    int32_t label;
    uint32_t depth : 31, has_children : 1; /* Or had. */
} ctck_node;

typedef struct {
    double bonus; /* Of all its labels. */
    double look_ahead;
    ctck_bound bounds[MOST_BOUND_PARTS][2]; /* For most labels, and for those that are apart. */
    char state[];
} ctck_scoring;

typedef struct {
    ctck_arena nodes;
    int32_t *children; /* A hash table of nodes by parent and label, twice the capacity long. */
} ctck_tree;

static inline ctck_node *node_at(const ctck_tree *tree, int64_t number) {
    return record_at(&tree->nodes, number);
}

static inline ctck_scoring *scoring_of(ctck_node *node) { return (ctck_scoring *)(node + 1); }

/* The table's entry for a child, which is 0 if there is none. */
static inline int32_t *child_entry(const ctck_tree *tree, int32_t parent, int32_t label) {
    uint64_t mask = 2 * (uint64_t)tree->nodes.capacity - 1;
    /* Children of neighbouring nodes stay close, as the live ones are mostly the newest. */
    for (uint64_t place = 2 * (uint64_t)parent + ((uint64_t)label * 0x9e3779b1U >> 7), step = 1;;
         place += step++) {
        int32_t *entry = &tree->children[place & mask];
        const ctck_node *node = node_at(tree, *entry);
        if (!*entry || (node->parent == parent && node->label == label))
            return entry;
    }
}

/* Fills an empty entry with a new node. There is room for it. */
static inline ctck_node *add_child(ctck_tree *tree, int32_t *entry, int32_t parent, int32_t label) {
    *entry = (int32_t)tree->nodes.count++;
    ctck_node *node = node_at(tree, *entry);
    *node = (ctck_node){parent, 0, label, node_at(tree, parent)->depth + 1, false};
    node_at(tree, parent)->has_children = true;
    return node;
}

/* Keeps what `live` leads to, renumbers `live`, and makes room for `step` more nodes. It is whole
 * even if it returns false, for lack of memory. */
bool ctck_collect_tree(ctck_tree *tree, const ctck_context *context, int32_t *live, int64_t count,
                       int64_t step);

void ctck_free_tree(ctck_tree *tree, const ctck_context *context);
