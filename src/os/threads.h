/* Threads, locks and the clock, as each system has them. */
#pragma once

#include <stdbool.h>

#ifdef _WIN32
/* Each is the system's type of one pointer, without the macros that <windows.h> would bring. */
typedef struct {
    void *state;
} ctck_mutex, ctck_condition, ctck_once;
#define MUTEX_INIT {0}
#define CONDITION_INIT {0}
#define ONCE_INIT {0}
#else
#include <pthread.h>
typedef pthread_mutex_t ctck_mutex;
typedef pthread_cond_t ctck_condition;
typedef pthread_once_t ctck_once;
#define MUTEX_INIT PTHREAD_MUTEX_INITIALIZER
#define CONDITION_INIT PTHREAD_COND_INITIALIZER
#define ONCE_INIT PTHREAD_ONCE_INIT
#endif

void ctck_lock(ctck_mutex *mutex);
void ctck_unlock(ctck_mutex *mutex);

/* Both sleep with the mutex released, and may wake early. The second takes under a second. */
void ctck_wait(ctck_condition *condition, ctck_mutex *mutex);
void ctck_wait_at_most(ctck_condition *condition, ctck_mutex *mutex, int milliseconds);

void ctck_wake_one(ctck_condition *condition);
void ctck_wake_all(ctck_condition *condition);
void ctck_destroy_both(ctck_condition *condition, ctck_mutex *mutex);

/* The first thread to arrive runs the function, while the others wait. */
void ctck_run_once(ctck_once *once, void (*function)(void));

#define RUN_ONCE(function)                                                                         \
    do {                                                                                           \
        static ctck_once once_ = ONCE_INIT;                                                        \
        ctck_run_once(&once_, function);                                                           \
    } while (0)

/* The thread runs until the process ends, and takes no signals meant for the program. */
bool ctck_start_thread(void (*serve)(void));

/* Has the child of each later fork call the function, on systems that fork. */
void ctck_after_forks(void (*in_child)(void));

/* Offers this core to another thread. */
void ctck_yield(void);

/* The same, or a sleep of some microseconds where the system has one so short. */
void ctck_nap(void);

/* From a monotonic clock. */
double ctck_seconds_now(void);
