#include "kernels/network.h"

#if REAL_BITS == 32

/* Batcher's bitonic network. Place p is lane p / rows of vector p % rows, so that most comparisons
 * are between whole vectors. Each puts the higher value at the lower place. */
#define EACH_ROW(row, rows) _Pragma("GCC unroll 32") for (int row = 0; row < (rows); row++)

/* Compares each place p with p ^ mask, where `mask` is one bit or all the bits up to `bit`. */
INLINE void compare_places(vreal *v, int rows, int bit, int mask) {
    vint upper = (vi_lanes() & bit / rows) != 0;
    EACH_ROW(row, rows) {
        int other = (row ^ mask) & (rows - 1);
        if (other < row)
            continue;
        vreal a = v[row], b = v[other];
        if (bit < rows) {
            v[row] = v_max(a, b);
            v[other] = v_min(a, b);
            continue;
        }
        UNROLL
        for (int distance = LANES / 2; distance; distance /= 2)
            b = mask / rows & distance ? v_swap(b, distance) : b;
        v[row] = v_select(upper, v_min(a, b), v_max(a, b));
        b = v_select(upper, v_max(a, b), v_min(a, b));
        UNROLL
        for (int distance = LANES / 2; distance; distance /= 2)
            b = mask / rows & distance ? v_swap(b, distance) : b;
        v[other] = other == row ? v[row] : b;
    }
}

INLINE void sort_keys(int bits, int32_t *keys) {
    const int rows = (1 << bits) / LANES;
    vreal v[MOST_PRESORTED / LANES];
    EACH_ROW(row, rows) v[row] = v_load(keys + row * LANES);
    UNROLL
    for (int run = 0; run < bits; run++) {
        compare_places(v, rows, 1 << run, (2 << run) - 1);
        UNROLL
        for (int bit = bits - 2; bit >= 0; bit--)
            if (bit < run)
                compare_places(v, rows, 1 << bit, 1 << bit);
    }
    /* Two rounds of zips transpose each square of 4 rows by 4 lanes. */
    UNROLL
    for (int step = 1; step < BLOCK; step *= 2) {
        vreal zipped[MOST_PRESORTED / LANES];
        EACH_ROW(row, rows) {
            int first = (row & ~(BLOCK - 1)) + row % BLOCK / 2;
            zipped[row] = row % 2 ? v_zip_high(v[first], v[first + BLOCK / 2])
                                  : v_zip_low(v[first], v[first + BLOCK / 2]);
        }
        EACH_ROW(row, rows) v[row] = zipped[row];
    }
    EACH_ROW(row, rows) {
        UNROLL
        for (int lane = 0; lane < LANES; lane += BLOCK)
            memcpy(keys + (lane + row % BLOCK) * rows + row / BLOCK * BLOCK,
                   (const real *)&v[row] + lane, BLOCK * sizeof *keys);
    }
}

void ctck_sort_keys(int32_t *keys, int64_t count) {
    if (count == MOST_PRESORTED)
        sort_keys(7, keys);
    else
        sort_keys(6, keys);
}

#endif
