#include "os/mapping.h"

#include <errno.h>
#include <io.h>
#include <stdint.h>
#include <stdlib.h>
#include <windows.h>

static FILE *open_wide(const wchar_t *path) {
    FILE *file = _wfopen(path, L"rbN");
    /* A folder gives "permission denied". Asking first would use up a named pipe's connection. */
    DWORD attributes = file ? 0 : GetFileAttributesW(path);
    if (attributes != INVALID_FILE_ATTRIBUTES && attributes & FILE_ATTRIBUTE_DIRECTORY)
        errno = EISDIR;
    return file;
}

FILE *ctck_open_file(const char *path) {
    int length = MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, NULL, 0);
    wchar_t *wide = length ? malloc((size_t)length * sizeof *wide) : NULL;
    if (!wide) {
        errno = length ? ENOMEM : EILSEQ;
        return NULL;
    }
    MultiByteToWideChar(CP_UTF8, 0, path, -1, wide, length);
    FILE *file = open_wide(wide);
    free(wide);
    return file;
}

bool ctck_map_file(FILE *file, ctck_mapping *mapping) {
    HANDLE handle = (HANDLE)_get_osfhandle(_fileno(file));
    LARGE_INTEGER size;
    if (GetFileType(handle) != FILE_TYPE_DISK || !GetFileSizeEx(handle, &size) ||
        (uintmax_t)size.QuadPart > SIZE_MAX)
        return false;
    HANDLE section = CreateFileMappingW(handle, NULL, PAGE_READONLY, 0, 0, NULL);
    if (!section)
        return false;
    *mapping = (ctck_mapping){MapViewOfFile(section, FILE_MAP_READ, 0, 0, (size_t)size.QuadPart),
                              (size_t)size.QuadPart};
    CloseHandle(section);
    return mapping->data != NULL;
}

void ctck_unmap_file(ctck_mapping mapping) { UnmapViewOfFile(mapping.data); }

void *ctck_map_pages(size_t bytes) {
    return VirtualAlloc(NULL, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

void ctck_unmap_pages(void *pages, size_t bytes) {
    (void)bytes;
    VirtualFree(pages, 0, MEM_RELEASE);
}

void ctck_ask_for_huge_pages(const void *block, size_t bytes) { (void)block, (void)bytes; }
