/* Where the two ends meet: each item's loss and status. */
#pragma once

#include "loss/emission.h"
#include "loss/slot.h"

/* A block for each item. */
struct Meet {
    static constexpr int MOST_THREADS = 256;
    Group group;
    int checkpoint, deep_checkpoint;

    /* The sum over all paths: what flows from the first half into each state of the second. */
    template <class Real>
    static DEVICE Scaled<double> total_at(const Slot &slot, int at_checkpoint) {
        const Position<Real> *alpha = slot.checkpoint<Real>(at_checkpoint, 0),
                             *beta = slot.checkpoint<Real>(at_checkpoint, 1);
        const int32_t *column_of = slot.column_of();
        int64_t labels = slot.item().labels;
        Scaled<double> sum = Scaled<double>::zero();
        for (int64_t i = thread_index(); i <= labels; i += block_size()) {
            Position<Real> inflow =
                alpha[i].inflow(i ? alpha[i - 1].label : Scaled<Real>::zero(),
                                i && i < labels && column_of[i] != column_of[i - 1]);
            sum = sum + (inflow.blank * beta[labels - i].blank).template as<double>();
            if (i < labels)
                sum = sum + (inflow.label * beta[labels - 1 - i].label).template as<double>();
        }
        return Team::block().sum(sum).normalised();
    }

    /* What the emissions were divided by, and the softmax's denominators. */
    static DEVICE double sum_shares(const Slot &slot) {
        double sum = 0;
        for (int64_t i = thread_index(); i < slot.item().frames; i += block_size()) {
            ctck_gpu_frame frame = slot.frames()[i];
            sum += (frame.top - log_of_shift(slot.call.kind, frame.shift)) + log1p(frame.rest);
        }
        return Team::block().sum(sum);
    }

    DEVICE void operator()(int64_t block) const {
        Slot slot(group, block);
        ctck_gpu_item item = slot.item();
        double loss = 0;
        if (item.status != CTCK_ITEM_BAD_ARGUMENT && item.flags & HAS_BAD_NUMBER)
            item.status = CTCK_ITEM_BAD_NUMBER;
        if (item.status == CTCK_ITEM_OK) {
            Scaled<double> total = item.flags & IS_WIDE ? total_at<double>(slot, checkpoint)
                                                        : total_at<float>(slot, checkpoint);
            item.power = total.power;
            if (item.flags & IS_DEEP)
                total = total_at<double>(slot, deep_checkpoint);
            loss = sum_shares(slot) - (log(total.mantissa) + total.power * LN2);
            if (total.is_zero())
                item.status = CTCK_ITEM_INFEASIBLE;
            else if (is_nan(loss))
                item.status = CTCK_ITEM_BAD_NUMBER;
        }
        sync_block();
        if (thread_index() == 0)
            report(slot, item, loss);
    }

    static DEVICE void report(const Slot &slot, ctck_gpu_item item, double loss) {
        const ctck_gpu_loss &call = slot.call;
        if (item.status != CTCK_ITEM_OK)
            loss = item.status == CTCK_ITEM_INFEASIBLE ? INFINITY : NAN;
        if (call.kind == CTCK_LOGITS && loss < 0)
            loss = 0;
        bool wide = call.loss.type == CTCK_FLOAT64;
        if (call.zero_infinity && (wide ? loss : (float)loss) == INFINITY) {
            loss = 0;
            item.flags |= IS_ZEROED;
        }
        slot.item() = item;
        if (wide)
            element<double>(call.loss, slot.index) = loss;
        else
            element<float>(call.loss, slot.index) = (float)loss;
        if (call.status.data)
            element<int32_t>(call.status, slot.index) = item.status;
    }
};
