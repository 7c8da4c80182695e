/* What each system does in its own way: paths, libraries, threads, the clock and the machine. */
#include <signal.h>
#include <string.h>
#include <time.h>

#include "check.h"
#include "os/library.h"
#include "os/mapping.h"
#include "os/resources.h"
#include "os/threads.h"

/* No code page of Windows has both scripts. The build puts these files beside the program. */
#define NAME "Ελληνικά-日本語"

static void paths_that_are_not_ascii(void) {
    const char *paths[] = {NAME ".arpa", NAME ".bin"}, *words[] = {"<s>", "</s>"};
    double scores[2][2];
    for (int i = 0; i < 2; i++) {
        ctck_ngram_model *model;
        CHECK_OK(ctck_ngram_load(NULL, paths[i], &model));
        CHECK_OK(ctck_ngram_score(model, words, 2, scores[i]));
        ctck_ngram_destroy(model);
    }
    CHECK(scores[0][1] < 0 && (float)scores[0][1] == (float)scores[1][1], "%g and %g", scores[0][1],
          scores[1][1]);
    ctck_ngram_model *model;
    CHECK(ctck_ngram_load(NULL, "caf\xe9", &model) == CTCK_ERROR_VALUE, "it opened");
}

/* A failure to map would go unseen, as a model is then read instead. */
static void a_mapping_outlives_its_file(void) {
    static char bytes[1 << 16];
    ctck_mapping mapping;
    FILE *file = ctck_open_file(NAME ".bin");
    CHECK(file && ctck_map_file(file, &mapping), "no mapping");
    size_t length = fread(bytes, 1, sizeof bytes, file);
    (void)fclose(file);
    CHECK(mapping.bytes == length && !memcmp(mapping.data, bytes, length), "other bytes");
    ctck_unmap_file(mapping);
}

#ifndef _WIN32
static void check_library(const char *variable, const char *file) {
    ctck_status (*get_info)(ctck_info *) = ctck_load_symbol(variable, file, "ctck_get_info");
    ctck_info info = CTCK_INIT(ctck_info);
    CHECK(get_info, "%s", ctck_error_message());
    CHECK(get_info(&info) == CTCK_OK && !strcmp(info.version, CTCK_VERSION), "another library");
    CHECK(!ctck_load_symbol(variable, file, "ctck_pool_offer"), "a private symbol is exported");
}

static void libraries(void) {
    check_library("CTCKIT_UNSET", NAME ".library");
    CHECK(!ctck_load_symbol("CTCKIT_UNSET", "absent", "f") &&
              strstr(ctck_error_message(), "absent"),
          "%s", ctck_error_message());
    setenv("CTCKIT_SET", "./" NAME ".library", 1);
    check_library("CTCKIT_SET", "absent");
}
#endif

static ctck_mutex mutex = MUTEX_INIT;
static ctck_condition condition = CONDITION_INIT;
static int runs, arrivals;

static void count_a_run(void) {
    ctck_nap();
    runs++;
}

static void arrive(void) {
#ifndef _WIN32
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    CHECK(sigismember(&blocked, SIGINT) && !sigismember(&blocked, SIGBUS), "the blocked signals");
#endif
    RUN_ONCE(count_a_run);
    ctck_lock(&mutex);
    arrivals += runs;
    ctck_wake_all(&condition);
    ctck_unlock(&mutex);
}

/* The operators would pass their tests even if no thread ever started. */
static void threads_start(void) {
    enum { THREADS = 8 };
    for (int i = 0; i < THREADS; i++)
        CHECK(ctck_start_thread(arrive), "no thread");
    ctck_lock(&mutex);
    while (arrivals < THREADS)
        ctck_wait(&condition, &mutex);
    CHECK(runs == 1 && arrivals == THREADS, "%d runs", runs);
    ctck_unlock(&mutex);
}

static void the_clock_counts_seconds(void) {
    double start = ctck_seconds_now();
    time_t first = time(NULL);
    ctck_lock(&mutex);
    while (ctck_seconds_now() - start < 1.1)
        ctck_wait_at_most(&condition, &mutex, 300);
    ctck_unlock(&mutex);
    double theirs = difftime(time(NULL), first), ours = ctck_seconds_now() - start;
    CHECK(theirs >= 1 && theirs < ours + 1.1, "%g s, and by the calendar %g", ours, theirs);
}

static void the_machine(void) {
    CHECK(ctck_usable_cpus() >= 1 && ctck_usable_cpus() < 1 << 16, "CPUs");
    CHECK(ctck_usable_memory() > 1 << 27 && ctck_usable_memory() < UINT64_C(1) << 48, "memory");
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(EMULATE_AVX512)
    bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    bool avx512 = __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
                  __builtin_cpu_supports("avx512vl");
    CHECK(ctck_isa_runs_here(ISA_avx2) == avx2 && ctck_isa_runs_here(ISA_avx512) == avx512,
          "the compiler's runtime finds other instruction sets");
#endif
}

int main(void) {
    start_test();
    paths_that_are_not_ascii();
    a_mapping_outlives_its_file();
#ifndef _WIN32
    libraries();
#endif
    threads_start();
    the_clock_counts_seconds();
    the_machine();
    return 0;
}
