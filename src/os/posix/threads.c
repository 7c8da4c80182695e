#include "os/threads.h"

#include <sched.h>
#include <signal.h>
#include <time.h>

void ctck_lock(ctck_mutex *mutex) { pthread_mutex_lock(mutex); }
void ctck_unlock(ctck_mutex *mutex) { pthread_mutex_unlock(mutex); }

void ctck_wait(ctck_condition *condition, ctck_mutex *mutex) {
    pthread_cond_wait(condition, mutex);
}

void ctck_wait_at_most(ctck_condition *condition, ctck_mutex *mutex, int milliseconds) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += milliseconds * 1000000L;
    until.tv_sec += until.tv_nsec / 1000000000L;
    until.tv_nsec %= 1000000000L;
    pthread_cond_timedwait(condition, mutex, &until);
}

void ctck_wake_one(ctck_condition *condition) { pthread_cond_signal(condition); }
void ctck_wake_all(ctck_condition *condition) { pthread_cond_broadcast(condition); }

void ctck_destroy_both(ctck_condition *condition, ctck_mutex *mutex) {
    pthread_cond_destroy(condition);
    pthread_mutex_destroy(mutex);
}

void ctck_run_once(ctck_once *once, void (*function)(void)) { pthread_once(once, function); }

static void *call(void *function) {
    ((void (*)(void))function)();
    return NULL;
}

bool ctck_start_thread(void (*serve)(void)) {
    sigset_t blocked, before;
    pthread_t thread;
    sigfillset(&blocked);
    /* A fault with a blocked signal skips the program's handler, and on macOS repeats for ever. */
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGILL);
    sigdelset(&blocked, SIGFPE);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    bool started = pthread_create(&thread, NULL, call, (void *)serve) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started)
        pthread_detach(thread);
    return started;
}

void ctck_after_forks(void (*in_child)(void)) { pthread_atfork(NULL, NULL, in_child); }

void ctck_yield(void) { sched_yield(); }
void ctck_nap(void) { nanosleep(&(struct timespec){.tv_nsec = 20000}, NULL); }

double ctck_seconds_now(void) {
    struct timespec now;
#ifdef __APPLE__
    /* Its CLOCK_MONOTONIC counts whole microseconds, and a small plan takes about one. */
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
#else
    clock_gettime(CLOCK_MONOTONIC, &now);
#endif
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
