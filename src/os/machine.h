/* How many threads and how much memory a call takes. */
#pragma once

#include "ctckit.h"

/* As the header says at ctck_get_info. */
int64_t ctck_default_threads(void);

/* The context's number of threads, or the default. */
int64_t ctck_context_threads(const ctck_context *context);

/* As many of those as are worth waking for this much work, and at least 1. */
int64_t ctck_workers_worth(const ctck_context *context, double seconds);

/* The limit on workspace where the caller sets none. */
#define DEFAULT_MEMORY_PROPORTION 0.6

/* Of the machine's memory, or of the container's limit if that is less. */
size_t ctck_share_of_memory(double proportion);
