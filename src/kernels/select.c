/* Top-k, of which arg-max is the case k = 1. */
#include "kernels/keys.h"

typedef VECTOR_OF(int32_t) vindex;

/* ---- Few classes: each lane inserts its row's classes into a sorted list ---- */

INLINE void keys_of_short_rows(int type, const ctck_select_job *job, const lane_rows *rows,
                               vreal *keys) {
    int64_t classes = job->classes;
    key_rule rule = rule_for(job);
    if (type == CTCK_UINT8) {
        for (int64_t class = 0; class < classes; class++) {
            vint column = {0};
            UNROLL
            for (int i = 0; i < LANES; i++)
                column[i] = (uint8_t)rows->row[i][class];
            keys[class] = (vreal)column;
        }
    } else {
        load_transposed(is_floating(type) ? type : REAL_TYPE, rows, classes, keys);
    }
    for (int64_t class = 0; class < classes; class++)
        keys[class] = (vreal)key_of(type, rule, keys[class]);
}

/* The list grows over the keys that it has taken in. A key goes after its equals. */
INLINE void insert_in_short_rows(int64_t k, int64_t classes, vint *keys, vint *indices) {
    vint first = keys[0], first_index = {0}, index = {0};
    for (int64_t class = 1; class < classes; class++) {
        vint key = keys[class], passes = key > first;
        index += 1;
        vint moved = vi_min(first, key),
             moved_index = (vint)v_select(passes, (vreal)first_index, (vreal)index);
        first = vi_max(first, key);
        first_index = (vint)v_select(passes, (vreal)index, (vreal)first_index);
        for (int64_t j = 1; j < min64(k, class); j++) {
            vint held = keys[j], held_index = indices[j];
            passes = key > held;
            keys[j] = vi_max(held, moved);
            indices[j] = (vint)v_select(passes, (vreal)moved_index, (vreal)held_index);
            moved = vi_min(held, moved);
            moved_index = (vint)v_select(passes, (vreal)held_index, (vreal)moved_index);
        }
        if (class < k) {
            keys[class] = moved;
            indices[class] = moved_index;
        }
    }
    indices[0] = first_index;
}

static void select_in_short_rows(const ctck_select_job *job, int count, int32_t *indices) {
    for (int first = 0; first < count; first += LANES) {
        lane_rows rows = rows_in_lanes(rows_from(job->rows, first), count - first);
        vint keys[FEW_CLASSES], best[FEW_CLASSES];
        keys[0] = vi_splat(0);
        WITH_KEY_TYPE(job->rows.type, keys_of_short_rows, job, &rows, (vreal *)keys);
        if (job->k == 1)
            insert_in_short_rows(1, job->classes, keys, best);
        else
            insert_in_short_rows(job->k, job->classes, keys, best);
        for (int64_t j = 0; j < job->k; j++) {
            vindex narrow = CONVERT(best[j], vindex);
            memcpy(indices + j * round_up(count, MAX_LANES) + first, &narrow, sizeof narrow);
        }
    }
}

/* ---- The k-th key ---- */

static int64_t count_above(const lane_int *keys, int64_t count, lane_int level) {
    vint above = {0};
    for (int64_t i = 0; i < count; i += LANES)
        above -= (vint)v_load(keys + i) > level;
    return sum_of_lanes(above);
}

/* A level that at most k keys pass, and at least k reach. Halving the range of the keys takes at
 * most a pass for each bit, whatever their order. It pads the list. */
static lane_int level_for(lane_int *keys, int64_t count, int64_t k) {
    v_store(keys + count, (vreal)vi_splat(keys[0]));
    vint most = vi_splat(SMALLEST_KEY), least = vi_splat(LARGEST_KEY);
    for (int64_t i = 0; i < count; i += LANES) {
        most = vi_max(most, (vint)v_load(keys + i));
        least = vi_min(least, (vint)v_load(keys + i));
    }
    v_store(keys + count, (vreal)vi_splat(SMALLEST_KEY));
    lane_int high = largest_lane(most), low = k == 1 ? high : ~largest_lane(~least);
    while (low < high) {
        lane_int middle = low + (lane_int)(((lane_uint)high - (lane_uint)low) / 2);
        int64_t above = count_above(keys, count, middle);
        if (above == k)
            return middle;
        low = above > k ? middle + 1 : low;
        high = above > k ? high : middle;
    }
    return low;
}

static void keep(ctck_keyed list, int64_t count, int64_t k) {
    if (count == k)
        return;
    lane_int *keys = list.keys, level = level_for(keys, count, k);
    int64_t equals_left = k - count_above(keys, count, level);
    for (int64_t i = 0, kept = 0; kept < k; i++) {
        lane_int key = keys[kept] = keys[i];
        list.indices[kept] = list.indices[i];
        kept += (key > level) | ((key == level) & (equals_left > 0));
        equals_left -= key == level;
    }
}

/* ---- Many classes ----
 *
 * One pass at the speed of memory takes the maximum of each block. At least k values reach the k-th
 * of those, so only the few blocks that reach it are read again. No order of the row is much worse
 * than another.
 */

/* Far enough ahead to hide the memory's latency, across the end of a row too. */
#define FETCH_BYTES 2048

