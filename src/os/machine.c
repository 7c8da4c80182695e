#include "os/machine.h"

#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/sizes.h"
#include "os/cgroup.h"
#include "os/environment.h"
#include "os/once.h"

static size_t memory_limit;
static int64_t cpu_quota;

static void read_limits(void) {
    ctck_cgroup_limits limits = ctck_read_cgroup_limits("/proc/self/cgroup", "/sys/fs/cgroup");
    size_t installed = size_times((size_t)sysconf(_SC_PAGESIZE), sysconf(_SC_PHYS_PAGES));
    memory_limit = (uint64_t)limits.memory < installed ? (size_t)limits.memory : installed;
    cpu_quota = limits.cpus;
}

/* OMP_NUM_THREADS may be a list, of which the first entry counts. */
static int64_t count_in_environment(const char *name) {
    const char *text = environment_variable(name);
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
    if (count < 1) {
        RUN_ONCE(read_limits);
        count = min64(usable_cpus(), cpu_quota);
    }
    return min64(count, MAX_THREADS);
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

size_t ctck_share_of_memory(double proportion) {
    RUN_ONCE(read_limits);
    return (size_t)(proportion * (double)memory_limit);
}
