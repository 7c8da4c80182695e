#include "ctc/search/arena.h"

#include <string.h>

#include "base/workspace.h"

static int32_t *root_at(ctck_roots roots, int64_t i) {
    return (int32_t *)((char *)roots.first + i * roots.stride);
}

static ctck_link *link_at(const ctck_arena *arena, int64_t number) {
    return record_at(arena, number);
}

void ctck_collect(ctck_arena *arena, ctck_roots roots) {
    for (int64_t i = 0; i < arena->count; i++)
        link_at(arena, i)->moved = 0;
    for (int64_t i = 0; i < roots.count; i++)
        link_at(arena, *root_at(roots, i))->moved = 1;
    for (int64_t i = arena->count - 1; i > 0; i--)
        link_at(arena, link_at(arena, i)->parent)->moved |= link_at(arena, i)->moved;

    int32_t kept = 1;
    link_at(arena, 0)->moved = 0;
    for (int64_t i = 1; i < arena->count; i++) {
        ctck_link *link = link_at(arena, i);
        if (link->moved)
            *link = (ctck_link){link_at(arena, link->parent)->moved, kept++};
    }
    for (int64_t i = 0; i < roots.count; i++)
        *root_at(roots, i) = link_at(arena, *root_at(roots, i))->moved;
    for (int64_t i = 1; i < arena->count; i++) {
        int32_t moved = link_at(arena, i)->moved;
        if (moved && moved != i)
            memcpy(record_at(arena, moved), record_at(arena, i), (size_t)arena->record_bytes);
    }
    arena->count = kept;
}

int64_t ctck_capacity_for(const ctck_arena *arena, int64_t step) {
    int64_t capacity = 512;
    while (capacity < 3 * arena->count + 4 * step)
        capacity *= 2;
    return arena->capacity >= capacity && arena->capacity <= 16 * capacity ? arena->capacity
                                                                           : capacity;
}

bool ctck_resize_arena(ctck_arena *arena, const ctck_context *context, int64_t capacity) {
    if (capacity == arena->capacity)
        return true;
    char *records = capacity <= INT32_MAX
                        ? ctck_allocate(context, size_times((size_t)arena->record_bytes, capacity))
                        : NULL;
    if (!records)
        return false;
    if (arena->records)
        memcpy(records, arena->records, (size_t)(arena->count * arena->record_bytes));
    else
        memset(records, 0, (size_t)arena->record_bytes);
    ctck_release(context, arena->records);
    *arena = (ctck_arena){records, arena->record_bytes, max64(arena->count, 1), capacity};
    return true;
}
