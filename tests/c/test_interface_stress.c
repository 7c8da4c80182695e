/* Every operation without memory, without threads, cancelled, from many threads, and across fork.
 */
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#ifndef _WIN32
#include <sys/wait.h>
#include <unistd.h>
#endif

#include "failures.h"
#include "operations.h"
#include "os/threads.h"

enum { CALLERS = 16 };

static uint64_t expected[OPERATIONS];

static void check_same(int index, int64_t threads) {
    uint64_t digest = 0;
    ctck_context context = {sizeof context, .threads = threads};
    CHECK_OK(operations[index].run(&context, &digest));
    CHECK(digest == expected[index], "%s gave other bits", operations[index].name);
}

static void check_all(int first, int64_t threads) {
    for (int i = 0; i < OPERATIONS; i++)
        check_same((first + i) % OPERATIONS, threads);
}

#ifdef __GLIBC__
static void *nothing(void *argument) { return argument; }

/* The pool has no threads yet, and none can get a stack this large. */
static void no_thread_can_start(void) {
    pthread_attr_t usual, vast;
    pthread_t thread;
    pthread_getattr_default_np(&usual);
    pthread_attr_init(&vast);
    pthread_attr_setstacksize(&vast, (size_t)1 << 60);
    pthread_setattr_default_np(&vast);
    CHECK(pthread_create(&thread, NULL, nothing, NULL) != 0, "a thread started");
    check_all(0, 4);
    pthread_setattr_default_np(&usual);
    pthread_attr_destroy(&usual);
    pthread_attr_destroy(&vast);
}
#endif

/* Returns whether the operation got as far as the fault. */
static bool meets_fault(int index, ctck_status fault, int64_t after) {
    ledger l = {0};
    *(fault == CTCK_ERROR_MEMORY ? &l.failing : &l.cancelling) = after + 1;
    ctck_context context = context_of(&l);
    context.threads = 3;
    uint64_t digest = 0;
    ctck_status status = operations[index].run(&context, &digest);
    bool met = (l.failing ? l.allocations : l.polls) > after;
    /* An allocation that only gives memory back may fail without harm. */
    bool right = status == CTCK_OK ? digest == expected[index] && !(met && l.cancelling)
                                   : met && status == fault;
    CHECK(right && !l.live, "%s, fault %d after %lld: status %d, %lld bytes left",
          operations[index].name, fault, (long long)after, status, (long long)l.live);
    return met;
}

static void each_allocation_fails_in_turn(int index) {
    int64_t after = 0;
    while (meets_fault(index, CTCK_ERROR_MEMORY, after))
        after++;
    CHECK(after > 0, "%s did not use the allocator", operations[index].name);
}

static void cancelling(int index) {
    int64_t after = 0;
    while (meets_fault(index, CTCK_ERROR_CANCELLED, after))
        after += 1 + after;
    CHECK(after > 0 || !operations[index].polls, "%s never polled", operations[index].name);
}

/* A scorer may be asked about each class for each prefix, which makes such a frame slow. */
static void a_wide_beam_of_many_classes_polls_on_each_frame(void) {
    enum { FRAMES = 8, CLASSES = 1000 };
    static float logits[FRAMES * CLASSES];
    ctck_array frames = ctck_array_2d(logits, CTCK_FLOAT32, FRAMES, CLASSES);
    ctck_search_options options = {sizeof options, .beam_width = 100};
    ledger l = {0};
    ctck_context context = context_of(&l);
    ctck_beam_stream *stream;
    CHECK_OK(ctck_beam_stream_create(NULL, &options, CLASSES, &stream));
    CHECK_OK(ctck_beam_stream_push(&context, stream, &frames));
    CHECK(l.polls >= FRAMES, "too few polls");
    ctck_beam_stream_destroy(stream);
}

