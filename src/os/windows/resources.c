#include "os/resources.h"

#include <windows.h>

size_t ctck_usable_memory(void) {
    MEMORYSTATUSEX status = {.dwLength = sizeof status};
    return GlobalMemoryStatusEx(&status) && status.ullTotalPhys < SIZE_MAX
               ? (size_t)status.ullTotalPhys
               : SIZE_MAX;
}

/* A mask covers one group of up to 64 CPUs. A process whose threads span groups has none. */
int64_t ctck_usable_cpus(void) {
    DWORD_PTR ours, all;
    if (GetProcessAffinityMask(GetCurrentProcess(), &ours, &all) && ours)
        return __builtin_popcountll(ours);
    return max(GetActiveProcessorCount(ALL_PROCESSOR_GROUPS), 1);
}
