#include "os/team.h"

#include <pthread.h>

#include "base/sizes.h"
#include "base/status.h"
#include "os/pool.h"
#include "os/spin.h"

/* A sleeping worker wakes this often to poll: it may be the only one that can see a cancel. */
#define POLL_NANOSECONDS 50000000L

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

    pthread_mutex_t lock; /* Guards what follows, and a loop's workers and helpers. */
    pthread_cond_t changed;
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
    pthread_cond_broadcast(&team->changed);
}

/* Called with the lock held, and returns with it held, perhaps before anything has changed. */
static void wait_for_change(ctck_team *team) {
    unsigned seen = team->changes;
    pthread_mutex_unlock(&team->lock);
    ctck_team_poll(team);
    for (spin wait = {0}; team->changes == seen && keep_spinning(&wait);) {
    }
    pthread_mutex_lock(&team->lock);
    if (team->changes != seen)
        return;
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += POLL_NANOSECONDS;
    until.tv_sec += until.tv_nsec / 1000000000L;
    until.tv_nsec %= 1000000000L;
    pthread_cond_timedwait(&team->changed, &team->lock, &until);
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
    pthread_mutex_lock(&team->lock);
    ours.next = team->loops;
    team->loops = &ours;
    announce(team);
    pthread_mutex_unlock(&team->lock);

    run_tasks(team, &ours, 0);

    pthread_mutex_lock(&team->lock);
    loop **link = &team->loops;
    while (*link != &ours)
        link = &(*link)->next;
    *link = ours.next;
    while (ours.helpers)
        wait_for_change(team);
    pthread_mutex_unlock(&team->lock);
}

bool ctck_team_await(ctck_team *team, ctck_turn *turn, int64_t index) {
    for (spin wait = {0}; atomic_load_explicit(&turn->index, memory_order_acquire) != index;) {
        if (ctck_team_cancelled(team))
            return false;
        if (!keep_spinning(&wait) && !ctck_team_poll(team))
            nanosleep(&(struct timespec){.tv_nsec = 20000}, NULL);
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
        pthread_mutex_unlock(&team->lock);
        run_tasks(team, open, worker);
        pthread_mutex_lock(&team->lock);
        if (--open->helpers == 0)
            announce(team);
    }
}

/* The first worker to arrive leads. */
static void work(void *argument, int32_t index) {
    (void)index;
    ctck_team *team = argument;
    float_mode before = enter_float_mode();
    pthread_mutex_lock(&team->lock);
    if (!team->started) {
        team->started = true;
        pthread_mutex_unlock(&team->lock);
        team->lead(team, team->argument);
        pthread_mutex_lock(&team->lock);
        team->finished = true;
        announce(team);
    }
    help_until_finished(team);
    pthread_mutex_unlock(&team->lock);
    leave_float_mode(before);
}

ctck_status ctck_team_run(const ctck_context *context, int64_t workers,
                          void (*lead)(ctck_team *team, void *argument), void *argument) {
    ctck_team team = {.context = context,
                      .lead = lead,
                      .argument = argument,
                      .alone = workers < 2,
                      .lock = PTHREAD_MUTEX_INITIALIZER,
                      .changed = PTHREAD_COND_INITIALIZER};
    if (team.alone)
        work(&team, 0);
    else if (context->parallel_for)
        context->parallel_for(context->user, (int32_t)workers, work, &team);
    else
        ctck_pool_offer((int32_t)workers, work, &team);
    pthread_cond_destroy(&team.changed);
    pthread_mutex_destroy(&team.lock);
    if (!team.finished)
        return FAIL(CTCK_ERROR_VALUE, "the context's parallel_for did not run its tasks");
    return team.cancelled ? FAIL(CTCK_ERROR_CANCELLED, "the call was cancelled") : CTCK_OK;
}
