/* Records that each point to an earlier one, in an array that only grows between collections.
 *
 * A beam drops and makes prefixes on every frame. Collecting the dead ones now and then is cheaper
 * than counting references, and a record still outlives its descendants.
 */
#pragma once

#include "base/sizes.h"
#include "ctckit.h"

/* A record starts with this. Record 0 stands for none, and is never dropped. */
typedef struct {
    int32_t parent;
    int32_t moved; /* Its number after a collection; the owner's own between them. */
} ctck_link;

typedef struct {
    char *records;
    int64_t record_bytes, count, capacity;
} ctck_arena;

static inline void *record_at(const ctck_arena *arena, int64_t number) {
    return arena->records + number * arena->record_bytes;
}

/* Where the numbers of the live records are held: `count` of them, `stride` bytes apart. */
typedef struct {
    int32_t *first;
    int64_t count, stride;
} ctck_roots;

/* Drops what no root leads to, and renumbers the rest in order. */
void ctck_collect(ctck_arena *arena, ctck_roots roots);

/* The capacity at which the next collection is far enough off, if `step` records come at a time.
 * It shrinks only when most would be unused. */
int64_t ctck_capacity_for(const ctck_arena *arena, int64_t step);

/* False if there is no memory, and then nothing has changed. */
bool ctck_resize_arena(ctck_arena *arena, const ctck_context *context, int64_t capacity);
