/* The library's own threads. They sleep between calls, and the child of a fork starts new ones. */
#pragma once

#include <stdint.h>

/* Runs task(argument, 0) on this thread, and offers the indices up to `count` to the pool. Those
 * that no thread has taken by the time index 0 returns are never run. */
void ctck_pool_offer(int32_t count, void (*task)(void *argument, int32_t index), void *argument);
