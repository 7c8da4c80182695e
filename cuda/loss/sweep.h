/* The recursion. Both ends go inward to the middle, and then outward through the other's half.
 * device/loss.h says how positions are shared among threads. */
#pragma once

#include "loss/emission.h"
#include "loss/slot.h"

/* What one launch does. */
struct Stretch {
    int begin, end;   /* Frames of a half, counted from its outer end. */
    int first_stored; /* The frame of the first stored row, or -1 to store none. */
    int from, to;     /* Checkpoints. Without the first it starts an item. Either may be absent. */
    int deep_from, deep_to; /* The same for the sweep of a deep item's loss. */
};

/* One thread's way through a stretch. */
template <class Real, bool OUTWARD> struct Walker {
    using State = Scaled<Real>;

    const Slot &slot;
    int end, labels, count, frame, direction, column;
    int64_t position;
    bool skip, owns, warp_is_needed;
    Position<Real> states;

    /* A state is stored while it lies on a whole path: on `live` steps, from step `position`. */
    uint32_t age, live_blank, live_label;
    State *stored_blank, *stored_label;
    int64_t stored_stride;

    DEVICE Walker(const Slot &of_item, int of_end, int64_t block, const Stretch &stretch)
        : slot(of_item), end(of_end), labels(slot.item().labels), direction(end ? -1 : 1) {
        const ctck_gpu_loss_layout &layout = slot.layout;
        int frames = slot.item().frames, half = slot.half(end ^ OUTWARD);
        int first = lesser(stretch.begin, half), last = lesser(stretch.end, half);
        int step = OUTWARD ? frames - last : first;
        count = last - first;
        frame = end ? frames - 1 - step : step;

        int64_t first_owned = block * layout.owned;
        position = greater<int64_t>(first_owned - layout.overlap, 0) +
                   warp_index() * GPU_WARP_POSITIONS + lane_index();
        warp_is_needed = position - lane_index() + (warp_index() ? GPU_GROUP : 0) <= labels;
        owns = position >= first_owned && position < first_owned + layout.owned &&
               position <= labels && (warp_index() == 0 || lane_index() >= GPU_GROUP);
        int64_t label = end ? labels - 1 - position : position;
        column = position < labels ? slot.column_of()[label] : 0;
        skip = position > 0 && position < labels && slot.column_of()[label - direction] != column;

        bool stores = owns && stretch.first_stored >= 0 && count > 0;
        age = (uint32_t)(step - position);
        live_blank = stores ? (uint32_t)(frames - labels) : 0;
        live_label = stores && position < labels ? live_blank + 1 : 0;
        int64_t row = stores ? (OUTWARD ? last - 1 : first) - stretch.first_stored : 0;
        StoredFrame<Real> stored = slot.stored<Real>(end ^ OUTWARD, row);
        stored_blank = stored.states + (OUTWARD && !stored.IN_PLACE ? 2 * stored.positions : 0);
        stored_label = stored_blank + stored.positions + label;
        stored_blank += label + end;
        stored_stride =
            (OUTWARD ? -1 : 1) * layout.positions * (int64_t)(GPU_POSITION_BYTES / sizeof(State));
    }

    static DEVICE void store(State *to, State state) {
        *to = OUTWARD && StoredFrame<Real>::IN_PLACE ? *to * state : state;
    }

    /* A state's posterior is its value from one end, times its inflow from the other. */
    DEVICE void step(Position<Real> emissions) {
        State before = shuffle_up(states.label, 1);
        if (lane_index() == 0)
            before.power = Format<Real>::ZERO;
        Position<Real> inflow = states.inflow(before, skip);
        states = inflow * emissions;
        if (age < live_blank)
            store(stored_blank, OUTWARD ? inflow.blank : states.blank);
        if (age < live_label)
            store(stored_label, OUTWARD ? inflow.label : states.label);
        age++;
        stored_blank += stored_stride;
        stored_label += stored_stride;
    }

    /* The first lanes have gone wrong by now, and take the last ones of the warp before. */
    DEVICE void end_group(int group) {
        SHARED Position<Real> handed[2][GPU_MOST_WARPS][GPU_GROUP];
        states = {states.blank.normalised(), states.label.normalised()};
        if (lane_index() >= GPU_WARP_POSITIONS)
            handed[group & 1][warp_index()][lane_index() - GPU_WARP_POSITIONS] = states;
        sync_block();
        if (warp_index() > 0 && lane_index() < GPU_GROUP)
            states = handed[group & 1][warp_index() - 1][lane_index()];
    }

    /* Whole groups, each with its emissions loaded a group ahead. */
    DEVICE int run_from_table() {
        int groups = count / GPU_GROUP;
        const State *row = slot.emissions(frame);
        int stride = direction * (int)slot.layout.columns;
        Position<Real> next[GPU_GROUP] = {}, now[GPU_GROUP];
        NO_UNROLL
        for (int group = -1; group < groups; group++) {
            UNROLL
            for (int i = 0; i < GPU_GROUP; i++)
                now[i] = next[i];
            if (warp_is_needed && group + 1 < groups) {
                UNROLL
                for (int i = 0; i < GPU_GROUP; i++, row += stride)
                    next[i] = {row[0], row[column]};
            }
            if (group < 0)
                continue;
            if (warp_is_needed) {
                UNROLL
                for (int i = 0; i < GPU_GROUP; i++)
                    step(now[i]);
            }
            end_group(group);
        }
        return groups;
    }

    DEVICE State emission(int at_frame, int at_column, double floor) const {
        if constexpr (sizeof(Real) == 4)
            if (slot.layout.reduced)
                return slot.emissions(at_frame)[at_column];
        Row row = slot.scores(at_frame);
        int index = slot.classes()[at_column];
        double x = row.type == CTCK_FLOAT64 ? row.load<double>(index) : row.load<float>(index);
        return emission_of(slot.call.kind, x, slot.frames()[at_frame].shift, floor).as<Real>();
    }

    DEVICE void run(int from, int to, double floor) {
        states = {position == 0 ? State::one() : State::zero(), State::zero()};
        if (from != NO_CHECKPOINT && position <= labels)
            states = slot.checkpoint<Real>(from, end)[position];
        int group = 0;
        if constexpr (sizeof(Real) == 4)
            if (slot.layout.reduced)
                group = run_from_table();
        for (; group * GPU_GROUP < count; group++) {
            int stop = warp_is_needed ? lesser((group + 1) * GPU_GROUP, count) : 0;
            NO_UNROLL
            for (int i = group * GPU_GROUP; i < stop; i++) {
                int at = frame + direction * i;
                step({emission(at, 0, floor), emission(at, column, floor)});
            }
            end_group(group);
        }
        if (to != NO_CHECKPOINT && owns)
            slot.checkpoint<Real>(to, end)[position] = states;
    }
};

