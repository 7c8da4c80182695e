/* An array that grows through a context's allocator. All zeros is an empty one. */
#pragma once

#include <string.h>

#include "base/sizes.h"
#include "base/status.h"
#include "base/workspace.h"

#define LIST_OF(type)                                                                              \
    struct {                                                                                       \
        type *items;                                                                               \
        int64_t count, capacity;                                                                   \
    }

/* `items` is the address of a list's first field. A list holds fewer than 2^31 items. */
ctck_status ctck_grow_list(const ctck_context *context, void *items, int64_t *capacity,
                           int64_t needed, size_t item_bytes);

/* Makes room for `more` items past the count. */
#define RESERVE(context, list, more)                                                               \
    ((list).items && (list).count + (int64_t)(more) <= (list).capacity                             \
         ? CTCK_OK                                                                                 \
         : ctck_grow_list(context, &(list).items, &(list).capacity,                                \
                          (list).count + (int64_t)(more), sizeof *(list).items))

/* Returns from the function if there is no memory. */
#define TRY_APPEND(context, list, ...)                                                             \
    do {                                                                                           \
        TRY(RESERVE(context, list, 1));                                                            \
        (list).items[(list).count] = __VA_ARGS__;                                                  \
        (list).count++;                                                                            \
    } while (0)

/* The same for an array of `more` items, which lies outside the list. */
#define TRY_EXTEND(context, list, from, more)                                                      \
    do {                                                                                           \
        TRY(RESERVE(context, list, more));                                                         \
        memcpy((list).items + (list).count, from, (size_t)(more) * sizeof *(list).items);          \
        (list).count += (int64_t)(more);                                                           \
    } while (0)

#define NO_MEMORY_FOR_TEXT() FAIL(CTCK_ERROR_MEMORY, "could not allocate memory for text")
