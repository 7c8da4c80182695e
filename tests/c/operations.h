/* Every public operation on one fixed input, for tests that treat them all alike. */
#pragma once

#include "check.h"

typedef struct {
    const char *name;
    /* On success, `digest` gets a hash of the results. Threads may call it at once. */
    ctck_status (*run)(const ctck_context *context, uint64_t *digest);
    bool polls; /* The context can cancel it. */
} operation;

enum { OPERATIONS = 20 };
extern const operation operations[OPERATIONS];

/* Makes the input, with a vocabulary, a model and a decoder that all calls share. It starts no
 * thread. */
void prepare_operations(void);
