/* Waiting awake, for about as long as it would take to sleep and be woken. */
#pragma once

#include <stdbool.h>

#include "os/threads.h"
#include "simd/cpu.h"

#define SPIN_SECONDS 200e-6

typedef struct {
    unsigned turns;
    double since;
} spin;

/* One turn of a wait. False once it is time to sleep. It yields, as the thread that it waits for
 * may need this core. */
static inline bool keep_spinning(spin *wait) {
    cpu_relax();
    if (++wait->turns % 64)
        return true;
    ctck_yield();
    if (wait->since == 0)
        wait->since = ctck_seconds_now();
    return ctck_seconds_now() - wait->since < SPIN_SECONDS;
}
