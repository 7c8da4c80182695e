#include "os/machine.h"

#include <stdlib.h>

#include "base/sizes.h"
#include "os/environment.h"
#include "os/resources.h"

/* OMP_NUM_THREADS may be a list, of which the first entry counts. */
static int64_t count_in_environment(const char *name) {
    const char *text = environment_variable(name);
    return text ? strtoll(text, NULL, 10) : 0;
}

int64_t ctck_default_threads(void) {
    int64_t count = count_in_environment("CTCKIT_NUM_THREADS");
    if (count < 1)
        count = count_in_environment("OMP_NUM_THREADS");
    if (count < 1)
        count = ctck_usable_cpus();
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
    return (size_t)(proportion * (double)ctck_usable_memory());
}
