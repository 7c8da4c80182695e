/* Where the parts of a KenLM binary lie, in version 5 of its format.
 *
 * A file is a header, a vocabulary that finds a word's number by its hash, the 1-grams by number, a
 * table for each higher order, and perhaps the words' text. It stores no offsets: they all follow
 * from the header. Numbers are little-endian, and few are aligned.
 */
#pragma once

#include <string.h>

#include "base/status.h"
#include "lm/model.h"
#include "os/mapping.h"

typedef struct {
    const char *data;
    uint64_t count; /* Of a hash table's buckets, or a trie's records without the closing one. */
    uint32_t width; /* Of one of those: in bytes, or for a trie's words and records in bits. */

    /* A record's fields, as the place of their first bit. Its word comes first. */
    uint32_t probability_at, backoff_at, pointer_at;
    uint32_t pointer_bits;
    const char *probabilities, *backoffs; /* If it is quantised: a float for each code. */
    /* If pointers are compressed: the first record for each value of their high bits. */
    const char *firsts;
    uint64_t first_count;
} ctck_kenlm_table;

typedef struct {
    int order;
    bool is_trie;
    uint32_t words;
    uint32_t word_bits, probability_bits, backoff_bits; /* Of a trie's fields. */
    ctck_kenlm_table vocabulary;
    ctck_kenlm_table tables[MAX_ORDER + 1]; /* By order, from 1. */
    const char *word_list;                  /* Or null. It is not checked. */
} ctck_kenlm_layout;

/* Reads the header, and checks that each table lies within the file. `layout` starts zeroed. */
ctck_status ctck_kenlm_lay_out(ctck_mapping file, ctck_kenlm_layout *layout);

#define FAIL_AS_DAMAGED(format, ...)                                                               \
    FAIL(CTCK_ERROR_VALUE, "the KenLM binary is damaged: " format, ##__VA_ARGS__)

#define FAIL_AS_CUT(format, ...)                                                                   \
    FAIL(CTCK_ERROR_VALUE, "the KenLM binary is cut short: it ends in its " format, ##__VA_ARGS__)

static inline uint32_t bit_length(uint64_t x) { return x ? 64 - __builtin_clzll(x) : 0; }

static inline uint64_t low_bits(uint32_t count) {
    return count < 64 ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}

static inline uint32_t u32_at(const char *at) {
    uint32_t value;
    memcpy(&value, at, sizeof value);
    return value;
}

static inline uint64_t u64_at(const char *at) {
    uint64_t value;
    memcpy(&value, at, sizeof value);
    return value;
}

#define SIGN_BIT UINT32_C(0x80000000)

static inline float float_of(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline float float_at(const char *at) { return float_of(u32_at(at)); }

/* An n-gram that has been found, on the way from its last word back to its first. */
typedef struct {
    float probability, backoff; /* The back-off is not set in the highest order. */
    bool has_longer;            /* Some n-gram may be this one after another word. */
    uint64_t key, place;        /* In hash tables: its key, and the bucket to try next. */
    uint64_t begin, end;        /* In a trie: the records of those longer n-grams. */
} ctck_kenlm_entry;
