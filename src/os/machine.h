/* How many CPUs and how much memory this process may use. */
#pragma once

#include <stddef.h>
#include <stdint.h>

int64_t ctck_default_threads(void);

/* The machine's memory, or the container's limit if that is less. Read once. */
size_t ctck_machine_memory(void);

/* The least memory limit on the control groups that `membership` lists, in the format of
 * /proc/self/cgroup, and on their ancestors under the mount `root`. SIZE_MAX if there is none. */
size_t ctck_cgroup_limit(const char *membership, const char *root);

/* The limit on workspace where the caller sets none. */
#define DEFAULT_MEMORY_PROPORTION 0.6
size_t ctck_share_of_memory(double proportion);
