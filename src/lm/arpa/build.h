/* Filling a model: its 1-grams, then each higher order in turn. */
#pragma once

#include "lm/arpa/model.h"

/* N-grams are added this many at a time, so that their cache misses overlap. */
enum { QUEUE = 32 };

typedef struct {
    int64_t line; /* For messages. */
    float weights[2];
} ctck_listing;

typedef struct {
    ctck_arpa *model;
    int order, waiting;
    int64_t claimed[MAX_ORDER + 1];       /* How many n-grams the file says that each order has. */
    float highest_backoff[MAX_ORDER + 1]; /* Or 0. */
    ctck_listing queue[QUEUE];
    ctck_field texts[QUEUE * MAX_ORDER]; /* `order` for each that waits. */
} ctck_builder;

/* `builder` is zeroed, except for `claimed`. Whatever follows, the caller destroys its model. */
ctck_status ctck_build_start(const ctck_context *context, int order, ctck_builder *builder);

/* Queues an n-gram of the builder's order. The words' text must last until the next drain. */
ctck_status ctck_build_ngram(ctck_builder *builder, const ctck_field *words, ctck_listing listing);

ctck_status ctck_build_drain(ctck_builder *builder);

/* Ends the builder's order. After the last one, the model is complete. */
ctck_status ctck_build_next_order(ctck_builder *builder);
