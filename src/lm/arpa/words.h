/* A model's words: their text, their 1-grams, and an index by text. */
#pragma once

#include "lm/arpa/fields.h"

typedef struct {
    uint32_t start; /* In `text`. The next record's start ends it. */
    float best;     /* The highest probability of an n-gram that ends in this word. */
    float weights[2];
} ctck_word_record;

typedef struct {
    uint32_t count, room;
    ctck_word_record *records; /* One more than the words. */
    char *text;                /* A zero byte follows each word. */
    size_t text_room;
    /* A hash table, at most 3/4 full. An entry is NO_WORD, or a word's number in the bits of
     * `number_mask` and some of its hash in the others. */
    uint32_t *index;
    uint32_t index_size, number_mask;
} ctck_words;

/* Makes room for this many words in all, at most 2^31. */
ctck_status ctck_words_reserve(const ctck_context *context, ctck_words *words, uint32_t room);

/* Adds a word that is not there yet, and has room. Its record's numbers are left to the caller. */
ctck_status ctck_words_add(const ctck_context *context, ctck_words *words, ctck_field text);

/* The word's number, or NO_WORD. */
uint32_t ctck_words_find(const ctck_words *words, ctck_field text);

/* The same for each text. It is faster, as their cache misses overlap. */
void ctck_words_find_all(const ctck_words *words, const ctck_field *texts, int count,
                         uint32_t *numbers);

void ctck_words_release(const ctck_context *context, ctck_words *words);

static inline const char *word_text(const ctck_words *words, uint32_t word) {
    return words->text + words->records[word].start;
}

static inline size_t word_length(const ctck_words *words, uint32_t word) {
    return words->records[word + 1].start - words->records[word].start - 1;
}
