/* Threads that work together: one alone, a warp, or a whole block. Each function here is called by
 * all of them, and combines values in an order that is the same on every run. */
#pragma once

#include "platform/platform.h"

/* Within each run of `lanes` lanes, a power of two. `combine` is commutative, so all get the same.
 */
template <class T, class Combine> DEVICE T reduce_lanes(T value, int lanes, Combine combine) {
    UNROLL
    for (int mask = WARP / 2; mask; mask /= 2)
        if (mask < lanes)
            value = combine(value, shuffle_xor(value, mask));
    return value;
}

struct Team {
    int size, rank;

    static DEVICE Team warp() { return {WARP, lane_index()}; }
    static DEVICE Team block() { return {block_size(), thread_index()}; }

    DEVICE void sync() const {
        if (size > WARP)
            sync_block();
        else if (size == WARP)
            sync_warp();
    }

    /* Every thread gets the result. It does not stand in for `sync`. */
    template <class T, class Combine> DEVICE T reduce(T value, Combine combine) const {
        if (size == 1)
            return value;
        value = reduce_lanes(value, WARP, combine);
        if (size == WARP)
            return value;
        SHARED T parts[WARP];
        if (lane_index() == 0)
            parts[warp_index()] = value;
        sync_block();
        int warps = size / WARP, lane = lane_index();
        value = parts[lesser(lane, warps - 1)];
        sync_block();
        for (int n = 1; n < warps; n *= 2) {
            T other = shuffle_xor(value, n);
            if (lane % (2 * n) == 0 && lane + n < warps)
                value = combine(value, other);
        }
        return shuffle(value, 0);
    }

    template <class T> DEVICE T sum(T value) const {
        return reduce(value, [](T a, T b) { return a + b; });
    }

    template <class T> DEVICE T max(T value) const {
        return reduce(value, [](T a, T b) { return greater(a, b); });
    }

    DEVICE bool any(bool condition) const {
        return size == 1      ? condition
               : size == WARP ? vote(condition) != 0
                              : max((int)condition) != 0;
    }

    /* The sum of the integers of lower ranks, plus `total`, which then grows by those of all. It is
     * for a warp or a block. */
    template <class T> DEVICE T sum_before(T value, T &total) const {
        T sum = value;
        UNROLL
        for (int n = 1; n < WARP; n *= 2) {
            T below = shuffle_up(sum, n);
            sum += lane_index() >= n ? below : 0;
        }
        T before = total + sum - value;
        if (size == WARP) {
            total += shuffle(sum, WARP - 1);
            return before;
        }
        SHARED T parts[WARP];
        if (lane_index() == WARP - 1)
            parts[warp_index()] = sum;
        sync_block();
        for (int warp = 0; warp < size / WARP; warp++) {
            before += warp < warp_index() ? parts[warp] : 0;
            total += parts[warp];
        }
        sync_block();
        return before;
    }

    /* A bitonic sort of any count. order(i, j), for i < j, swaps the two if j belongs first. It
     * synchronises before and after. */
    template <class Index, class Order> DEVICE void sort(Index count, Order order) const {
        sync();
        /* Each merge starts by mirroring, so all runs ascend, and what lies past the end stays. */
        for (Index half = 1; half < count; half *= 2) {
            for (Index step = half; step; step /= 2) {
                for (Index pair = rank;; pair += size) {
                    Index i = 2 * pair - (pair & (step - 1));
                    if (i >= count)
                        break;
                    Index j = i ^ (step == half ? 2 * half - 1 : step);
                    if (j < count)
                        order(i, j);
                }
                sync();
            }
        }
    }
};
