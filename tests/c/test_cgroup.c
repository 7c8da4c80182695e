/* A container's limits, read from made-up trees of control groups. */
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "check.h"
#include "os/posix/cgroup.h"

#define NONE INT64_MAX

static void write_file(const char *path, const char *text) {
    char folder[100];
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        (void)snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
        mkdir(folder, 0700);
    }
    FILE *file = fopen(path, "w");
    CHECK(file && fputs(text, file) >= 0 && fclose(file) == 0, "cannot write %s", path);
}

static void expect(const char *root, const char *membership, int64_t memory, int64_t cpus) {
    write_file("cgroups/membership", membership);
    ctck_cgroup_limits found = ctck_read_cgroup_limits("cgroups/membership", root);
    CHECK(found.memory == memory && found.cpus == cpus,
          "%" PRId64 " bytes and %" PRId64 " CPUs under %s for %s", found.memory, found.cpus, root,
          membership);
}

static void version_2(void) {
    write_file("cgroups/2/pod/memory.max", "5000\n");
    write_file("cgroups/2/pod/cpu.max", "400000 100000\n");
    write_file("cgroups/2/pod/free/memory.max", "max\n");
    write_file("cgroups/2/pod/free/cpu.max", "max 100000\n");
    write_file("cgroups/2/pod/wide/cpu.max", "900000 100000\n");
    write_file("cgroups/2/pod/a:b/cpu.max", "125000 50000\n");
    write_file("cgroups/2/pod/tiny/cpu.max", "1000 100000\n");
    expect("cgroups/2", "0::/\n", NONE, NONE);
    expect("cgroups/2", "0::/pod/free\n", 5000, 4);
    expect("cgroups/2", "0::/pod/wide\n", 5000, 4);
    expect("cgroups/2", "0::/pod/a:b", 5000, 3);
    expect("cgroups/2", "1:name=systemd:/\n0::/pod/tiny\n", 5000, 1);
    expect("cgroups/2", "0::/podium\n", NONE, NONE);
    expect("cgroups/2/pod", "0::/\n", 5000, 4); /* From inside its namespace. */
}

static void version_1(void) {
    write_file("cgroups/1/memory/memory.limit_in_bytes", "7000\n");
    write_file("cgroups/1/cpu/cpu.cfs_quota_us", "-1\n");
    write_file("cgroups/1/cpu/cpu.cfs_period_us", "100000\n");
    write_file("cgroups/1/cpu/job/cpu.cfs_quota_us", "150000\n");
    write_file("cgroups/1/cpu/job/cpu.cfs_period_us", "100000\n");
    expect("cgroups/1", "4:memory:/hidden/by/the/container\n1:cpu:/\n0::/\n", 7000, NONE);
    expect("cgroups/1", "3:cpuset:/\n2:cpu,cpuacct:/job/step\n0::/\n", NONE, 2);
    expect("cgroups/1", "12:cpuacct,cpu:/job\n", NONE, 2);
    expect("cgroups/1", "3:cpuset:/job\n2:cpuacct:/job\n1:cpu:/\n", NONE, NONE);
}

static void unreadable(void) {
    write_file("cgroups/broken/cpu.max", "200000\n");
    expect("cgroups/broken", "0::/\n", NONE, NONE);
    expect("cgroups/absent", "0::/pod\n", NONE, NONE);
    expect("cgroups/2/pod", "", NONE, NONE);
    expect("cgroups/2/pod", "0:\n:cpu", NONE, NONE);
}

int main(void) {
    start_test();
    version_2();
    version_1();
    unreadable();
    return 0;
}
