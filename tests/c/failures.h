/* Making calls fail, and checking that they fail well. */
#pragma once

#include <stdatomic.h>
#include <string.h>

#include "check.h"

#define CHECK_FAILS(call, status, words)                                                           \
    CHECK((call) == (status) && strstr(ctck_error_message(), words), "%s", ctck_error_message())

#define CHECK_REFUSED(call, words) CHECK_FAILS(call, CTCK_ERROR_VALUE, words)

/* What a context's callbacks are to do, and what they have been asked. */
typedef struct {
    int64_t failing, cancelling; /* Which allocation fails and which poll cancels, from 1. */
    atomic_int_fast64_t allocations, polls;
    atomic_size_t live, largest; /* In bytes. An empty block counts towards the first too. */
} ledger;

ctck_context context_of(ledger *l);

/* Runs `use` with its first allocation failing, then its second, and so on until it needs no more.
 */
void fail_each_allocation(ctck_status (*use)(const ctck_context *, const void *),
                          const void *argument);
