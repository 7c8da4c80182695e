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

static void lock_pool(void) { ctck_lock(&pool.lock); }
static void unlock_pool(void) { ctck_unlock(&pool.lock); }

/* The child has none of the parent's threads, and none of their offers. */
static void forget_threads(void) {
    pool.offered = pool.finished = (ctck_condition)CONDITION_INIT;
    pool.offers = NULL;
    pool.threads = 0;
    unlock_pool();
}

static void watch_forks(void) { ctck_around_forks(lock_pool, unlock_pool, forget_threads); }

static void serve(void) {
    lock_pool();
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
        unlock_pool();
        open->task(open->argument, index);
        lock_pool();
        if (--open->running == 0)
            ctck_wake_all(&pool.finished);
    }
}

void ctck_pool_offer(int32_t count, void (*task)(void *argument, int32_t index), void *argument) {
    RUN_ONCE(watch_forks);

    lock_pool();
    offer ours = {
        .next = pool.offers, .task = task, .argument = argument, .count = count, .taken = 1};
    pool.offers = &ours;
    /* A thread that cannot start only costs speed. */
    while (pool.threads < count - 1 && ctck_start_thread(serve))
        pool.threads++;
    unlock_pool();
    for (int32_t i = 1; i < count; i++)
        ctck_wake_one(&pool.offered);

    task(argument, 0);

    for (spin wait = {0}; ours.running && keep_spinning(&wait);) {
    }
    lock_pool();
    offer **link = &pool.offers;
    while (*link != &ours)
        link = &(*link)->next;
    *link = ours.next;
    while (ours.running)
        ctck_wait(&pool.finished, &pool.lock);
    unlock_pool();
}
