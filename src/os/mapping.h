/* Files that are mapped into memory, and the size of pages. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

typedef struct {
    const void *data;
    size_t bytes;
} ctck_mapping;

/* Maps a whole file for reading, in pages that all its readers share. The mapping outlives `file`.
 * It is false for what cannot be mapped, such as a pipe. */
bool ctck_map_file(FILE *file, ctck_mapping *mapping);

void ctck_unmap_file(ctck_mapping mapping);

/* For memory whose look-ups land anywhere: with small pages, each would miss the TLB too. */
void ctck_ask_for_huge_pages(const void *block, size_t bytes);
