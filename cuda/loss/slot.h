/* An item's part of the workspace. */
#pragma once

#include "common/rows.h"
#include "device/loss.h"
#include "loss/scaled.h"

/* The flags of an item. */
enum : uint32_t {
    HAS_BAD_NUMBER = 1,
    IS_WIDE = 2,  /* It runs in float64. */
    IS_DEEP = 4,  /* A score may lie below the exact floor, so the loss gets a sweep of its own. */
    IS_ZEROED = 8 /* Its loss is too large for its type, and `zero_infinity` is set. */
};

/* A checkpoint holds the positions of both ends, between two launches. The first six are three
 * pairs, and a sweep reads one of a pair while it writes the other. */
enum { NO_CHECKPOINT = -1, INWARD_CHECKPOINTS = 0, OUTWARD_CHECKPOINTS = 2, DEEP_CHECKPOINTS = 4 };

/* A stored frame: all blanks, then all labels. In float32 the outward sweep's follow the inward
 * one's. In float64, which fills the room at once, the outward sweep multiplies them in place. */
template <class Real> struct StoredFrame {
    static constexpr bool IN_PLACE = sizeof(Real) == 8;
    Scaled<Real> *states;
    int64_t positions;

    DEVICE Scaled<Real> product(int64_t state) const {
        return IN_PLACE ? states[state] : states[state] * states[state + 2 * positions];
    }
};

/* Items of one group, as each kernel takes them. */
struct Group {
    ctck_gpu_loss call;
    int64_t first, count;
};

struct Slot {
    const ctck_gpu_loss &call;
    const ctck_gpu_loss_layout &layout;
    int64_t index; /* In the batch. */
    char *memory;

    DEVICE Slot(const Group &group, int64_t slot)
        : call(group.call), layout(call.layout), index(group.first + slot),
          memory(call.workspace + layout.slots + slot * layout.slot_bytes) {}

    template <class T> DEVICE T *at(size_t offset) const { return (T *)(memory + offset); }

    DEVICE ctck_gpu_item &item() const { return *at<ctck_gpu_item>(layout.item); }
    DEVICE ctck_gpu_frame *frames() const { return at<ctck_gpu_frame>(layout.frames); }

    /* Column c has the class classes[c], and the labels from order[column_starts[c]] on. */
    DEVICE int32_t *classes() const { return at<int32_t>(layout.classes); }
    DEVICE int32_t *order() const { return at<int32_t>(layout.order); }
    DEVICE int32_t *column_starts() const { return at<int32_t>(layout.column_starts); }
    DEVICE int32_t *column_of() const { return at<int32_t>(layout.column_of); }

    DEVICE Row scores(int frame) const { return Row::at(call.scores, index, frame); }

    DEVICE Scaled<float> *emissions(int frame) const {
        return at<Scaled<float>>(layout.table) + frame * layout.columns;
    }

    /* End 1 numbers its positions, and takes its frames, backwards. */
    template <class Real> DEVICE Position<Real> *checkpoint(int which, int end) const {
        return at<Position<Real>>(layout.checkpoints +
                                  (2 * which + end) * layout.positions * GPU_POSITION_BYTES);
    }

    template <class Real> DEVICE StoredFrame<Real> stored(int end, int64_t row) const {
        row += end * layout.segment_frames;
        return {at<Scaled<Real>>(layout.lattice + row * layout.positions * GPU_POSITION_BYTES),
                layout.positions};
    }

    /* The frames between an end and the middle. */
    DEVICE int half(int end) const { return item().frames / 2 + (item().frames & end); }

    DEVICE bool has_paths() const {
        return item().status == CTCK_ITEM_OK && !(item().flags & (HAS_BAD_NUMBER | IS_ZEROED));
    }
};
