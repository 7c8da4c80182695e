/* Checking that calls fail well. */
#pragma once

#include <string.h>

#include "check.h"

#define CHECK_REFUSED(call, words)                                                                 \
    CHECK((call) == CTCK_ERROR_VALUE && strstr(ctck_error_message(), words), "%s",                 \
          ctck_error_message())

typedef struct {
    int left, live;
} budget;

static inline void *allocate_until_zero(void *user, size_t bytes) {
    budget *b = user;
    if (b->left-- == 0)
        return NULL;
    b->live++;
    return malloc(bytes);
}

static inline void release_counted(void *user, void *memory) {
    ((budget *)user)->live--;
    free(memory);
}

/* Runs `use` with its first allocation failing, then its second, and so on until it needs no more.
 */
static inline void fail_each_allocation(ctck_status (*use)(const ctck_context *, const void *),
                                        const void *argument) {
    for (int allowed = 0;; allowed++) {
        budget b = {allowed, 0};
        ctck_context context = {sizeof context, &b, .allocate = allocate_until_zero,
                                .release = release_counted};
        ctck_status status = use(&context, argument);
        CHECK(status == (b.left < 0 ? CTCK_ERROR_MEMORY : CTCK_OK) && !b.live,
              "with %d allocations: status %d, and %d blocks left", allowed, status, b.live);
        if (status == CTCK_OK)
            break;
    }
}
