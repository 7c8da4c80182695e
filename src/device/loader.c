/* Finds the CUDA back end, once. */
#include <stdio.h>
#include <string.h>

#include "base/status.h"
#include "device/gpu.h"
#include "os/library.h"
#include "os/threads.h"

#define ABSENT "ctckit has no CUDA back end here: "

#ifdef __linux__

#define LIBRARY "libctckit_cuda.so"

static const ctck_backend *loaded;
static char cause[512];

#define GIVE_UP(...) (void)snprintf(cause, sizeof cause, __VA_ARGS__)

static void load(void) {
    const ctck_backend *backend = ctck_load_symbol("CTCKIT_CUDA_LIBRARY", LIBRARY, BACKEND_SYMBOL);
    if (!backend) {
        GIVE_UP(ABSENT "install the CUDA toolkit, 12.1 or later, and install ctckit again from "
                       "source with nvcc on the PATH (%s)",
                ctck_error_message());
        return;
    }
    if (strcmp(backend->version, CTCK_VERSION) != 0) {
        GIVE_UP(LIBRARY " is of ctckit %s, and this is " CTCK_VERSION ": install ctckit again",
                backend->version);
        return;
    }
    const char *error = backend->probe();
    if (error)
        GIVE_UP("no GPU can be used: %s", error);
    else
        loaded = backend;
}

ctck_status ctck_load_backend(const ctck_backend **backend) {
    RUN_ONCE(load);
    *backend = loaded;
    return loaded ? CTCK_OK : FAIL(CTCK_ERROR_DEVICE, "%s", cause);
}

#else

/* No file is tried: macOS would search the current folder, where anyone may have put one. */
ctck_status ctck_load_backend(const ctck_backend **backend) {
    *backend = NULL;
    return FAIL(CTCK_ERROR_DEVICE,
                ABSENT "it is made for Linux, so install ctckit there, or on Windows under WSL");
}

#endif
