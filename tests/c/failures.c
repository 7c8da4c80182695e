#include "failures.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, bytes)
#define ASAN_UNPOISON_MEMORY_REGION(start, bytes)
#endif

/* A block starts with its size. */
static void *allocate(void *user, size_t bytes) {
    ledger *l = user;
    if (bytes > l->largest)
        l->largest = bytes;
    if (++l->allocations == l->failing)
        return NULL;
    max_align_t *block = malloc(sizeof *block + bytes);
    l->live += *(size_t *)block = sizeof *block + bytes;
    ASAN_POISON_MEMORY_REGION(block, sizeof *block);
    return block + 1;
}

static void release(void *user, void *memory) {
    max_align_t *block = (max_align_t *)memory - 1;
    ASAN_UNPOISON_MEMORY_REGION(block, sizeof *block);
    ((ledger *)user)->live -= *(size_t *)block;
    free(block);
}

static int cancelled(void *user) {
    ledger *l = user;
    return ++l->polls == l->cancelling;
}

ctck_context context_of(ledger *l) {
    return (ctck_context){sizeof(ctck_context), l, .allocate = allocate, .release = release,
                          .cancelled = cancelled};
}

void fail_each_allocation(ctck_status (*use)(const ctck_context *, const void *),
                          const void *argument) {
    for (int64_t failing = 1;; failing++) {
        ledger l = {.failing = failing};
        ctck_context context = context_of(&l);
        ctck_status status = use(&context, argument);
        CHECK(status == (l.allocations < failing ? CTCK_OK : CTCK_ERROR_MEMORY) && !l.live,
              "allocation %d: status %d, and %zu bytes left", (int)failing, status, (size_t)l.live);
        if (status == CTCK_OK)
            return;
    }
}
