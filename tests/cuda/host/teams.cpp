/* A block's collective operations may follow one another with no barrier between them. No kernel
 * relies on all of that, so the operators' tests would not see it break. */
#include <stdio.h>

#include "common/team.h"

namespace {

struct Repeat {
    static constexpr int MOST_THREADS = 256;
    int *failures;

    DEVICE void operator()(int64_t) const {
        Team team = Team::block();
        for (int round = 1; round < 5; round++)
            if (team.sum(round) != round * team.size)
                ++*failures;
        for (int round = 1; round < 5; round++) {
            int total = 0, before = team.sum_before(round, total);
            *failures += before != round * team.rank || total != round * team.size;
        }
    }
};

} // namespace

int main() {
    int failures = 0;
    ctck_queue_on_gpu queue = {};
    queue.shared_bytes = 64 << 10;
    for (int threads = WARP; threads <= Repeat::MOST_THREADS; threads += WARP)
        launch(&queue, Repeat{&failures}, 3, threads);
    printf("%d failures\n", failures);
    return failures || queue.error;
}