/* Both precisions share it. By ptxas, float32 alone takes as many registers, and spills with few
 * enough for two full blocks on a multiprocessor. */
template <bool OUTWARD> struct Sweep {
    static constexpr int MOST_THREADS = GPU_MOST_WARPS * WARP;
    Group group;
    Stretch stretch;

    DEVICE void operator()(int64_t index) const {
        int64_t blocks = group.call.layout.blocks, block = index / 2 % blocks;
        int end = (int)(index % 2);
        Slot slot(group, index / 2 / blocks);
        if (!slot.has_paths() || block * slot.layout.owned > slot.item().labels)
            return;
        double floor = exact_floor(slot.item().frames);
        if (!(slot.item().flags & IS_WIDE)) {
            Walker<float, OUTWARD>(slot, end, block, stretch).run(stretch.from, stretch.to, floor);
            return;
        }
        Walker<double, OUTWARD> walker(slot, end, block, stretch);
        walker.run(stretch.from, stretch.to, floor);
        if (!OUTWARD && slot.item().flags & IS_DEEP && stretch.deep_to != NO_CHECKPOINT) {
            walker.live_blank = walker.live_label = 0;
            sync_block();
            walker.run(stretch.deep_from, stretch.deep_to, DEEPEST_FLOOR);
        }
    }
};
