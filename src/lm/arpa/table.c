#include "lm/arpa/table.h"

#include <string.h>

#include "base/sizes.h"
#include "base/status.h"

ctck_status ctck_table_create(const ctck_context *context, int64_t slots, int weights,
                              ctck_table *table) {
    int64_t groups = ceil_div(slots, GROUP);
    size_t entry_bytes = sizeof(ctck_entry) + weights * sizeof(float), bytes = ALIGNMENT;
    reserve(&bytes, size_times(sizeof *table->tags, groups));
    size_t entries = reserve(&bytes, size_times(entry_bytes * GROUP, groups)) - ALIGNMENT;
    char *block;
    TRY(ctck_ngram_allocate(context, bytes, &block));
    char *base = aligned_from(block);
    *table = (ctck_table){block, (uint64_t *)base, base + entries, groups, 0, entry_bytes};
    memset(table->tags, 0, groups * sizeof *table->tags);
    return CTCK_OK;
}
