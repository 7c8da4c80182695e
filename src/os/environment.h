/* Environment variables. */
#pragma once

#include <stdlib.h>

/* Null if it is unset or empty. */
static inline const char *environment_variable(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}
