#include "os/machine.h"

#include <fcntl.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/sizes.h"

/* OMP_NUM_THREADS may be a list, of which the first entry counts. */
static int64_t count_in_environment(const char *name) {
    const char *text = getenv(name);
    return text ? strtoll(text, NULL, 10) : 0;
}

static int64_t usable_cpus(void) {
#ifdef __linux__
    cpu_set_t cpus;
    if (sched_getaffinity(0, sizeof cpus, &cpus) == 0)
        return CPU_COUNT(&cpus);
#endif
    return max64(sysconf(_SC_NPROCESSORS_ONLN), 1);
}

int64_t ctck_default_threads(void) {
    int64_t count = count_in_environment("CTCKIT_NUM_THREADS");
    if (count < 1)
        count = count_in_environment("OMP_NUM_THREADS");
    return min64(count < 1 ? usable_cpus() : count, MAX_THREADS);
}

int64_t ctck_context_threads(const ctck_context *context) {
    return context->threads ? context->threads : ctck_default_threads();
}

int64_t ctck_workers_worth(const ctck_context *context, double seconds) {
    double worth = seconds / 50e-6;
    return worth < 2 ? 1
                     : min64(ctck_context_threads(context),
                             worth < MAX_THREADS ? (int64_t)worth : MAX_THREADS);
}

/* Not stdio, which allocates. An unreadable file is empty. */
static void read_text(const char *path, char *text, size_t capacity) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = file < 0 ? 0 : read(file, text, capacity - 1);
    text[length > 0 ? length : 0] = 0;
    if (file >= 0)
        close(file);
}

static size_t least_limit(const char *root, const char *controller, const char *group,
                          const char *file) {
    size_t least = SIZE_MAX;
    for (int length = (int)strcspn(group, "\n"); length >= 0; length--) {
        if (group[length] && group[length] != '\n' && group[length] != '/')
            continue;
        char path[1024], text[32];
        (void)snprintf(path, sizeof path, "%s%s%.*s/%s", root, controller, length, group, file);
        read_text(path, text, sizeof text);
        unsigned long long limit = strtoull(text, NULL, 10); /* "max" reads as 0. */
        if (limit && limit < least)
            least = (size_t)limit;
    }
    return least;
}

size_t ctck_cgroup_limit(const char *membership, const char *root) {
    const char *v1 = strstr(membership, ":memory:"), *v2 = strstr(membership, "0::");
    if (v1)
        return least_limit(root, "/memory", v1 + strlen(":memory:"), "memory.limit_in_bytes");
    return v2 ? least_limit(root, "", v2 + strlen("0::"), "memory.max") : SIZE_MAX;
}

size_t ctck_machine_memory(void) {
    static atomic_size_t known;
    size_t bytes = atomic_load(&known);
    if (!bytes) {
        char membership[4096];
        read_text("/proc/self/cgroup", membership, sizeof membership);
        size_t limit = ctck_cgroup_limit(membership, "/sys/fs/cgroup");
        bytes = size_times((size_t)sysconf(_SC_PAGESIZE), sysconf(_SC_PHYS_PAGES));
        bytes = limit < bytes ? limit : bytes;
        atomic_store(&known, bytes);
    }
    return bytes;
}

size_t ctck_share_of_memory(double proportion) {
    return (size_t)(proportion * (double)ctck_machine_memory());
}
