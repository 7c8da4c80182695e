#include "os/pool.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#include "os/spin.h"
#include "os/threads.h"

typedef struct offer {
    struct offer *next;
    void (*task)(void *argument, int32_t index);
    void *argument;
    int32_t count, taken;
    atomic_int_fast64_t running;
} offer;

static struct {
    ctck_mutex lock;
    ctck_condition offered, finished;
    offer *offers;
    int32_t threads;
} pool = {MUTEX_INIT, CONDITION_INIT, CONDITION_INIT, NULL, 0};

/* The child has none of the parent's threads, which may have held the lock or waited for it. */
static void forget_threads(void) {
    pool.lock = (ctck_mutex)MUTEX_INIT;
    pool.offered = pool.finished = (ctck_condition)CONDITION_INIT;
    pool.offers = NULL;
    pool.threads = 0;
}

static void watch_forks(void) { ctck_after_forks(forget_threads); }

static void serve(void) {
    ctck_lock(&pool.lock);
    for (;;) {
        offer *open = pool.offers;
        while (open && open->taken == open->count)
            open = open->next;
        if (!open) {
            ctck_wait(&pool.offered, &pool.lock);
            continue;
        }
        int32_t index = open->taken++;
        open->running++;
        ctck_unlock(&pool.lock);
        open->task(open->argument, index);
        ctck_lock(&pool.lock);
        if (--open->running == 0)
            ctck_wake_all(&pool.finished);
    }
}

void ctck_pool_offer(int32_t count, void (*task)(void *argument, int32_t index), void *argument) {
    RUN_ONCE(watch_forks);

    ctck_lock(&pool.lock);
    offer ours = {
        .next = pool.offers, .task = task, .argument = argument, .count = count, .taken = 1};
    pool.offers = &ours;
    /* A thread that cannot start only costs speed. */
    while (pool.threads < count - 1 && ctck_start_thread(serve))
        pool.threads++;
    ctck_unlock(&pool.lock);
    for (int32_t i = 1; i < count; i++)
        ctck_wake_one(&pool.offered);

    task(argument, 0);

    for (spin wait = {0}; ours.running && keep_spinning(&wait);) {
    }
    ctck_lock(&pool.lock);
    offer **link = &pool.offers;
    while (*link != &ours)
        link = &(*link)->next;
    *link = ours.next;
    while (ours.running)
        ctck_wait(&pool.finished, &pool.lock);
    ctck_unlock(&pool.lock);
}
