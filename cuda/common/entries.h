/* A row's values as entries: unsigned integers of which the largest is selected first.
 *
 * An entry is a key, which has the order of the values, above the inverted index. So no two of a
 * row are equal, and 0 is below all. Key is uint64_t for types that wide, and otherwise uint32_t.
 */
#pragma once

#include <type_traits>

#include "common/rows.h"

template <class Real> using KeyFor = std::conditional_t<sizeof(Real) == 4, uint32_t, uint64_t>;
template <class Key> using EntryOf = std::conditional_t<sizeof(Key) == 4, uint64_t, __uint128_t>;

template <class Key> DEVICE EntryOf<Key> entry_of(Key key, int index) {
    return (EntryOf<Key>)key << 32 | (uint32_t)~index;
}

template <class Entry> DEVICE int index_of(Entry entry) { return (int)~(uint32_t)entry; }

DEVICE uint64_t load_bits(Row row, int i) {
    int64_t bytes = type_bytes(row.type);
    return bytes == 4   ? ((const uint32_t *)row.data)[i]
           : bytes == 2 ? ((const uint16_t *)row.data)[i]
           : bytes == 8 ? ((const uint64_t *)row.data)[i]
                        : ((const uint8_t *)row.data)[i];
}

template <class Key> struct Entries {
    using Entry = EntryOf<Key>;
    static constexpr Key ALL = ~(Key)0, HIGH_BIT = ~(ALL >> 1);

    Row row;
    int left_out; /* A class that goes after all but those of the least key, or -1. */
    Key infinity; /* Its bits, or 0 for integers. */
    Key sign, flip, nan;

    DEVICE Entries(Row of, bool smallest, bool nan_first, int left_out_class = -1)
        : row(of), left_out(left_out_class),
          infinity(row.type == CTCK_FLOAT16    ? 0x7c00
                   : row.type == CTCK_BFLOAT16 ? 0x7f80
                   : row.type == CTCK_FLOAT32  ? 0x7f800000
                   : row.type == CTCK_FLOAT64  ? (Key)0x7ff0000000000000
                                               : 0),
          sign(row.type >= CTCK_UINT8 ? 0 : (Key)((uint64_t)1 << (8 * type_bytes(row.type) - 1))),
          flip(smallest ? ALL : 0), nan(smallest && !nan_first ? 0 : ALL) {}

    DEVICE Entry at(int i) const {
        Key bits = (Key)load_bits(row, i);
        return entry_of(i == left_out ? 0 : infinity ? float_key(bits) : integer_key(bits), i);
    }

    /* visit(key, index) sees this thread's share of the row, in order. */
    template <class Visit> DEVICE void each(Team team, Visit visit) const {
        for (int first = 0; first < row.length; first += team.size * CHUNK) {
            Key keys[CHUNK];
            load_chunk(team, first, keys);
            UNROLL
            for (int i = 0; i < CHUNK; i++)
                if (int index = index_in_chunk(team, first, i); index < row.length)
                    visit(index == left_out ? 0 : keys[i], index);
        }
    }

    /* The best of this thread's share, which is not empty or else goes after all others. */
    DEVICE Entry best_of_share(Team team) const {
        Key best = 0;
        int place = index_in_chunk(team, 0, 0);
        each(team, [&](Key key, int index) {
            place = key > best ? index : place;
            best = greater(best, key);
        });
        return entry_of(best, place);
    }

  private:
    /* Negating the magnitude gives both zeros one key. */
    DEVICE Key float_key(Key bits) const {
        Key size = bits & ~sign;
        return size > infinity ? nan : (bits & sign ? HIGH_BIT - size : HIGH_BIT + size) ^ flip;
    }

    DEVICE Key integer_key(Key bits) const { return bits ^ sign ^ flip; }

    DEVICE void load_chunk(Team team, int first, Key (&keys)[CHUNK]) const {
        if (sizeof(Key) == 8 || type_bytes(row.type) == 4)
            row.load_quads((const Key *)row.data, team, first, keys);
        else if (row.type == CTCK_UINT8)
            row.load_quads((const uint8_t *)row.data, team, first, keys);
        else
            row.load_quads((const uint16_t *)row.data, team, first, keys);
        if (infinity) {
            UNROLL
            for (Key &key : keys)
                key = float_key(key);
        } else {
            UNROLL
            for (Key &key : keys)
                key = integer_key(key);
        }
    }
};
