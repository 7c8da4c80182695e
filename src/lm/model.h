/* What each kind of n-gram model provides. Its struct starts with a ctck_ngram_model. */
#pragma once

#include <math.h>

#include "base/ascii.h"
#include "base/inline.h"
#include "lm/ngram.h"

#define MAX_ORDER 16
#define NO_WORD UINT32_MAX

/* The ARPA format's way to write a probability of zero. It keeps every score finite. */
#define LOG_ZERO (-99.0f)

/* Past this, a weight stands for an infinity. Sums of smaller ones fit a float. */
#define LARGEST_WEIGHT 1e30

/* The back-off of an n-gram that has none and starts no longer one: a state can forget it. */
#define DEAD_END (-0.0f)

static inline bool is_dead_end(float backoff) { return backoff == 0 && signbit(backoff); }

typedef struct {
    const char *text;
    size_t length;
} ctck_field;

/* In either letter case. */
static inline bool field_is(ctck_field field, const char *lower) {
    for (size_t i = 0; i < field.length; i++)
        if (!lower[i] || ascii_lower(field.text[i]) != lower[i])
            return false;
    return !lower[field.length];
}

/* As the public header has them. */
typedef int64_t ctck_byte_source(void *source, void *buffer, size_t capacity);
typedef int ctck_writer(void *sink, const void *data, size_t bytes);

/* gcc drops the call of a function that only prefetches, unless it is inlined first. */
#define PREFETCHER INLINE void

/* The most words that `find` and `steps` take at once. Taking many lets their cache misses overlap.
 */
enum { MAX_STEPS = 32 };

typedef struct {
    ctck_ngram_word (*word_at)(const ctck_ngram_model *model, uint32_t word);
    /* Stores the number of each text, or NO_WORD. */
    void (*find)(const ctck_ngram_model *model, const ctck_field *texts, int count,
                 uint32_t *numbers);
    float (*step)(const ctck_ngram_model *model, ctck_ngram_state state, uint32_t word,
                  ctck_ngram_state *next);
    /* Takes `step` for each word in turn, and stores the scores. */
    void (*steps)(const ctck_ngram_model *model, ctck_ngram_state *state, const uint32_t *words,
                  int count, double *scores);
    /* It stops and returns false once `write` fails. */
    bool (*write)(const ctck_ngram_model *model, ctck_writer *write, void *sink);
    /* Releases all but the model's own struct. */
    void (*release)(ctck_ngram_model *model);
} ctck_ngram_kind;

struct ctck_ngram_model {
    const ctck_ngram_kind *kind;
    ctck_ngram_summary summary;
    int32_t order;
    ctck_context allocator;
};

/* A struct of `bytes` that starts with a model, and is zero but for its kind and allocator. */
ctck_status ctck_ngram_create(const ctck_context *context, const ctck_ngram_kind *kind,
                              size_t bytes, ctck_ngram_model **model);

/* A block for tables of n-grams, in huge pages if it is not from the caller's allocator. */
ctck_status ctck_ngram_allocate(const ctck_context *context, size_t bytes, char **block);

/* The number of the word `lower`, or else of `upper`, or else `otherwise`. */
uint32_t ctck_ngram_find_either(const ctck_ngram_model *model, const char *lower, const char *upper,
                                uint32_t otherwise);

/* Sets the summary's `begin` and `end`, once it has `unknown`. */
void ctck_ngram_find_special_words(ctck_ngram_model *model);

/* The number of <unk>, <s> or </s>, if the text is one of them in any case, and else NO_WORD. */
uint32_t ctck_ngram_special_word(const ctck_ngram_model *model, ctck_field text);
