#include "os/library.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/status.h"
#include "os/environment.h"

static void *open_beside_us(const char *file) {
    static char here;
    Dl_info self;
    const char *slash = dladdr(&here, &self) ? strrchr(self.dli_fname, '/') : NULL;
    char path[4096];
    bool beside = slash &&
                  snprintf(path, sizeof path, "%.*s/%s", (int)(slash - self.dli_fname),
                           self.dli_fname, file) < (int)sizeof path &&
                  access(path, F_OK) == 0;
    return dlopen(beside ? path : file, RTLD_NOW);
}

const void *ctck_load_symbol(const char *variable, const char *file, const char *symbol) {
    const char *named = environment_variable(variable);
    void *library = named ? dlopen(named, RTLD_NOW) : open_beside_us(file);
    const void *address = library ? dlsym(library, symbol) : NULL;
    if (!address)
        ctck_set_message("%s", dlerror());
    return address;
}
