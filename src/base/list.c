#include "base/list.h"

#include <string.h>

ctck_status ctck_grow_list(const ctck_context *context, void *items, int64_t *capacity,
                           int64_t needed, size_t item_bytes) {
    int64_t room = max64(max64(needed, 2 * *capacity), 16);
    void *old,
        *grown = needed <= MAX_LENGTH ? ctck_allocate(context, size_times(item_bytes, room)) : NULL;
    if (!grown)
        return NO_MEMORY_FOR_TEXT();
    memcpy(&old, items, sizeof old);
    if (old)
        memcpy(grown, old, (size_t)*capacity * item_bytes);
    ctck_release(context, old);
    memcpy(items, &grown, sizeof grown);
    *capacity = room;
    return CTCK_OK;
}
