/* Each frame's best class, its probability and bad numbers, and for a beam its best labels. */
#include "common/softmax.h"
#include "common/top.h"
#include "search/item.h"

namespace {

template <class Real> struct Frames {
    static constexpr int MOST_THREADS = MOST_TOP_THREADS;
    ctck_gpu_search call;
    RowTeams teams;

    DEVICE void operator()(int64_t block) const {
        int64_t number = teams.row(block), item = number / call.max_frames,
                t = number % call.max_frames;
        if (number >= teams.rows || t >= frames_of(call, item))
            return;
        Team team = teams.team();
        Row row = Row::at(call.scores, item, t);
        ctck_gpu_summary frame = summarise(team, row);
        if (team.rank == 0)
            call.frames[number] = frame;
        if (!call.choice_count)
            return;
        Top<KeyFor<Real>> top({row, false, false, call.blank}, teams, call.choice_count);
        top.find();
        for (int place = team.rank; place < top.k; place += team.size) {
            int label = index_of(top.list[place]);
            call.choices[number * top.k + place] = {
                log_below(call.kind, row.load<Real>(label), frame.top), label};
        }
    }

    DEVICE ctck_gpu_summary summarise(Team team, Row row) const {
        struct Best {
            Real score;
            int index;
        };
        Best best = {absent_class<Real>(call.kind), index_in_chunk(team, 0, 0)};
        auto softmax = scan_row<Real>(team, row, call.kind, [&](int first, const Real(&x)[CHUNK]) {
            UNROLL
            for (int i = 0; i < CHUNK; i++)
                best = x[i] > best.score ? Best{x[i], index_in_chunk(team, first, i)} : best;
        });
        best = team.reduce(best, [](Best a, Best b) {
            return a.score > b.score || (a.score == b.score && a.index < b.index) ? a : b;
        });
        if (softmax.bad)
            return {0, NAN, 0, 0};
        double top = log_below(call.kind, best.score, 0);
        return {top, call.kind == CTCK_LOGITS ? -log(1.0 + softmax.rest) : top,
                log_below(call.kind, row.load<Real>(call.blank), top), best.index};
    }
};

template <class Real> void launch_as(ctck_queue_on_gpu *queue, const ctck_gpu_search &call) {
    int64_t rows = call.scores.shape[0] * call.max_frames, classes = call.scores.shape[2];
    RowTeams teams = call.choice_count
                         ? teams_for_top(rows, classes, call.choice_count)
                         : RowTeams::sharing(rows, classes, 4 * CHUNK, MOST_TOP_THREADS);
    launch_on_rows(queue, Frames<Real>{call, teams},
                   call.choice_count ? Top<KeyFor<Real>>::shared_bytes(teams) : 0);
}

} // namespace

void launch_frames(ctck_queue_on_gpu *queue, const ctck_gpu_search &call) {
    (call.scores.type == CTCK_FLOAT64 ? launch_as<double> : launch_as<float>)(queue, call);
}
