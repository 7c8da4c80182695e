#include "os/threads.h"

#include <process.h>
#include <windows.h>

_Static_assert(sizeof(SRWLOCK) == sizeof(ctck_mutex) &&
                   sizeof(CONDITION_VARIABLE) == sizeof(ctck_condition) &&
                   sizeof(INIT_ONCE) == sizeof(ctck_once),
               "os/threads.h stands in for these");

void ctck_lock(ctck_mutex *mutex) { AcquireSRWLockExclusive((SRWLOCK *)mutex); }
void ctck_unlock(ctck_mutex *mutex) { ReleaseSRWLockExclusive((SRWLOCK *)mutex); }

void ctck_wait(ctck_condition *condition, ctck_mutex *mutex) {
    SleepConditionVariableSRW((CONDITION_VARIABLE *)condition, (SRWLOCK *)mutex, INFINITE, 0);
}

void ctck_wait_at_most(ctck_condition *condition, ctck_mutex *mutex, int milliseconds) {
    SleepConditionVariableSRW((CONDITION_VARIABLE *)condition, (SRWLOCK *)mutex, milliseconds, 0);
}

void ctck_wake_one(ctck_condition *condition) {
    WakeConditionVariable((CONDITION_VARIABLE *)condition);
}

void ctck_wake_all(ctck_condition *condition) {
    WakeAllConditionVariable((CONDITION_VARIABLE *)condition);
}

void ctck_destroy_both(ctck_condition *condition, ctck_mutex *mutex) {
    (void)condition, (void)mutex;
}

static BOOL CALLBACK call_once(INIT_ONCE *once, void *function, void **result) {
    (void)once, (void)result;
    ((void (*)(void))function)();
    return TRUE;
}

void ctck_run_once(ctck_once *once, void (*function)(void)) {
    InitOnceExecuteOnce((INIT_ONCE *)once, call_once, (void *)function, NULL);
}

static unsigned __stdcall call(void *function) {
    ((void (*)(void))function)();
    return 0;
}

bool ctck_start_thread(void (*serve)(void)) {
    /* The thread sleeps inside this library, so FreeLibrary must leave it mapped. */
    HMODULE self;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                       (const wchar_t *)(void *)serve, &self);
    uintptr_t thread = _beginthreadex(NULL, 0, call, (void *)serve, 0, NULL);
    if (thread)
        CloseHandle((HANDLE)thread);
    return thread != 0;
}

void ctck_after_forks(void (*in_child)(void)) { (void)in_child; }

void ctck_yield(void) { SwitchToThread(); }

/* The shortest sleep lasts until the timer's next tick, which may be 16 ms away. */
void ctck_nap(void) { SwitchToThread(); }

double ctck_seconds_now(void) {
    LARGE_INTEGER ticks, each_second;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&each_second);
    return (double)ticks.QuadPart / (double)each_second.QuadPart;
}
