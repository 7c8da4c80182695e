/* Files, and memory in whole pages, straight from the system. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* For reading bytes, and not for child processes. On Windows the path is UTF-8. On failure it
 * returns null and sets errno. */
FILE *ctck_open_file(const char *path);

typedef struct {
    const void *data;
    size_t bytes;
} ctck_mapping;

/* Maps a whole file for reading, in pages that all its readers share. The mapping outlives `file`.
 * It is false for what cannot be mapped, such as a pipe. */
bool ctck_map_file(FILE *file, ctck_mapping *mapping);

void ctck_unmap_file(ctck_mapping mapping);

/* Zeroed, and in huge pages where they fit. Null on failure. */
void *ctck_map_pages(size_t bytes);
void ctck_unmap_pages(void *pages, size_t bytes);

/* For memory whose look-ups land anywhere: with small pages, each would miss the TLB too. Only
 * Linux takes the advice. */
void ctck_ask_for_huge_pages(const void *block, size_t bytes);
