/* Arg-max, arg-min, top-k and accuracy. */
#include "classify/counts.h"
#include "common/top.h"
#include "operators.h"

namespace {

/* The classes for each thread, in a pass that keeps none of them. */
constexpr int SHARE = 4 * CHUNK;

template <class Key> struct Selection {
    static constexpr int MOST_THREADS = MOST_TOP_THREADS;
    ctck_gpu_selection call;
    RowTeams teams;

    DEVICE Entries<Key> entries_of(int64_t row) const {
        return {Row::at(call.x, row), call.smallest, call.nan_first};
    }

    DEVICE void write(int64_t row, int place, int index) const {
        element<int64_t>(call.indices, row, place) = index;
        if (!call.values.data)
            return;
        uint64_t bits = load_bits(Row::at(call.x, row), index);
        if (sizeof(Key) == 8 || type_bytes(call.x.type) == 4)
            element<Key>(call.values, row, place) = (Key)bits;
        else if (call.x.type == CTCK_UINT8)
            element<uint8_t>(call.values, row, place) = (uint8_t)bits;
        else
            element<uint16_t>(call.values, row, place) = (uint16_t)bits;
    }
};

template <class Key> struct Extreme : Selection<Key> {
    DEVICE void operator()(int64_t block) const {
        Team team = this->teams.team();
        int64_t row = this->teams.row(block);
        if (row >= this->teams.rows)
            return;
        auto best = team.max(this->entries_of(row).best_of_share(team));
        if (team.rank == 0)
            this->write(row, 0, index_of(best));
    }
};

template <class Key> struct TopK : Selection<Key> {
    using Entry = EntryOf<Key>;

    DEVICE void operator()(int64_t block) const {
        int64_t row = this->teams.row(block);
        if (row >= this->teams.rows)
            return;
        Top<Key> top(this->entries_of(row), this->teams, this->call.k);
        bool fits = top.k <= top.room();
        if (fits)
            top.find();
        else
            sort_in_output(top, row);
        for (int place = top.team.rank; place < top.k; place += top.team.size)
            this->write(row, place, index_of(fits ? top.list[place] : stored(row, place)));
    }

    /* The low 64 bits of an entry, in its place among the indices. */
    DEVICE uint64_t &stored(int64_t row, int place) const {
        return *(uint64_t *)&element<int64_t>(this->call.indices, row, place);
    }

    DEVICE void sort_in_output(const Top<Key> &top, int64_t row) const {
        auto whole = [&](uint64_t low) {
            return sizeof(Entry) == sizeof low ? low : top.entries.at(index_of(low));
        };
        top.gather(top.k, [&](int place, Entry entry) { stored(row, place) = (uint64_t)entry; });
        top.team.sort(top.k, [&](int i, int j) {
            uint64_t first = stored(row, i), second = stored(row, j);
            if (whole(first) < whole(second)) {
                stored(row, i) = second;
                stored(row, j) = first;
            }
        });
    }
};

/* A label is among the k if fewer than k entries go before its own. */
template <class Key> struct Accuracy : Selection<Key> {
    DEVICE void operator()(int64_t block) const {
        Team team = this->teams.team();
        int64_t row = this->teams.row(block);
        count_rows(this->call.labelled.counts, team,
                   row < this->teams.rows ? judge(team, row) : IGNORED);
    }

    DEVICE Outcome judge(Team team, int64_t row) const {
        Entries<Key> entries = this->entries_of(row);
        int64_t label = label_of(this->call.labelled, row);
        if (label == this->call.labelled.ignore_label)
            return IGNORED;
        if (label < 0 || label >= entries.row.length)
            return WRONG;
        auto own = entries.at((int)label);
        int before = 0;
        entries.each(team, [&](Key key, int index) { before += entry_of(key, index) > own; });
        return team.sum(before) < this->call.k ? CORRECT : WRONG;
    }
};

template <class Key> void select_with(ctck_queue_on_gpu *queue, const ctck_gpu_selection &call) {
    int64_t rows = call.x.shape[0], classes = call.x.shape[1];
    RowTeams teams = RowTeams::sharing(rows, classes, SHARE, MOST_TOP_THREADS);
    if (call.labelled.counts.data) {
        launch_on_rows(queue, Accuracy<Key>{{call, teams}});
    } else if (call.k == 1) {
        launch_on_rows(queue, Extreme<Key>{{call, teams}});
    } else if (call.k > 1) {
        teams = teams_for_top(rows, classes, call.k);
        launch_on_rows(queue, TopK<Key>{{call, teams}}, Top<Key>::shared_bytes(teams));
    }
}

} // namespace

void launch_selection(ctck_queue_on_gpu *queue, const ctck_gpu_selection *call) {
    start_counts(queue, call->labelled);
    (type_bytes(call->x.type) == 8 ? select_with<uint64_t> : select_with<uint32_t>)(queue, *call);
}
