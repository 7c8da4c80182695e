/* Look-ups in a binary of hash tables. A bucket starts with a key of 64 bits, which is 0 if it is
 * empty. An n-gram's key is a hash of its words, and the words themselves are not stored. */
#pragma once

#include "lm/kenlm/layout.h"

PREFETCHER probing_aim(const ctck_kenlm_table *table, ctck_kenlm_entry *entry) {
    entry->place = entry->key % table->count;
    __builtin_prefetch(table->data + entry->place * table->width);
}

/* What follows the entry's key in its bucket, or null. A damaged table may have no empty bucket. */
static inline const char *probe(const ctck_kenlm_table *table, const ctck_kenlm_entry *entry) {
    uint64_t place = entry->place;
    do {
        const char *bucket = table->data + place * table->width;
        if (!u64_at(bucket))
            break;
        if (u64_at(bucket) == entry->key)
            return bucket + 8;
        place = place + 1 == table->count ? 0 : place + 1;
    } while (place != entry->place);
    return NULL;
}

static inline uint32_t probing_word(const ctck_kenlm_layout *layout,
                                    const ctck_kenlm_entry *entry) {
    const char *found = probe(&layout->vocabulary, entry);
    return found && u32_at(found) < layout->words ? u32_at(found) : NO_WORD;
}

/* A probability is negative, so its sign is free to say that no longer n-gram ends in this one. */
static inline void probing_weights(const char *at, bool has_backoff, ctck_kenlm_entry *entry) {
    entry->probability = float_of(u32_at(at) | SIGN_BIT);
    entry->has_longer = !(u32_at(at) & SIGN_BIT);
    if (has_backoff)
        entry->backoff = float_at(at + 4);
}

static inline void probing_start(const ctck_kenlm_layout *layout, uint32_t word,
                                 ctck_kenlm_entry *entry) {
    entry->key = word;
    probing_weights(layout->tables[1].data + (size_t)word * layout->tables[1].width, true, entry);
}

/* Prepares to put `word` in front of the entry, which makes an n-gram of `order`. */
PREFETCHER probing_prepare(const ctck_kenlm_layout *layout, int order, uint32_t word,
                           ctck_kenlm_entry *entry) {
    entry->key = entry->key * UINT64_C(8978948897894561157) ^
                 (word + UINT64_C(1)) * UINT64_C(17894857484156487943);
    probing_aim(&layout->tables[order], entry);
}

/* Does so, if the model has that n-gram. */
static inline bool probing_extend(const ctck_kenlm_layout *layout, int order,
                                  ctck_kenlm_entry *entry) {
    const char *found = probe(&layout->tables[order], entry);
    if (found)
        probing_weights(found, order < layout->order, entry);
    return found;
}
