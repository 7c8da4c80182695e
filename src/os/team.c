#include "os/team.h"

#include "base/status.h"
#include "os/pool.h"
#include "os/spin.h"
#include "os/threads.h"

/* A sleeping worker wakes this often to poll: it may be the only one that can see a cancel. */
enum { POLL_MILLISECONDS = 50 };

typedef struct loop {
    struct loop *next;
    ctck_task *task;
    void *argument;
    int64_t count, width, workers_joined, helpers;
    atomic_int_fast64_t claimed;
} loop;

struct ctck_team {
    const ctck_context *context;
    void (*lead)(ctck_team *team, void *argument);
    void *argument;
    bool alone;
    atomic_bool cancelled;

    ctck_mutex lock; /* Guards what follows, and a loop's workers and helpers. */
    ctck_condition changed;
    atomic_uint changes;
    loop *loops;
    bool started, finished;
};

bool ctck_team_cancelled(const ctck_team *team) {
    return atomic_load_explicit(&team->cancelled, memory_order_relaxed);
}

bool ctck_team_poll(ctck_team *team) {
    const ctck_context *context = team->context;
    if (context->cancelled && !ctck_team_cancelled(team) && context->cancelled(context->user))
        atomic_store(&team->cancelled, true);
    return ctck_team_cancelled(team);
}

static void announce(ctck_team *team) {
    team->changes++;
    ctck_wake_all(&team->changed);
}

/* Called with the lock held, and returns with it held, perhaps before anything has changed. */
static void wait_for_change(ctck_team *team) {
    unsigned seen = team->changes;
    ctck_unlock(&team->lock);
    ctck_team_poll(team);
    for (spin wait = {0}; team->changes == seen && keep_spinning(&wait);) {
    }
    ctck_lock(&team->lock);
    if (team->changes == seen)
        ctck_wait_at_most(&team->changed, &team->lock, POLL_MILLISECONDS);
}

static void run_tasks(const ctck_team *team, loop *shared, int64_t worker) {
    for (int64_t index; !ctck_team_cancelled(team) && (index = shared->claimed++) < shared->count;)
        shared->task(shared->argument, index, worker);
}

void ctck_team_for(ctck_team *team, int64_t count, int64_t width, ctck_task *task, void *argument) {
    if (team->alone || width < 2 || count < 2) {
        for (int64_t index = 0; index < count && !ctck_team_cancelled(team); index++)
            task(argument, index, 0);
        return;
    }
    loop ours = {
        .task = task, .argument = argument, .count = count, .width = width, .workers_joined = 1};
    ctck_lock(&team->lock);
    ours.next = team->loops;
    team->loops = &ours;
    announce(team);
    ctck_unlock(&team->lock);

    run_tasks(team, &ours, 0);

    ctck_lock(&team->lock);
    loop **link = &team->loops;
    while (*link != &ours)
        link = &(*link)->next;
    *link = ours.next;
    while (ours.helpers)
        wait_for_change(team);
    ctck_unlock(&team->lock);
}

bool ctck_team_await(ctck_team *team, ctck_turn *turn, int64_t index) {
    for (spin wait = {0}; atomic_load_explicit(&turn->index, memory_order_acquire) != index;) {
        if (ctck_team_cancelled(team))
            return false;
        if (!keep_spinning(&wait) && !ctck_team_poll(team))
            ctck_nap();
    }
    return true;
}

static void help_until_finished(ctck_team *team) {
    while (!team->finished) {
        loop *open = team->loops;
        while (open && (open->workers_joined == open->width || open->claimed >= open->count))
            open = open->next;
        if (!open) {
            wait_for_change(team);
            continue;
        }
        int64_t worker = open->workers_joined++;
        open->helpers++;
        ctck_unlock(&team->lock);
        run_tasks(team, open, worker);
        ctck_lock(&team->lock);
        if (--open->helpers == 0)
            announce(team);
    }
}

/* The first worker to arrive leads. */
static void work(void *argument, int32_t index) {
    (void)index;
    ctck_team *team = argument;
    float_mode before = enter_float_mode();
    ctck_lock(&team->lock);
    if (!team->started) {
        team->started = true;
        ctck_unlock(&team->lock);
        team->lead(team, team->argument);
        ctck_lock(&team->lock);
        team->finished = true;
        announce(team);
    }
    help_until_finished(team);
    ctck_unlock(&team->lock);
    leave_float_mode(before);
}

ctck_status ctck_team_run(const ctck_context *context, int64_t workers,
                          void (*lead)(ctck_team *team, void *argument), void *argument) {
    ctck_team team = {.context = context,
                      .lead = lead,
                      .argument = argument,
                      .alone = workers < 2,
                      .lock = MUTEX_INIT,
                      .changed = CONDITION_INIT};
    if (team.alone)
        work(&team, 0);
    else if (context->parallel_for)
        context->parallel_for(context->user, (int32_t)workers, work, &team);
    else
        ctck_pool_offer((int32_t)workers, work, &team);
    ctck_destroy_both(&team.changed, &team.lock);
    if (!team.finished)
        return FAIL(CTCK_ERROR_VALUE, "the context's parallel_for did not run its tasks");
    return team.cancelled ? FAIL(CTCK_ERROR_CANCELLED, "the call was cancelled") : CTCK_OK;
}
