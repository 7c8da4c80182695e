#include "os/pool.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "base/sizes.h"
#include "os/once.h"
#include "os/spin.h"

typedef struct offer {
    struct offer *next;
    void (*task)(void *argument, int32_t index);
    void *argument;
    int32_t count, taken;
    atomic_int_fast64_t running;
} offer;

static struct {
    pthread_mutex_t lock;
    pthread_cond_t offered, finished;
    offer *offers;
    int32_t threads;
} pool = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, PTHREAD_COND_INITIALIZER, NULL, 0};

static void lock_pool(void) { pthread_mutex_lock(&pool.lock); }
static void unlock_pool(void) { pthread_mutex_unlock(&pool.lock); }

/* The child has none of the parent's threads, and none of their offers. */
static void forget_threads(void) {
    pthread_cond_init(&pool.offered, NULL);
    pthread_cond_init(&pool.finished, NULL);
    pool.offers = NULL;
    pool.threads = 0;
    unlock_pool();
}

static void watch_forks(void) { pthread_atfork(lock_pool, unlock_pool, forget_threads); }

static void *serve(void *unused) {
    lock_pool();
    for (;;) {
        offer *open = pool.offers;
        while (open && open->taken == open->count)
            open = open->next;
        if (!open) {
            pthread_cond_wait(&pool.offered, &pool.lock);
            continue;
        }
        int32_t index = open->taken++;
        open->running++;
        unlock_pool();
        open->task(open->argument, index);
        lock_pool();
        if (--open->running == 0)
            pthread_cond_broadcast(&pool.finished);
    }
    return unused;
}

/* A thread that cannot start only costs speed. Ours take no signals meant for the program. */
static void grow(int32_t threads) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    for (pthread_t thread; pool.threads < threads; pool.threads++) {
        if (pthread_create(&thread, NULL, serve, NULL) != 0)
            break;
        pthread_detach(thread);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void ctck_pool_offer(int32_t count, void (*task)(void *argument, int32_t index), void *argument) {
    RUN_ONCE(watch_forks);

    lock_pool();
    offer ours = {
        .next = pool.offers, .task = task, .argument = argument, .count = count, .taken = 1};
    pool.offers = &ours;
    if (pool.threads < count - 1)
        grow(count - 1);
    unlock_pool();
    for (int32_t i = 1; i < count; i++)
        pthread_cond_signal(&pool.offered);

    task(argument, 0);

    for (spin wait = {0}; ours.running && keep_spinning(&wait);) {
    }
    lock_pool();
    offer **link = &pool.offers;
    while (*link != &ours)
        link = &(*link)->next;
    *link = ours.next;
    while (ours.running)
        pthread_cond_wait(&pool.finished, &pool.lock);
    unlock_pool();
}
