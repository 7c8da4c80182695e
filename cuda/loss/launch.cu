/* The order of the loss's launches. It depends on the plan and the shapes alone. */
#include "loss/gradient.h"
#include "loss/sweep.h"
#include "loss/targets.h"
#include "loss/total.h"
#include "operators.h"

namespace {

/* Real is the precision of the scores. */
template <class Real> class Schedule {
  public:
    Schedule(ctck_queue_on_gpu *on, const Group &items)
        : queue(on), group(items), call(items.call), layout(call.layout),
          half(call.max_frames - call.max_frames / 2) {}

    void run() {
        launch(queue, ReadTargets{group}, group.count, ReadTargets::MOST_THREADS);
        int64_t frames = call.grad.data ? call.scores.shape[1] : call.max_frames;
        int64_t blocks = parts_of<int64_t>(frames, rows_of_block(call));
        launch(queue, ReadFrames<Real>{group, frames, blocks}, group.count * blocks, ROW_THREADS);
        descend(0, half, NO_CHECKPOINT, 0);
    }

  private:
    ctck_queue_on_gpu *queue;
    const Group &group;
    const ctck_gpu_loss &call;
    const ctck_gpu_loss_layout &layout;
    int64_t half;
    bool has_met = false;
    int outward_checkpoint = OUTWARD_CHECKPOINTS, deep_checkpoint = NO_CHECKPOINT;

    static int other_of(int pair, int checkpoint) { return checkpoint == pair ? pair + 1 : pair; }

    int64_t frames_of_launch() const { return layout.blocks > 1 ? layout.overlap : half + 1; }

    template <bool OUTWARD> void sweep(const Stretch &stretch) {
        launch(queue, Sweep<OUTWARD>{group, stretch}, 2 * layout.blocks * group.count,
               (int)layout.warps * WARP);
    }

    void go_inward(int64_t begin, int64_t end, int from, int to, bool store) {
        int first_stored = store ? (int)begin : -1;
        do {
            int64_t stop = lesser(begin + frames_of_launch(), end);
            int next = stop == end ? to : other_of(INWARD_CHECKPOINTS, from);
            int deep_next = has_met ? NO_CHECKPOINT : other_of(DEEP_CHECKPOINTS, deep_checkpoint);
            sweep<false>(
                {(int)begin, (int)stop, first_stored, from, next, deep_checkpoint, deep_next});
            begin = stop;
            from = next;
            deep_checkpoint = deep_next;
        } while (begin < end);
    }

    void go_outward(int64_t begin, int64_t end) {
        for (int64_t stop = end; stop > begin; stop -= frames_of_launch()) {
            int next = other_of(OUTWARD_CHECKPOINTS, outward_checkpoint);
            sweep<true>({(int)greater(stop - frames_of_launch(), begin), (int)stop, (int)begin,
                         outward_checkpoint, next, NO_CHECKPOINT, NO_CHECKPOINT});
            outward_checkpoint = next;
        }
    }

    /* The first one that is finished ends at the middle. No later sweep reads its scores. */
    void finish_segment(int64_t begin, int64_t end, int checkpoint) {
        go_inward(begin, end, checkpoint, has_met ? NO_CHECKPOINT : outward_checkpoint,
                  call.grad.data);
        if (!has_met)
            launch(queue, Meet{group, outward_checkpoint, deep_checkpoint}, group.count,
                   Meet::MOST_THREADS);
        has_met = true;
        if (!call.grad.data)
            return;
        go_outward(begin, end);
        int64_t blocks = parts_of<int64_t>(end - begin, rows_of_block(call));
        launch(queue, WriteGradient<Real>{group, (int)begin, (int)end, blocks},
               2 * group.count * blocks, ROW_THREADS);
    }

    /* Keeps a checkpoint at the start of each part of these frames, and finishes the parts last
     * first.
     */
    // NOLINTNEXTLINE(misc-no-recursion)
    void descend(int64_t begin, int64_t end, int checkpoint, int64_t level) {
        if (!call.grad.data || end - begin <= layout.segment_frames) {
            finish_segment(begin, end, checkpoint);
            return;
        }
        int64_t length = layout.segment_frames;
        while (length * layout.radix < end - begin)
            length *= layout.radix;
        int64_t parts = parts_of(end - begin, length);
        auto start_of = [&](int64_t part) { return lesser(begin + part * length, end); };
        auto checkpoint_of = [&](int64_t part) {
            return part ? (int)(GPU_WORKING_CHECKPOINTS + level * (layout.radix - 1) + part - 1)
                        : checkpoint;
        };
        for (int64_t part = 1; part < parts; part++)
            go_inward(start_of(part - 1), start_of(part), checkpoint_of(part - 1),
                      checkpoint_of(part), false);
        for (int64_t part = parts - 1; part >= 0; part--)
            descend(start_of(part), start_of(part + 1), checkpoint_of(part), level + 1);
    }
};

} // namespace

void launch_loss(ctck_queue_on_gpu *queue, const ctck_gpu_loss *call) {
    if (call->targets.rank == 1)
        launch(queue, FindTargets{*call}, 1, FindTargets::MOST_THREADS);
    int64_t items = call->scores.shape[0], slots = call->layout.slot_count;
    for (int64_t first = 0; first < items; first += slots) {
        Group group{*call, first, lesser(slots, items - first)};
        if (call->scores.type == CTCK_FLOAT64)
            Schedule<double>(queue, group).run();
        else
            Schedule<float>(queue, group).run();
    }
}
