#include "os/posix/cgroup.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/sizes.h"

enum { PATH_BYTES = 1024 };

/* Not stdio, which allocates. An unreadable file is empty. */
static void read_text(const char *path, char *text, size_t capacity) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = file < 0 ? 0 : read(file, text, capacity - 1);
    text[length > 0 ? length : 0] = 0;
    if (file >= 0)
        close(file);
}

/* A file's first or second number. No limit is written "max" or -1, and gives 0 or less. */
static int64_t number_in(const char *folder, const char *file, int index) {
    char path[PATH_BYTES + 32], text[64], *rest;
    (void)snprintf(path, sizeof path, "%s/%s", folder, file);
    read_text(path, text, sizeof text);
    int64_t first = strtoll(text, &rest, 10);
    return index ? strtoll(rest, NULL, 10) : first;
}

static int64_t memory_of(const char *folder, int version) {
    return number_in(folder, version == 1 ? "memory.limit_in_bytes" : "memory.max", 0);
}

static int64_t cpus_of(const char *folder, int version) {
    int64_t quota = number_in(folder, version == 1 ? "cpu.cfs_quota_us" : "cpu.max", 0);
    int64_t period =
        version == 1 ? number_in(folder, "cpu.cfs_period_us", 0) : number_in(folder, "cpu.max", 1);
    return quota > 0 && period > 0 ? (quota - 1) / period + 1 : 0;
}

/* Lines are like "4:cpu,cpuacct:/group". That of version 2 has the empty controller. */
static const char *group_of(const char *lines, const char *controller) {
    for (const char *at = lines; (at = strchr(at, ':')); at += strcspn(at, "\n")) {
        const char *group = at + 1 + strcspn(at + 1, ":\n");
        while (*group == ':' && at < group) {
            size_t length = strcspn(++at, ",:");
            if (length == strlen(controller) && !strncmp(at, controller, length))
                return group + 1;
            at += length;
        }
    }
    return NULL;
}

/* A container often sees its own group at the root, and nothing at the path that it is told. */
static int64_t least_limit(const char *lines, const char *root, const char *controller,
                           int64_t (*limit_of)(const char *folder, int version)) {
    int version = group_of(lines, controller) ? 1 : 2;
    const char *mount = version == 1 ? controller : "", *group = group_of(lines, mount);
    int64_t least = INT64_MAX;
    for (int length = group ? (int)strcspn(group, "\n") : -1; length >= 0; length--) {
        if (group[length] && group[length] != '\n' && group[length] != '/')
            continue;
        char folder[PATH_BYTES];
        (void)snprintf(folder, sizeof folder, "%s/%s%.*s", root, mount, length, group);
        int64_t limit = limit_of(folder, version);
        least = limit > 0 ? min64(limit, least) : least;
    }
    return least;
}

ctck_cgroup_limits ctck_read_cgroup_limits(const char *membership, const char *root) {
    char lines[4096];
    read_text(membership, lines, sizeof lines);
    return (ctck_cgroup_limits){.memory = least_limit(lines, root, "memory", memory_of),
                                .cpus = least_limit(lines, root, "cpu", cpus_of)};
}
