/* A team for each row: a thread or a warp, which share a block with others, or a whole block. */
#pragma once

#include "common/rows.h"

/* Rows of up to this many classes can have a thread each. */
constexpr int THREAD_CLASSES = 32;

struct RowTeams {
    int64_t rows;
    int size;

    /* Whole warps, for about `wanted` threads. */
    static RowTeams of_warps(int64_t rows, int64_t wanted, int most) {
        return {rows,
                parts_of((int)lesser<int64_t>(greater<int64_t>(wanted, 1), most), WARP) * WARP};
    }

    /* A thread takes about `share` classes. */
    static RowTeams sharing(int64_t rows, int64_t classes, int64_t share, int most) {
        return classes <= THREAD_CLASSES ? RowTeams{rows, 1}
                                         : of_warps(rows, parts_of(classes, share), most);
    }

    ANYWHERE int in_block() const { return size == 1 ? 4 * WARP : size == WARP ? 4 : 1; }
    DEVICE Team team() const { return {size, thread_index() - place() * size}; }

    /* Among the teams of its block. */
    DEVICE int place() const {
        return size == 1 ? thread_index() : size == WARP ? warp_index() : 0;
    }

    /* It may be past the last. */
    DEVICE int64_t row(int64_t block) const { return block * in_block() + place(); }
};

/* The kernel has `teams`, each of which gets `team_bytes` of shared memory. */
template <class Kernel>
void launch_on_rows(ctck_queue_on_gpu *queue, const Kernel &kernel, size_t team_bytes = 0) {
    int in_block = kernel.teams.in_block();
    launch(queue, kernel, parts_of<int64_t>(kernel.teams.rows, in_block),
           in_block * kernel.teams.size, in_block * team_bytes);
}
