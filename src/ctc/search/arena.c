#include "search/forest.h"

#include <string.h>

#include "base/workspace.h"

static int32_t *root_at(ctck_roots roots, int64_t i) {
    return (int32_t *)((char *)roots.first + i * roots.stride);
}

static ctck_link *link_at(const ctck_forest *forest, int64_t number) {
    return record_at(forest, number);
}

void ctck_collect(ctck_forest *forest, ctck_roots roots) {
    for (int64_t i = 0; i < forest->count; i++)
        link_at(forest, i)->moved = 0;
    for (int64_t i = 0; i < roots.count; i++)
        link_at(forest, *root_at(roots, i))->moved = 1;
    for (int64_t i = forest->count - 1; i > 0; i--)
        link_at(forest, link_at(forest, i)->parent)->moved |= link_at(forest, i)->moved;

    int32_t kept = 1;
    link_at(forest, 0)->moved = 0;
    for (int64_t i = 1; i < forest->count; i++) {
        ctck_link *link = link_at(forest, i);
        if (link->moved)
            *link = (ctck_link){link_at(forest, link->parent)->moved, kept++};
    }
    for (int64_t i = 0; i < roots.count; i++)
        *root_at(roots, i) = link_at(forest, *root_at(roots, i))->moved;
    for (int64_t i = 1; i < forest->count; i++) {
        int32_t moved = link_at(forest, i)->moved;
        if (moved && moved != i)
            memcpy(record_at(forest, moved), record_at(forest, i), (size_t)forest->record_bytes);
    }
    forest->count = kept;
}

int64_t ctck_capacity_for(const ctck_forest *forest, int64_t step) {
    int64_t capacity = 512;
    while (capacity < 3 * forest->count + 4 * step)
        capacity *= 2;
    return forest->capacity >= capacity && forest->capacity <= 16 * capacity ? forest->capacity
                                                                             : capacity;
}

bool ctck_resize_forest(ctck_forest *forest, const ctck_context *context, int64_t capacity) {
    if (capacity == forest->capacity)
        return true;
    char *records = capacity <= INT32_MAX
                        ? ctck_allocate(context, size_times((size_t)forest->record_bytes, capacity))
                        : NULL;
    if (!records)
        return false;
    if (forest->records)
        memcpy(records, forest->records, (size_t)(forest->count * forest->record_bytes));
    else
        memset(records, 0, (size_t)forest->record_bytes);
    ctck_release(context, forest->records);
    *forest = (ctck_forest){records, forest->record_bytes, max64(forest->count, 1), capacity};
    return true;
}
