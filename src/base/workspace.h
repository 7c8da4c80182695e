/* A call's memory: the caller's workspace, the caller's allocator, or our own. */
#pragma once

#include "ctckit.h"

/* Our allocator keeps a block of up to this size for the next call. */
#define KEPT_WORKSPACE_BYTES ((size_t)64 << 20)

typedef struct {
    char *base;  /* Aligned, at the cost of up to ALIGNMENT of the bytes asked for. */
    void *block; /* What to give back, if anything. */
} ctck_workspace;

ctck_status ctck_acquire_workspace(const ctck_context *context, size_t bytes,
                                   ctck_workspace *workspace);
void ctck_release_workspace(const ctck_context *context, ctck_workspace workspace);

/* Memory that grows with the data, from the caller's allocator or malloc. Null on failure. */
void *ctck_allocate(const ctck_context *context, size_t bytes);
void ctck_release(const ctck_context *context, void *memory);
