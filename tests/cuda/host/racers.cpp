/* The search for races stops each kernel that has one, and no other. */
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "platform/platform.h"

namespace {

enum Step { NOTHING, READ, WRITE, ADD, SHUFFLE, SYNC_WARP, SYNC_BLOCK };

/* Thread 0 touches a number, all meet, and another touches it. Threads count on through blocks. */
struct Pair {
    static constexpr int MOST_THREADS = 2 * WARP;
    bool in_shared;
    Step first, meeting, second;
    int other;
    bool is_wrong;
    int32_t *global = nullptr;

    static DEVICE void take(Step step, int32_t *number) {
        if (step == READ && *number < 0)
            abort();
        if (step == WRITE)
            *number = 1;
        if (step == ADD)
            atomic_add(number, 1);
        if (step == SHUFFLE)
            shuffle(0, 0);
        if (step == SYNC_WARP)
            sync_warp();
        if (step == SYNC_BLOCK)
            sync_block();
    }

    DEVICE void operator()(int64_t block) const {
        SHARED int32_t shared;
        int32_t *number = in_shared ? &shared : global;
        int64_t thread = block * MOST_THREADS + thread_index();
        take(thread == 0 ? first : NOTHING, number);
        take(meeting, number);
        take(thread == other ? second : NOTHING, number);
    }
};

bool is_stopped(Pair pair) {
    pid_t child = fork();
    if (child == 0) {
        int32_t number = 0;
        ctck_queue_on_gpu queue = {};
        queue.shared_bytes = 64 << 10;
        pair.global = &number;
        launch(&queue, pair, 2, Pair::MOST_THREADS);
        _exit(queue.error != nullptr);
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) != child || (status && WTERMSIG(status) != SIGABRT))
        abort();
    return status != 0;
}

} // namespace

int main() {
    constexpr int LANE = 1, BLOCK = Pair::MOST_THREADS;
    const Pair pairs[] = {{false, WRITE, NOTHING, READ, 0, false},
                          {false, WRITE, SHUFFLE, READ, LANE, true},
                          {false, WRITE, SYNC_WARP, READ, LANE, false},
                          {false, READ, SYNC_WARP, WRITE, WARP, true},
                          {false, READ, SYNC_BLOCK, WRITE, WARP, false},
                          {false, WRITE, SYNC_BLOCK, WRITE, BLOCK, true},
                          {false, READ, NOTHING, READ, BLOCK, false},
                          {false, ADD, NOTHING, ADD, BLOCK, false},
                          {false, ADD, SHUFFLE, READ, LANE, true},
                          {true, WRITE, NOTHING, WRITE, BLOCK, false},
                          {true, WRITE, SYNC_BLOCK, READ, WARP, false},
                          {true, WRITE, SYNC_BLOCK, READ, BLOCK, true},
                          {true, WRITE, SHUFFLE, WRITE, LANE, true}};
    int failures = 0;
    for (const Pair &pair : pairs)
        if (is_stopped(pair) != pair.is_wrong) {
            (void)fprintf(stderr, "pair %d is misjudged\n", (int)(&pair - pairs));
            failures++;
        }
    return failures;
}
