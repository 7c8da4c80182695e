/* The gradient of one segment of each sweep: a dense part, less the posteriors of the columns. */
#pragma once

#include "loss/frames.h"

/* One frame. Real is the precision of the scores, and State that of the recursion. */
template <class Real> struct FrameGradient {
    /* It takes the place of the stored blanks, once they are summed. The score is kept because the
     * gradient may overwrite it. */
    struct alignas(2 * sizeof(Real)) Column {
        Real posterior, score;
    };

    const Slot &slot;
    Team team;
    int frame;

    template <class State> DEVICE Real posterior(StoredFrame<State> stored, int64_t state) const {
        Scaled<State> product = stored.product(state).normalised();
        auto power = (typename Format<State>::Power)slot.item().power;
        return (Real)(product.mantissa * Scaled<State>::two_to(product.power - power));
    }

    /* Fills the columns, and returns the sum of their posteriors. That is about 1 to 2, and
     * dividing by it keeps the two ends from drifting apart. */
    template <class State> DEVICE Real sum_columns(StoredFrame<State> stored) const {
        int labels = slot.item().labels, columns = slot.item().columns;
        /* Labels from `first` to `last` lie on a whole path, and the blanks after `first`. */
        int first = labels - slot.item().frames + frame, last = lesser(frame, labels);
        Real blank = 0, sum = 0;
        for (int64_t i = greater(first + 1, 0) + (int64_t)team.rank; i <= last; i += team.size)
            blank += posterior(stored, i);
        blank = team.sum(blank);
        team.sync();

        /* A column gets about as many lanes as it has labels. */
        int lanes = lesser(WARP, 1 << (31 - leading_zeros((uint32_t)(labels / columns) | 1)));
        int lane = team.rank & (lanes - 1);
        const int32_t *order = slot.order(), *starts = slot.column_starts();
        for (int base = 0; base < columns; base += team.size / lanes) {
            int column = base + team.rank / lanes;
            Real part = 0;
            if (column > 0 && column < columns)
                for (int64_t i = starts[column] + (int64_t)lane; i < starts[column + 1]; i += lanes)
                    if (int label = order[i]; label >= first && label <= last)
                        part += posterior(stored, stored.positions + label);
            part = reduce_lanes(part, lanes, [](Real a, Real b) { return a + b; });
            if (column < columns && lane == 0) {
                part = column ? part : blank;
                sum += part;
                Real score = slot.scores(frame).template load<Real>(slot.classes()[column]);
                ((Column *)stored.states)[column] = {part, score};
            }
        }
        return team.sum(sum);
    }

    DEVICE void write(int end, int row) const {
        const ctck_gpu_loss &call = slot.call;
        Row scores = slot.scores(frame), grad = Row::at(call.grad, slot.index, frame);
        if (!slot.has_paths()) {
            bool bad = slot.item().status >= CTCK_ITEM_BAD_NUMBER;
            grad.fill(team, bad ? NAN : 0.f);
            return;
        }
        Real sum;
        if (sizeof(Real) == 8 || slot.item().flags & IS_WIDE)
            sum = sum_columns(slot.stored<double>(end, row));
        else
            sum = sum_columns(slot.stored<float>(end, row));

        ctck_gpu_frame summary = slot.frames()[frame];
        DensePart<Real> dense(call.kind, call.softmax_grad, (Real)summary.top, (Real)summary.rest);
        for (int first = 0; first < grad.length; first += team.size * CHUNK) {
            Real x[CHUNK] = {};
            if (dense.present) {
                scores.load_chunk(team, first, x, (Real)0);
                int quads = quads_in_chunk(team, first, grad.length);
                UNROLL
                for (int i = 0; i < CHUNK; i++)
                    if (i / 4 < quads)
                        x[i] = dense(x[i]);
            }
            team.sync(); /* In place, others have read the columns' scores, and the row's last. */
            grad.store_chunk(team, first, x);
        }
        team.sync();

        const Column *columns = (const Column *)slot.stored<float>(end, row).states;
        for (int i = team.rank; i < slot.item().columns; i += team.size) {
            Real gamma = columns[i].posterior / sum, score = columns[i].score;
            if (call.kind == CTCK_PROBS && !call.softmax_grad)
                gamma = score > 0 ? gamma / score : 0;
            grad.store(slot.classes()[i], dense(score) - gamma);
        }
    }
};

template <class Real> struct WriteGradient {
    /* With more labels than this, a frame's states would not stay in the cache of a warp. */
    static constexpr int MOST_THREADS = ROW_THREADS, WARP_LABELS = 384;
    Group group;
    int begin, end;
    int64_t blocks_of_half;

    DEVICE void operator()(int64_t block) const {
        Slot slot(group, block / blocks_of_half / 2);
        int backward = (int)(block / blocks_of_half % 2), rows = rows_of_block(group.call);
        int first = begin + (int)(block % blocks_of_half) * rows;
        int stop = lesser(first + rows, lesser(end, slot.half(backward)));
        /* The team depends on the item alone, so the rest of the batch changes no bit. */
        bool whole = rows == 1 || slot.item().labels > WARP_LABELS;
        for (int step = first + (whole ? 0 : warp_index()); step < stop; step += whole ? 1 : rows) {
            int frame = backward ? slot.item().frames - 1 - step : step;
            FrameGradient<Real>{slot, whole ? Team::block() : Team::warp(), frame}.write(
                backward, step - begin);
        }
    }
};
