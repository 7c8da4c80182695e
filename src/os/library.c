#include "os/library.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void *ctck_open_library(const char *path) { return dlopen(path, RTLD_NOW); }

void *ctck_open_library_beside_us(const char *file) {
    static char here;
    Dl_info self;
    const char *slash = dladdr(&here, &self) ? strrchr(self.dli_fname, '/') : NULL;
    char path[4096];
    bool beside = slash &&
                  snprintf(path, sizeof path, "%.*s/%s", (int)(slash - self.dli_fname),
                           self.dli_fname, file) < (int)sizeof path &&
                  access(path, F_OK) == 0;
    return ctck_open_library(beside ? path : file);
}

const void *ctck_library_symbol(void *library, const char *name) { return dlsym(library, name); }

const char *ctck_library_error(void) { return dlerror(); }
