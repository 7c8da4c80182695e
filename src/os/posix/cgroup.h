/* The limits that Linux's control groups, of version 1 or 2, put on a container. */
#pragma once

#include <stdint.h>

/* Each is the least over the process's group and its ancestors, or INT64_MAX if none has one. */
typedef struct {
    int64_t memory; /* In bytes. */
    int64_t cpus;   /* The quota of processor time, rounded up to whole CPUs. */
} ctck_cgroup_limits;

/* `membership` is the path of a file like /proc/self/cgroup, and `root` where groups are mounted.
 */
ctck_cgroup_limits ctck_read_cgroup_limits(const char *membership, const char *root);
