/* Look-ups in a binary that is a trie.
 *
 * Each order is an array of packed records. A record's pointer and the next one's are the ends of
 * a range in the order above: the n-grams that put one more word in front, sorted by that word.
 * Words are numbered in the order of their hashes, so both are spread evenly.
 */
#pragma once

#include "lm/kenlm/layout.h"

#define NO_RECORD UINT64_MAX

enum { GUESSES = 12 }; /* By interpolation, before a search bisects. */

/* The bits of a record from `at` on, of which at least 57 are the file's. */
static inline uint64_t bits_at(const ctck_kenlm_table *table, uint64_t record, uint32_t at) {
    uint64_t bit = record * table->width + at;
    return u64_at(table->data + bit / 8) >> bit % 8;
}

/* The record that lies this share of the way, from 0 to 1, through a range that is not empty. */
static inline uint64_t part_way(uint64_t begin, uint64_t end, double share) {
    uint64_t record = begin + (int64_t)(share * (double)(int64_t)(end - begin));
    return record < end ? record : end - 1;
}

/* The differences are halved, as only a signed number becomes a double without a branch. */
static inline double share_of(uint64_t key, uint64_t low, uint64_t high) {
    return (double)(int64_t)((key - low) / 2) / ((double)(int64_t)((high - low) / 2) + 1);
}

static inline uint64_t either(uint64_t mask, uint64_t if_set, uint64_t if_clear) {
    return (if_set & mask) | (if_clear & ~mask);
}

/* The first place that `search` reads. */
PREFETCHER trie_aim(const ctck_kenlm_table *table, uint64_t highest, ctck_kenlm_entry *entry) {
    entry->place = part_way(entry->begin, entry->end, share_of(entry->key, 0, highest));
    __builtin_prefetch(table->data + entry->place * table->width / 8);
}

/* Finds the record in the entry's range whose first bits are its key, by interpolation. Whatever
 * the records hold, low <= key <= high, and bisection soon takes over. */
static inline uint64_t search(const ctck_kenlm_table *table, uint64_t mask, uint64_t high,
                              const ctck_kenlm_entry *entry) {
    uint64_t begin = entry->begin, end = entry->end, record = entry->place, low = 0;
    for (int guess = 1;; guess++) {
        uint64_t key = bits_at(table, record, 0) & mask;
        if (key == entry->key)
            return record;
        /* A branch here would be guessed wrong half of the time. */
        uint64_t is_below = -(uint64_t)(key < entry->key);
        begin = either(is_below, record + 1, begin);
        low = either(is_below, key + 1, low);
        end = either(is_below, end, record);
        high = either(is_below, high, key - 1);
        if (begin == end)
            return NO_RECORD;
        record = part_way(begin, end, guess < GUESSES ? share_of(entry->key, low, high) : 0.5);
    }
}

/* The last value of the high bits whose first record is not past this one, found in the same way.
 */
static inline uint64_t high_bits(const ctck_kenlm_table *table, uint64_t record) {
    uint64_t begin = 1, end = table->first_count, low = 0, high = table->count;
    for (int guess = 0; begin < end; guess++) {
        uint64_t place = part_way(begin, end, guess < GUESSES ? share_of(record, low, high) : 0.5);
        uint64_t first = u64_at(table->firsts + 8 * place), is_below = -(uint64_t)(first <= record);
        begin = either(is_below, place + 1, begin);
        low = either(is_below, first, low);
        end = either(is_below, end, place);
        high = either(is_below, high, first - 1);
    }
    return begin - 1;
}

static inline void set_range(const ctck_kenlm_table *above, uint64_t begin, uint64_t end,
                             ctck_kenlm_entry *entry) {
    entry->begin = begin;
    entry->end = end;
    entry->has_longer = begin < end && end <= above->count;
}

static inline void follow_pointers(const ctck_kenlm_table *table, uint64_t record,
                                   ctck_kenlm_entry *entry) {
    uint64_t mask = low_bits(table->pointer_bits);
    uint64_t begin = bits_at(table, record, table->pointer_at) & mask;
    uint64_t end = bits_at(table, record + 1, table->pointer_at) & mask;
    if (table->firsts) {
        uint64_t high = high_bits(table, record);
        begin |= high << table->pointer_bits;
        if (high + 1 < table->first_count && u64_at(table->firsts + 8 * (high + 1)) <= record + 1)
            high = high_bits(table, record + 1);
        end |= high << table->pointer_bits;
    }
    set_range(table + 1, begin, end, entry);
}

static inline void trie_start(const ctck_kenlm_layout *layout, uint32_t word,
                              ctck_kenlm_entry *entry) {
    const char *at = layout->tables[1].data + (size_t)word * 16;
    entry->probability = float_at(at);
    entry->backoff = float_at(at + 4);
    set_range(&layout->tables[2], u64_at(at + 8), u64_at(at + 16 + 8), entry);
}

/* Prepares to put `word` in front of the entry, which makes an n-gram of `order`. */
PREFETCHER trie_prepare(const ctck_kenlm_layout *layout, int order, uint32_t word,
                        ctck_kenlm_entry *entry) {
    entry->key = word;
    trie_aim(&layout->tables[order], layout->words - 1, entry);
}

/* Does so, if the model has that n-gram, and finds the longer ones if the walk `goes_on`. A
 * probability that is not a code has lost its sign. */
static inline bool trie_extend(const ctck_kenlm_layout *layout, int order, bool goes_on,
                               ctck_kenlm_entry *entry) {
    const ctck_kenlm_table *table = &layout->tables[order];
    uint64_t record = search(table, low_bits(layout->word_bits), layout->words - 1, entry);
    if (record == NO_RECORD)
        return false;
    uint64_t field =
        bits_at(table, record, table->probability_at) & low_bits(layout->probability_bits);
    entry->probability = table->probabilities ? float_at(table->probabilities + 4 * field)
                                              : float_of(field | SIGN_BIT);
    if (order < layout->order) {
        field = bits_at(table, record, table->backoff_at) & low_bits(layout->backoff_bits);
        entry->backoff = table->backoffs ? float_at(table->backoffs + 4 * field) : float_of(field);
    }
    if (goes_on)
        follow_pointers(table, record, entry);
    return true;
}