INLINE int64_t take_maxima(int type, key_rule rule, const char *row, int64_t classes, int64_t block,
                           lane_int *maxima) {
    int64_t count = 0;
    for (int64_t first = 0; first < classes; first += block) {
        int64_t end = min64(first + block, classes), class = first;
        vint most = vi_splat(SMALLEST_KEY);
        for (; class + MAX_LANES <= end; class += MAX_LANES) {
            UNROLL
            for (int i = 0; i < MAX_LANES; i += ALIGNMENT / (int)sizeof(real))
                __builtin_prefetch((const void *)((uintptr_t)row +
                                                  (uintptr_t)((class + i) * type_bytes(type)) +
                                                  FETCH_BYTES));
            UNROLL
            for (int i = 0; i < MAX_LANES; i += LANES)
                most = vi_max(most, load_keys(type, rule, row, class + i));
        }
        for (; class < end; class += LANES) {
            int64_t from = min64(class, end - LANES);
            vint fresh = vi_lanes() >= (lane_int)(class - from);
            most = vi_max(
                most, (vint)v_select(fresh, (vreal)load_keys(type, rule, row, from), (vreal)most));
        }
        maxima[count++] = largest_lane(most);
    }
    return count;
}

INLINE int64_t sift_as(int type, const ctck_select_job *job, ctck_range piece, ctck_keyed list,
                       lane_int *maxima) {
    const char *row = job->rows.data + piece.begin * type_bytes(type);
    int64_t classes = length_of(piece), k = job->k, count = 0;
    key_rule rule = rule_for(job);
    lane_int *keys = list.keys;
    if (classes < 32 * k) {
        for (int64_t next = 0; next < classes; next += LANES) {
            int64_t class = min64(next, classes - LANES);
            vindex indices = CONVERT(vi_lanes(), vindex) + (int32_t)(piece.begin + class);
            v_store(keys + class, (vreal)load_keys(type, rule, row, class));
            memcpy(list.indices + class, &indices, sizeof indices);
        }
        return classes;
    }
    int64_t block = min64(round_up(classes / (8 * k), MAX_LANES), 256);
    int64_t blocks = take_maxima(type, rule, row, classes, block, maxima), equals_left = k;
    lane_int level = level_for(maxima, blocks, k);
    for (int64_t i = 0; i < blocks; i++) {
        if (maxima[i] < level || (maxima[i] == level && equals_left <= 0))
            continue;
        for (int64_t next = i * block, end = min64(next + block, classes); next < end;
             next += LANES) {
            int64_t class = min64(next, classes - LANES);
            vint found = load_keys(type, rule, row, class);
            unsigned bits = v_bits(equals_left > 0 ? found >= level : found > level) >>
                            (next - class) << (next - class);
            for (; bits; bits &= bits - 1) {
                int lane = __builtin_ctz(bits);
                equals_left -= found[lane] == level;
                keys[count] = found[lane];
                list.indices[count++] = (int32_t)(piece.begin + class + lane);
            }
        }
    }
    return count;
}

static int64_t sift(const ctck_select_job *job, ctck_range piece, ctck_keyed list, void *maxima) {
    return WITH_KEY_TYPE(job->rows.type, sift_as, job, piece, list, maxima);
}

/* ---- Sorting, with equal keys left in their order ---- */

/* Up to here, counting the keys that go before each is faster than a radix sort. */
#define FEW_TO_SORT (32 * LANES)

static void sort_by_counting(ctck_keyed list, int64_t count, int32_t *sorted) {
    const lane_int *keys = list.keys;
    for (int64_t first = 0; first < count; first += LANES) {
        vint these = (vint)v_load(keys + first), place = vi_splat((lane_int)first);
        int64_t end = min64(first + LANES, count);
        for (int64_t j = 0; j < first; j++)
            place += these > keys[j];
        for (int64_t j = first; j < end; j++)
            place -=
                (these < keys[j]) | ((these == keys[j]) & (vi_lanes() > (lane_int)(j - first)));
        for (int64_t j = end; j < count; j++)
            place -= these < keys[j];
        for (int64_t i = first; i < end; i++)
            sorted[place[i - first]] = list.indices[i];
    }
}

INLINE int digit_of(lane_int key, int shift) {
    return (int)((lane_uint)(key ^ LARGEST_KEY) >> shift & 255);
}

static const int32_t *sort(ctck_keyed list, int64_t count, ctck_keyed spare, bool (*stop)(void *),
                           void *user) {
    if (count <= FEW_TO_SORT) {
        sort_by_counting(list, count, spare.indices);
        return spare.indices;
    }
    int32_t starts[sizeof(lane_int)][256] = {{0}};
    for (int64_t i = 0; i < count; i++) {
        UNROLL
        for (int byte = 0; byte < (int)sizeof(lane_int); byte++)
            starts[byte][digit_of(((lane_int *)list.keys)[i], 8 * byte)]++;
    }
    for (int byte = 0; byte < (int)sizeof(lane_int); byte++) {
        const lane_int *keys = list.keys;
        int32_t *start = starts[byte];
        if (start[digit_of(keys[0], 8 * byte)] == count)
            continue;
        if (count > 1 << 16 && stop(user))
            return NULL;
        for (int32_t digit = 0, sum = 0; digit < 256; digit++) {
            sum += start[digit];
            start[digit] = sum - start[digit];
        }
        for (int64_t i = 0; i < count; i++) {
            int32_t place = start[digit_of(keys[i], 8 * byte)]++;
            ((lane_int *)spare.keys)[place] = keys[i];
            spare.indices[place] = list.indices[i];
        }
        ctck_keyed used = list;
        list = spare;
        spare = used;
    }
    return list.indices;
}

const TABLE(select) = {select_in_short_rows, sift, keep, sort};
