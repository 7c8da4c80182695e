#include "ctc/search/arena.h"

#include <string.h>

#include "base/workspace.h"

static int32_t *root_at(ctck_roots roots, int64_t i) {
    return (int32_t *)((char *)roots.first + i * roots.stride);
}

static ctck_link *link_at(const ctck_arena *arena, int64_t number) {
    return record_at(arena, number);
}

/* A bit for each record follows the records. */
static size_t live_bytes(int64_t records) { return (size_t)round_up(records, 64) / 8; }

static uint64_t *live_bits(const ctck_arena *arena) { return record_at(arena, arena->capacity); }

/* The first live record after `number`, or the count. */
static inline int64_t next_live(const ctck_arena *arena, int64_t number) {
    for (number++; number < arena->count; number = (number | 63) + 1) {
        uint64_t bits = live_bits(arena)[number / 64] >> (number & 63);
        if (bits)
            return number + __builtin_ctzll(bits);
    }
    return arena->count;
}

void ctck_collect(ctck_arena *arena, ctck_roots roots) {
    uint64_t *live = memset(live_bits(arena), 0, live_bytes(arena->count));
    live[0] = 1;
    for (int64_t i = 0; i < roots.count; i++)
        for (int32_t at = *root_at(roots, i); !(live[at / 64] >> (at & 63) & 1);
             at = link_at(arena, at)->parent)
            live[at / 64] |= UINT64_C(1) << (at & 63);

    int32_t kept = 1;
    link_at(arena, 0)->moved = 0;
    for (int64_t i = next_live(arena, 0); i < arena->count; i = next_live(arena, i))
        *link_at(arena, i) = (ctck_link){link_at(arena, link_at(arena, i)->parent)->moved, kept++};
    for (int64_t i = 0; i < roots.count; i++)
        *root_at(roots, i) = link_at(arena, *root_at(roots, i))->moved;
    for (int64_t i = next_live(arena, 0); i < arena->count; i = next_live(arena, i))
        if (link_at(arena, i)->moved != i)
            memcpy(record_at(arena, link_at(arena, i)->moved), record_at(arena, i),
                   (size_t)arena->record_bytes);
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
    size_t bytes =
        size_add(size_times((size_t)arena->record_bytes, capacity), live_bytes(capacity));
    char *records = capacity <= INT32_MAX ? ctck_allocate(context, bytes) : NULL;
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
