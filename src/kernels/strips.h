/* What the recursions over a target's positions share. */
#pragma once

#include "kernels/variant.h"

/* A label may follow the one before it with no blank between, if the two differ. */
INLINE vint may_skip(const int32_t *columns) {
    VECTOR_OF(int32_t) these, before;
    memcpy(&these, columns, sizeof these);
    memcpy(&before, columns - 1, sizeof before);
    return CONVERT(these != before, vint);
}

/* A strip is as many cells as keep a group's emissions in the first-level cache. This is the next
 * in the order of the recursion, of those that share the tile evenly. */
INLINE ctck_range next_strip(bool backward, int64_t cells, int64_t done, int64_t most) {
    int64_t left = cells - done;
    int64_t count = left >= 2 * most ? most : left > most ? left / 2 : left;
    int64_t begin = backward ? left - count : done;
    return (ctck_range){begin, begin + count};
}
