/* What the system allows this process. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* In bytes: the machine's, or the container's limit if that is less. */
size_t ctck_usable_memory(void);

/* Those that it may run on now, within the container's quota. At least 1. */
int64_t ctck_usable_cpus(void);
