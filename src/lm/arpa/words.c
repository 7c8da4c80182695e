#include "lm/arpa/words.h"

#include <string.h>

#include "base/sizes.h"
#include "base/status.h"
#include "base/workspace.h"

static inline uint64_t load(const char *at, size_t bytes) {
    uint64_t value = 0;
    memcpy(&value, at, bytes);
    return value;
}

static inline uint64_t mix(uint64_t x) {
    x *= UINT64_C(0x9e3779b97f4a7c15);
    return x ^ x >> 32;
}

/* Loads that overlap cover any length without a loop over bytes. */
static inline uint64_t hash_text(ctck_field field) {
    const char *text = field.text;
    size_t length = field.length;
    uint64_t hash = mix(length);
    if (length >= 8) {
        for (size_t i = 0; i + 8 < length; i += 8)
            hash = mix(hash ^ load(text + i, 8));
        hash ^= load(text + length - 8, 8);
    } else if (length >= 4) {
        hash ^= load(text, 4) << 32 ^ load(text + length - 4, 4);
    } else if (length) {
        hash ^= load(text, 1) << 16 ^ load(text + length / 2, 1) << 8 ^ load(text + length - 1, 1);
    }
    return mix(mix(hash));
}

static inline uint32_t home(const ctck_words *words, uint64_t hash) {
    return (hash >> 32) * words->index_size >> 32;
}

static inline uint32_t after(const ctck_words *words, uint32_t place) {
    return place + 1 == words->index_size ? 0 : place + 1;
}

/* Moves `place` on to an entry with this hash's bits and returns its word, or else NO_WORD. */
static inline uint32_t candidate(const ctck_words *words, uint64_t hash, uint32_t *place) {
    for (;; *place = after(words, *place)) {
        uint32_t entry = words->index[*place];
        if (entry == NO_WORD)
            return NO_WORD;
        if (!((entry ^ (uint32_t)hash) & ~words->number_mask))
            return entry & words->number_mask;
    }
}

static inline bool spells(const ctck_words *words, uint32_t word, ctck_field text) {
    return word_length(words, word) == text.length &&
           !memcmp(word_text(words, word), text.text, text.length);
}

uint32_t ctck_words_find(const ctck_words *words, ctck_field text) {
    uint64_t hash = hash_text(text);
    for (uint32_t place = home(words, hash);; place = after(words, place)) {
        uint32_t word = candidate(words, hash, &place);
        if (word == NO_WORD || spells(words, word, text))
            return word;
    }
}

/* Each pass fetches what the next one reads. */
void ctck_words_find_all(const ctck_words *words, const ctck_field *texts, int count,
                         uint32_t *numbers) {
    enum { AT_ONCE = 64 };
    for (int part; count > 0; count -= part, texts += part, numbers += part) {
        part = count < AT_ONCE ? count : AT_ONCE;
        uint64_t hashes[AT_ONCE];
        for (int i = 0; i < part; i++) {
            hashes[i] = hash_text(texts[i]);
            __builtin_prefetch(&words->index[home(words, hashes[i])]);
        }
        for (int i = 0; i < part; i++) {
            numbers[i] = candidate(words, hashes[i], &(uint32_t){home(words, hashes[i])});
            if (numbers[i] != NO_WORD) {
                __builtin_prefetch(&words->records[numbers[i]]);
                __builtin_prefetch(&words->records[numbers[i] + 1]);
            }
        }
        for (int i = 0; i < part; i++)
            if (numbers[i] != NO_WORD)
                __builtin_prefetch(word_text(words, numbers[i]));
        for (int i = 0; i < part; i++)
            if (numbers[i] != NO_WORD && !spells(words, numbers[i], texts[i]))
                numbers[i] = ctck_words_find(words, texts[i]);
    }
}

static void index_word(ctck_words *words, uint32_t word) {
    uint64_t hash = hash_text((ctck_field){word_text(words, word), word_length(words, word)});
    uint32_t place = home(words, hash);
    while (words->index[place] != NO_WORD)
        place = after(words, place);
    words->index[place] = ((uint32_t)hash & ~words->number_mask) | word;
}

/* A new block that starts as `block` does and replaces it, or null with `block` untouched. */
static void *enlarged(const ctck_context *context, void *block, size_t used, size_t bytes) {
    void *larger = ctck_allocate(context, bytes);
    if (larger && block) {
        memcpy(larger, block, used);
        ctck_release(context, block);
    }
    return larger;
}

#define FAIL_TO_ALLOCATE FAIL(CTCK_ERROR_MEMORY, "could not allocate the model's words")

ctck_status ctck_words_reserve(const ctck_context *context, ctck_words *words, uint32_t room) {
    ctck_word_record *records =
        enlarged(context, words->records, (words->count + (size_t)1) * sizeof *records,
                 size_times(sizeof *records, room + INT64_C(1)));
    if (!records)
        return FAIL_TO_ALLOCATE;
    words->records = records;
    records[0].start = 0;

    ctck_release(context, words->index);
    words->index_size = room + room / 3 + 1;
    words->index = ctck_allocate(context, size_times(sizeof *words->index, words->index_size));
    if (!words->index)
        return FAIL_TO_ALLOCATE;
    memset(words->index, 0xff, words->index_size * sizeof *words->index);
    words->room = room;
    /* No number fills the mask, so no entry is NO_WORD by chance. */
    words->number_mask = UINT32_MAX >> __builtin_clz(room);
    for (uint32_t word = 0; word < words->count; word++)
        index_word(words, word);
    return CTCK_OK;
}

ctck_status ctck_words_add(const ctck_context *context, ctck_words *words, ctck_field text) {
    uint32_t word = words->count, start = words->records[word].start;
    if (text.length >= UINT32_MAX - start)
        return FAIL(CTCK_ERROR_VALUE, "the model's words pass the limit of 4 GiB");
    size_t end = start + text.length + 1;
    if (end > words->text_room) {
        /* Enough that the words to come seldom need another copy. */
        size_t bytes = size_add(end, size_add(end / 2, size_times(12, words->room - word)));
        char *larger = enlarged(context, words->text, start, bytes);
        if (!larger)
            return FAIL_TO_ALLOCATE;
        words->text = larger;
        words->text_room = bytes;
    }
    memcpy(words->text + start, text.text, text.length);
    words->text[end - 1] = 0;
    words->records[++words->count].start = end;
    index_word(words, word);
    return CTCK_OK;
}

void ctck_words_release(const ctck_context *context, ctck_words *words) {
    ctck_release(context, words->records);
    ctck_release(context, words->text);
    ctck_release(context, words->index);
}
