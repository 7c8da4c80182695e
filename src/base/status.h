/* Failing with a message, and reading structs that carry their own size. */
#pragma once

#include "ctckit.h"

/* Records this thread's message. */
void ctck_set_message(const char *format, ...) __attribute__((format(printf, 1, 2), cold));

#define FAIL(status, ...) (ctck_set_message(__VA_ARGS__), (status))

#define TRY(call)                                                                                  \
    do {                                                                                           \
        ctck_status tried_ = (call);                                                               \
        if (tried_ != CTCK_OK)                                                                     \
            return tried_;                                                                         \
    } while (0)

/* Copies the caller's struct, which may be null, older or newer, into one of this release. */
ctck_status ctck_read_struct(void *ours, size_t size, const void *theirs, const char *name);

/* Copies our struct into one that ctck_read_struct accepted, as far as both reach. */
void ctck_write_struct(void *theirs, const void *ours, size_t size);
