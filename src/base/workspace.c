#include "base/workspace.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/sizes.h"
#include "base/status.h"
#include "os/mapping.h"

/* Rounding up to this lets a kept block serve the next, slightly larger batch too. */
#define GRAIN ((size_t)256 << 10)

/* Our blocks are mappings that start with their own length, in the bytes that alignment skips. */
typedef struct {
    size_t bytes;
} mapping;

/* Fresh pages cost as much as the arithmetic on them, so one block outlives its call. */
static _Atomic(mapping *) kept;

static void unmap(mapping *block) {
    if (block)
        ctck_unmap_pages(block, block->bytes);
}

static mapping *take_mapping(size_t bytes) {
    mapping *block = atomic_exchange(&kept, NULL);
    if (block && block->bytes >= bytes)
        return block;
    unmap(block);
    if (bytes <= KEPT_WORKSPACE_BYTES)
        bytes = (bytes + GRAIN - 1) & ~(GRAIN - 1);
    block = ctck_map_pages(bytes);
    if (block)
        block->bytes = bytes;
    return block;
}

ctck_status ctck_acquire_workspace(const ctck_context *context, size_t bytes,
                                   ctck_workspace *workspace) {
    char *start = context->workspace;
    workspace->block = NULL;
    if (start && context->workspace_bytes < bytes)
        return FAIL(CTCK_ERROR_VALUE, "the workspace has %zu bytes, and this call needs %zu",
                    context->workspace_bytes, bytes);
    if (!start && bytes < SIZE_MAX)
        start = workspace->block =
            context->allocate ? context->allocate(context->user, bytes) : take_mapping(bytes);
    if (!start)
        return FAIL(CTCK_ERROR_MEMORY, "could not allocate a workspace of %zu bytes", bytes);
    workspace->base = aligned_from(start);
    return CTCK_OK;
}

void ctck_release_workspace(const ctck_context *context, ctck_workspace workspace) {
    mapping *block = workspace.block;
    if (!block)
        return;
    if (context->release)
        context->release(context->user, block);
    else
        unmap(block->bytes <= KEPT_WORKSPACE_BYTES ? atomic_exchange(&kept, block) : block);
}

void *ctck_allocate(const ctck_context *context, size_t bytes) {
    if (bytes > PTRDIFF_MAX)
        return NULL;
    return context->allocate ? context->allocate(context->user, bytes) : malloc(bytes);
}

void ctck_release(const ctck_context *context, void *memory) {
    if (!context->release)
        free(memory);
    else if (memory)
        context->release(context->user, memory);
}
