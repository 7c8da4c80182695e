/* Memory in whole pages, straight from the system. */
#pragma once

#include <stddef.h>

/* Zeroed, and in huge pages where they fit. Null on failure. */
void *ctck_map_pages(size_t bytes);
void ctck_unmap_pages(void *pages, size_t bytes);
