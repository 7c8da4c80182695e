#include "os/mapping.h"

#include <stdint.h>
#include <sys/mman.h>
#include <sys/stat.h>

FILE *ctck_open_file(const char *path) { return fopen(path, "rbe"); }

bool ctck_map_file(FILE *file, ctck_mapping *mapping) {
    struct stat facts;
    if (fstat(fileno(file), &facts) || !S_ISREG(facts.st_mode) ||
        (uintmax_t)facts.st_size > SIZE_MAX)
        return false;
    void *data = mmap(NULL, (size_t)facts.st_size, PROT_READ, MAP_PRIVATE, fileno(file), 0);
    if (data == MAP_FAILED)
        return false;
    *mapping = (ctck_mapping){data, (size_t)facts.st_size};
    return true;
}

void ctck_unmap_file(ctck_mapping mapping) { munmap((void *)mapping.data, mapping.bytes); }

void *ctck_map_pages(size_t bytes) {
    void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return NULL;
    ctck_ask_for_huge_pages(pages, bytes);
    return pages;
}

void ctck_unmap_pages(void *pages, size_t bytes) { munmap(pages, bytes); }

void ctck_ask_for_huge_pages(const void *block, size_t bytes) {
#ifdef MADV_HUGEPAGE
    const size_t huge = (size_t)2 << 20;
    size_t skipped = -(uintptr_t)block % huge;
    if (bytes >= skipped + huge)
        madvise((char *)block + skipped, (bytes - skipped) / huge * huge, MADV_HUGEPAGE);
#else
    (void)block, (void)bytes;
#endif
}
