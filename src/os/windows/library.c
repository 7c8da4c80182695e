#include "os/library.h"

#include <stdlib.h>
#include <wchar.h>
#include <windows.h>

#include "base/status.h"

enum { NAME_LENGTH = 100, PATH_LENGTH = 2048 };

/* The search leaves out the current folder, where anyone may have put a file. */
static HMODULE open_beside_us(const wchar_t *file) {
    static wchar_t here;
    wchar_t path[PATH_LENGTH + NAME_LENGTH] = L"";
    HMODULE self, library = NULL;
    if (GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, &here, &self))
        GetModuleFileNameW(self, path, PATH_LENGTH);
    wchar_t *slash = wcsrchr(path, L'\\');
    if (slash) {
        wcscpy(slash + 1, file);
        library = LoadLibraryW(path);
    }
    return library ? library : LoadLibraryExW(file, NULL, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
}

static const wchar_t *widen(const char *name, wchar_t wide[NAME_LENGTH]) {
    return MultiByteToWideChar(CP_UTF8, 0, name, -1, wide, NAME_LENGTH) ? wide : L"";
}

const void *ctck_load_symbol(const char *variable, const char *file, const char *symbol) {
    wchar_t wide[NAME_LENGTH];
    const wchar_t *named = _wgetenv(widen(variable, wide));
    HMODULE library = named ? LoadLibraryW(named) : open_beside_us(widen(file, wide));
    const void *address = library ? (const void *)GetProcAddress(library, symbol) : NULL;
    if (!address)
        ctck_set_message("%s: Windows error %lu", named ? variable : file, GetLastError());
    return address;
}
