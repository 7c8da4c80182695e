#include "os/resources.h"

#include <sched.h>
#include <unistd.h>

#include "base/sizes.h"
#include "os/posix/cgroup.h"
#include "os/threads.h"

/* The container's limits, and the machine's memory, are read once. */
static ctck_cgroup_limits limits;

static void read_limits(void) {
    limits = ctck_read_cgroup_limits("/proc/self/cgroup", "/sys/fs/cgroup");
    int64_t pages = sysconf(_SC_PHYS_PAGES);
    if (pages > 0)
        limits.memory = min64(limits.memory, pages * sysconf(_SC_PAGESIZE));
}

size_t ctck_usable_memory(void) {
    RUN_ONCE(read_limits);
    return (uint64_t)limits.memory < SIZE_MAX ? (size_t)limits.memory : SIZE_MAX;
}

int64_t ctck_usable_cpus(void) {
    RUN_ONCE(read_limits);
#ifdef __linux__
    cpu_set_t cpus;
    if (sched_getaffinity(0, sizeof cpus, &cpus) == 0)
        return min64(CPU_COUNT(&cpus), limits.cpus);
#endif
    return min64(max64(sysconf(_SC_NPROCESSORS_ONLN), 1), limits.cpus);
}
