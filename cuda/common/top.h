/* A team finds the best k entries of a row.
 *
 * Where k is small, one pass at the speed of memory gives each thread's best. The k-th of those is
 * a floor, and only the shares of the k threads that reach it are read again. Otherwise, or if too
 * many pass that floor, one is found a byte at a time from histograms.
 */
#pragma once

#include "common/entries.h"
#include "common/row_teams.h"

constexpr int MOST_TOP_THREADS = 512;

/* A team's shared memory has room for this many entries a thread. That is k or more, up to
 * MOST_TOP_THREADS threads. */
constexpr int TOP_ROOM = 4;

inline RowTeams teams_for_top(int64_t rows, int64_t classes, int64_t k) {
    return RowTeams::of_warps(rows,
                              greater(classes / 128, lesser(2 * k, parts_of<int64_t>(classes, 2))),
                              MOST_TOP_THREADS);
}

template <class Key> struct Top {
    using Entry = EntryOf<Key>;
    static constexpr int DIGITS = 256;

    Entries<Key> entries;
    Team team;
    int k;
    Entry *list;
    int *histogram, *listed;

    static ANYWHERE size_t shared_bytes(RowTeams teams) {
        return TOP_ROOM * teams.size * sizeof(Entry) + (DIGITS + 4) * sizeof(int);
    }

    DEVICE Top(Entries<Key> of, RowTeams teams, int wanted)
        : entries(of), team(teams.team()), k(wanted),
          list((Entry *)(dynamic_shared() + teams.place() * shared_bytes(teams))),
          histogram((int *)(list + room())), listed(histogram + DIGITS) {}

    DEVICE int room() const { return TOP_ROOM * team.size; }

    /* The best come first in `list`, for 0 < k <= room(). */
    DEVICE void find() const {
        bool few = 2 * k <= lesser(team.size, entries.row.length / 4);
        int count = few ? list_above_bests() : 0;
        if (count == k)
            return;
        if (!few || count > room())
            count = gather(room(), [&](int place, Entry entry) { list[place] = entry; });
        sort(count);
    }

    /* keep(place, entry) gets the best k or more, but at most `most`, in any order. Returns how
     * many. It synchronises before and after. */
    template <class Keep> DEVICE int gather(int most, Keep keep) const {
        Entry floor = find_floor(most);
        start_listing(0);
        for (int i = team.rank; i < entries.row.length; i += team.size)
            if (Entry entry = entries.at(i); entry >= floor)
                keep(atomic_add(listed, 1), entry);
        team.sync();
        return *listed;
    }

  private:
    DEVICE void sort(int count) const {
        team.sort(count, [&](int i, int j) {
            Entry first = list[i], second = list[j];
            list[i] = greater(first, second);
            list[j] = lesser(first, second);
        });
    }

    DEVICE void start_listing(int count) const {
        team.sync();
        if (team.rank == 0)
            *listed = count;
        team.sync();
    }

    /* Returns how many reach the floor. They are listed if there is room, and sorted if just k. */
    DEVICE int list_above_bests() const {
        list[team.rank] = entries.best_of_share(team);
        sort(team.size);
        start_listing(k);
        Entry floor = list[k - 1];
        int share = 4 * parts_of(entries.row.length, 4 * team.size);
        for (int n = team.rank; n < k * share; n += team.size) {
            int best = index_of(list[n / share]);
            int index = index_in_chunk({team.size, best / 4 % team.size}, 0, n % share);
            if (index == best || index >= entries.row.length)
                continue;
            if (Entry entry = entries.at(index); entry > floor)
                if (int place = atomic_add(listed, 1); place < room())
                    list[place] = entry;
        }
        team.sync();
        return *listed;
    }

    /* A level that at least k entries reach, and at most `most`. */
    DEVICE Entry find_floor(int most) const {
        /* `tied` entries start with the bytes found so far, and `above` with greater ones. */
        Entry floor = 0, found = 0;
        int above = 0, tied = entries.row.length;
        for (int shift = 8 * sizeof(Key) + 24; above + tied > most; shift -= 8) {
            team.sync();
            for (int digit = team.rank; digit < DIGITS; digit += team.size)
                histogram[digit] = 0;
            team.sync();
            for (int i = team.rank; i < entries.row.length; i += team.size)
                if (Entry entry = entries.at(i); (entry & found) == floor)
                    atomic_add(&histogram[(int)(entry >> shift) & (DIGITS - 1)], 1);
            team.sync();
            int digit = DIGITS - 1;
            for (; above + (tied = histogram[digit]) < k; digit--)
                above += tied;
            floor |= (Entry)digit << shift;
            found |= (Entry)(DIGITS - 1) << shift;
        }
        return floor;
    }
};
