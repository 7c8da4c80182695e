/* The workers of one call, and the loops that they share.
 *
 * A loop's tasks are claimed in order, by its owner and by idle workers. A task may wait only for
 * an earlier task of its own loop, which has therefore started. So one worker can finish alone,
 * and nothing deadlocks on a busy pool or on a parallel-for that runs its tasks one by one.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "ctckit.h"

typedef struct ctck_team ctck_team;

/* Calls lead(team, argument) once, with up to `workers` - 1 others at hand for its loops. All run
 * in the floating-point mode that the kernels expect. */
ctck_status ctck_team_run(const ctck_context *context, int64_t workers,
                          void (*lead)(ctck_team *team, void *argument), void *argument);

/* `worker` is below the loop's width, and no two running tasks of a loop share one. */
typedef void ctck_task(void *argument, int64_t index, int64_t worker);

/* Runs tasks [0, count) on up to `width` workers. Loops nest. After a cancel, no task starts. */
void ctck_team_for(ctck_team *team, int64_t count, int64_t width, ctck_task *task, void *argument);

/* Something that a loop's tasks use one after another. It starts at zero, and fills a cache line.
 */
typedef struct {
    _Alignas(64) atomic_int_fast64_t index;
} ctck_turn;

/* Waits until all tasks before `index` have passed the turn on. False after a cancel. */
bool ctck_team_await(ctck_team *team, ctck_turn *turn, int64_t index);

static inline void pass_turn(ctck_turn *turn, int64_t index) {
    atomic_store_explicit(&turn->index, index + 1, memory_order_release);
}

/* Asks the caller whether to stop. */
bool ctck_team_poll(ctck_team *team);

/* Whether a poll has said so. */
bool ctck_team_cancelled(const ctck_team *team);
