/* The n-grams of one order above 1, in a hash table.
 *
 * An n-gram is its first word and the slot of its suffix, one order down, so keys are exact. Its
 * hash comes from its words alone: the look-ups of all orders can be fetched at once, and an entry
 * stays where it is when its suffix moves.
 *
 * Slots come in groups of 8, with a byte each that is 0 when empty and otherwise 7 bits of the hash
 * under a set top bit. A look-up that fails seldom reads more than those bytes.
 */
#pragma once

#include "lm/model.h"

#define NO_SLOT UINT32_MAX
enum { GROUP = 8 };

typedef struct {
    uint32_t suffix, word;
    float weights[]; /* The highest order has no back-off. */
} ctck_entry;

typedef struct {
    void *block;
    uint64_t *tags;
    char *entries;
    uint32_t groups, filled, entry_bytes;
} ctck_table;

/* An empty table of at least `slots`, which is below 2^32 - GROUP. */
ctck_status ctck_table_create(const ctck_context *context, int64_t slots, int weights,
                              ctck_table *table);

/* The hash of an n-gram from that of its suffix, which is 0 for no words. */
static inline uint64_t hash_before(uint64_t suffix, uint32_t word) {
    uint64_t hash = (suffix + word + 1) * UINT64_C(0x9e3779b97f4a7c15);
    return (hash ^ hash >> 32) * UINT64_C(0xd6e8feb86659fd93);
}

static inline ctck_entry *table_entry(const ctck_table *table, uint32_t slot) {
    return (ctck_entry *)(table->entries + (size_t)slot * table->entry_bytes);
}

static inline int64_t table_slots(const ctck_table *table) {
    return (int64_t)table->groups * GROUP;
}

static inline bool table_holds(const ctck_table *table, uint32_t slot) {
    return table->tags[slot / GROUP] >> slot % GROUP * 8 & 0x80;
}

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

static inline uint32_t home_group(const ctck_table *table, uint64_t hash) {
    return (hash >> 32) * table->groups >> 32;
}

static inline uint32_t next_group(const ctck_table *table, uint32_t group) {
    return group + 1 == table->groups ? 0 : group + 1;
}

static inline uint64_t tag_of(uint64_t hash) { return (hash >> 25 & 0x7f) | 0x80; }

PREFETCHER table_prefetch(const ctck_table *table, uint64_t hash) {
    uint32_t group = home_group(table, hash);
    const char *entries = (const char *)table_entry(table, group * GROUP);
    __builtin_prefetch(table->tags + group);
    __builtin_prefetch(entries);
    __builtin_prefetch(entries + 64);
}

/* The n-gram's slot, or NO_SLOT. */
static inline uint32_t table_find(const ctck_table *table, uint64_t hash, uint32_t suffix,
                                  uint32_t word) {
    for (uint32_t group = home_group(table, hash);; group = next_group(table, group)) {
        uint64_t tags = table->tags[group], differ = tags ^ EACH_BYTE(tag_of(hash));
        for (uint64_t equal = (differ - EACH_BYTE(1)) & ~differ & EACH_BYTE(0x80); equal;
             equal &= equal - 1) {
            uint32_t slot = group * GROUP + __builtin_ctzll(equal) / 8;
            const ctck_entry *entry = table_entry(table, slot);
            if (entry->suffix == suffix && entry->word == word)
                return slot;
        }
        if (~tags & EACH_BYTE(0x80))
            return NO_SLOT;
    }
}

/* Adds an n-gram that is not there, to a table that has room. Its weights are not set. */
static inline uint32_t table_insert(ctck_table *table, uint64_t hash, uint32_t suffix,
                                    uint32_t word) {
    uint32_t group = home_group(table, hash);
    while (!(~table->tags[group] & EACH_BYTE(0x80)))
        group = next_group(table, group);
    uint32_t lane = __builtin_ctzll(~table->tags[group] & EACH_BYTE(0x80)) / 8;
    table->tags[group] |= tag_of(hash) << lane * 8;
    table->filled++;
    ctck_entry *entry = table_entry(table, group * GROUP + lane);
    entry->suffix = suffix;
    entry->word = word;
    return group * GROUP + lane;
}
