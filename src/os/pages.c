#include "os/pages.h"

#include <sys/mman.h>

#include "os/mapping.h"

void *ctck_map_pages(size_t bytes) {
    void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return NULL;
    ctck_ask_for_huge_pages(pages, bytes);
    return pages;
}

void ctck_unmap_pages(void *pages, size_t bytes) { munmap(pages, bytes); }
