#include "ctc/search/tree.h"

#include <string.h>

#include "base/workspace.h"

static bool grow(ctck_tree *tree, const ctck_context *context, int64_t capacity) {
    if (capacity == tree->nodes.capacity)
        return true;
    int32_t *children = ctck_allocate(context, size_times(2 * sizeof *children, capacity));
    bool grown = children && ctck_resize_arena(&tree->nodes, context, capacity);
    ctck_release(context, grown ? tree->children : children);
    if (grown)
        tree->children = children;
    return grown;
}

bool ctck_collect_tree(ctck_tree *tree, const ctck_context *context, int32_t *live, int64_t count,
                       int64_t step) {
    if (tree->children)
        ctck_collect(&tree->nodes, (ctck_roots){live, count, sizeof *live});
    bool grown = grow(tree, context, ctck_capacity_for(&tree->nodes, step));
    if (!tree->children)
        return false;
    memset(tree->children, 0, 2 * (size_t)tree->nodes.capacity * sizeof *tree->children);
    for (int32_t number = 1; number < tree->nodes.count; number++)
        *child_entry(tree, node_at(tree, number)->parent, node_at(tree, number)->label) = number;
    return grown;
}

void ctck_free_tree(ctck_tree *tree, const ctck_context *context) {
    ctck_release(context, tree->nodes.records);
    ctck_release(context, tree->children);
}