static void a_stream_gives_memory_back(void) {
    enum { FRAMES = 1000, CLASSES = 5, PUSHES = 40 };
    static float logits[FRAMES * CLASSES];
    for (int i = 0; i < FRAMES * CLASSES; i++)
        logits[i] = (float)(3 * random_normal());
    ctck_array frames = ctck_array_2d(logits, CTCK_FLOAT32, FRAMES, CLASSES),
               labels = ctck_array_3d(NULL, CTCK_INT32, 1, 1, 0),
               length = ctck_array_2d(&(int32_t){0}, CTCK_INT32, 1, 1),
               score = ctck_array_2d(&(double){0}, CTCK_FLOAT64, 1, 1);
    ctck_hypotheses best = {sizeof best, &labels, &length, .scores = &score};
    ctck_search_options options = {sizeof options, .beam_width = 4, .timestamps = 1};
    ledger l = {0};
    ctck_context context = context_of(&l);
    ctck_beam_stream *stream;
    CHECK_OK(ctck_beam_stream_create(&context, &options, CLASSES, &stream));
    size_t fresh = l.live;
    for (int i = 0; i < PUSHES; i++)
        CHECK_OK(ctck_beam_stream_push(NULL, stream, &frames));
    size_t full = l.live;
    CHECK_OK(ctck_beam_stream_finish(stream, &best));
    CHECK(full > 50 * fresh && l.live == fresh, "%zu bytes, then %zu, then %zu", fresh, full,
          (size_t)l.live);
    ctck_beam_stream_destroy(stream);
}

/* macOS has no barriers. Each counter serves once. */
static void wait_for_all(atomic_int *arrived) {
    for (++*arrived; *arrived < CALLERS;)
        ctck_nap();
}

static void *call_everything(void *number) {
    static atomic_int started, failed;
    int caller = *(int *)number;
    wait_for_all(&started);
    check_all(caller, 1 + caller % 4);
    /* Each thread has its own message. */
    char cause[32];
    (void)snprintf(cause, sizeof cause, "threads is %d,", -1 - caller);
    operations->run(&(ctck_context){sizeof(ctck_context), .threads = -1 - caller}, &(uint64_t){0});
    wait_for_all(&failed);
    CHECK(strstr(ctck_error_message(), cause), "%s", ctck_error_message());
    return NULL;
}

static void call_everything_in_a_child(int64_t threads) {
#ifdef _WIN32
    (void)threads;
#else
    int status;
    pid_t child = fork();
    if (child == 0) {
        alarm(300);
        check_all(0, threads);
        _exit(0);
    }
    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0, "the child failed");
#endif
}

/* The sanitizers' own locks do not survive a fork while other threads run. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
enum { BUSY_FORKS = 0 };
#else
enum { BUSY_FORKS = 3 };
#endif

static void many_callers(void) {
    pthread_t threads[CALLERS];
    int numbers[CALLERS];
    for (int i = 0; i < CALLERS; i++) {
        numbers[i] = i;
        CHECK(pthread_create(&threads[i], NULL, call_everything, &numbers[i]) == 0, "no thread");
    }
    for (int i = BUSY_FORKS; i > 0; i--)
        call_everything_in_a_child(3);
    for (int i = 0; i < CALLERS; i++)
        pthread_join(threads[i], NULL);
}

int main(void) {
    start_test();
    prepare_operations();
    for (int i = 0; i < OPERATIONS; i++)
        CHECK_OK(
            operations[i].run(&(ctck_context){sizeof(ctck_context), .threads = 1}, expected + i));
#ifdef __GLIBC__
    no_thread_can_start();
#endif
    for (int i = 0; i < OPERATIONS; i++) {
        each_allocation_fails_in_turn(i);
        cancelling(i);
    }
    a_wide_beam_of_many_classes_polls_on_each_frame();
    a_stream_gives_memory_back();
    many_callers();
#ifdef __SANITIZE_THREAD__
    call_everything_in_a_child(1); /* It allows no new thread there. */
#else
    call_everything_in_a_child(3);
#endif
    return 0;
}
