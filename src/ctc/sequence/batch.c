#include "ctc/sequence/batch.h"

#include <inttypes.h>

#include "base/status.h"

static const int64_t ANY_SHAPE[] = {-1, -1};

/* Each length is within [0, room]. Finds the largest and the sum, unless they are on a GPU. */
static ctck_status check_lengths(const ctck_batch *batch, const ctck_array *lengths,
                                 const char *name, int64_t room, const char *room_name,
                                 int64_t *largest, int64_t *sum) {
    int64_t items = batch->items;
    TRY(ctck_check_integers(lengths, name, 1, ANY_SHAPE, batch->scores));
    if (lengths->shape[0] != items)
        return FAIL(CTCK_ERROR_VALUE, "%s has %" PRId64 " entries for %" PRId64 " items", name,
                    lengths->shape[0], items);
    if (is_on_gpu(lengths))
        return CTCK_OK;
    *largest = *sum = 0;
    for (int64_t item = 0; item < items; item++) {
        int64_t offset = item * lengths->strides[0], length = integer_at(lengths, offset);
        if (length < 0 || length > room)
            return FAIL(CTCK_ERROR_VALUE,
                        "%s: item %" PRId64 " has the length %s, outside 0 to the %" PRId64 " %s",
                        name, item, ctck_integer_text(lengths, offset).text, room, room_name);
        TRY(ctck_check_count(length, name, 0, MAX_LENGTH));
        *largest = max64(*largest, length);
        *sum += length;
    }
    return CTCK_OK;
}

ctck_status ctck_check_scores_anywhere(ctck_batch *batch, const ctck_array *scores,
                                       const ctck_array *input_lengths, int64_t blank, int kind) {
    TRY(ctck_check_kind(kind));
    TRY(ctck_check_array(scores, "scores", 3, FLOATING_TYPES | ON_GPU_TOO));
    int64_t items = scores->shape[0], frames = scores->shape[1], classes = scores->shape[2], sum;
    TRY(ctck_check_count(items, "the number of items in scores", 0, MAX_LENGTH));
    TRY(ctck_check_count(frames, "the number of frames in scores", 0, MAX_LENGTH));
    TRY(ctck_check_count(classes, "the number of classes in scores", 1, MAX_CLASSES));
    TRY(ctck_check_rows(scores, "scores"));
    TRY(ctck_check_blank(&blank, classes));
    *batch = (ctck_batch){.scores = scores,
                          .input_lengths = input_lengths,
                          .items = items,
                          .classes = classes,
                          .blank = blank,
                          .kind = kind,
                          .max_frames = frames};
    if (!input_lengths)
        return CTCK_OK;
    return check_lengths(batch, input_lengths, "input_lengths", frames, "frames of scores",
                         &batch->max_frames, &sum);
}

ctck_status ctck_check_scores(ctck_batch *batch, const ctck_array *scores,
                              const ctck_array *input_lengths, int64_t blank, int kind) {
    if (is_on_gpu(scores))
        return ctck_check_array(scores, "scores", 3, FLOATING_TYPES);
    return ctck_check_scores_anywhere(batch, scores, input_lengths, blank, kind);
}

static ctck_status check_labels(const ctck_batch *batch) {
    for (int64_t item = 0, before = 0; item < batch->items; item++) {
        int64_t labels = labels_of(batch, item);
        for (int64_t position = 0; position < labels; position++) {
            int64_t offset = label_offset(batch, item, before, position);
            int64_t label = integer_at(batch->targets, offset);
            if (label == CTCK_WILDCARD && batch->wildcards)
                continue;
            if (label < 0 || label >= batch->classes || label == batch->blank)
                return FAIL(CTCK_ERROR_VALUE,
                            "targets: item %" PRId64 ", position %" PRId64
                            " is %s, which is %s the %" PRId64 " classes",
                            item, position, ctck_integer_text(batch->targets, offset).text,
                            label == batch->blank ? "the blank among" : "out of range for",
                            batch->classes);
        }
        before += labels;
    }
    return CTCK_OK;
}

ctck_status ctck_check_targets(ctck_batch *batch, const ctck_array *targets,
                               const ctck_array *target_lengths) {
    if (!targets)
        return FAIL(CTCK_ERROR_VALUE, "targets is null");
    bool flat = targets->rank == 1;
    TRY(ctck_check_integers(targets, "targets", flat ? 1 : 2, ANY_SHAPE, batch->scores));
    if (!flat && targets->shape[0] != batch->items)
        return FAIL(CTCK_ERROR_VALUE, "targets has %" PRId64 " items, and scores has %" PRId64,
                    targets->shape[0], batch->items);
    int64_t room = targets->shape[targets->rank - 1], sum = room;
    batch->targets = targets;
    batch->target_lengths = target_lengths;
    batch->max_labels = room;
    if (target_lengths)
        TRY(check_lengths(batch, target_lengths, "target_lengths", room, "labels of targets",
                          &batch->max_labels, &sum));
    else if (flat && batch->items != 1 && room > 0)
        return FAIL(CTCK_ERROR_VALUE, "flat targets for %" PRId64 " items need target_lengths",
                    batch->items);
    TRY(ctck_check_count(batch->max_labels, "the number of labels in targets", 0, MAX_LENGTH));
    if (flat && sum != room)
        return FAIL(CTCK_ERROR_VALUE,
                    "target_lengths add up to %" PRId64 ", and flat targets has %" PRId64 " labels",
                    sum, room);
    return is_on_gpu(targets) || is_on_gpu(target_lengths) ? CTCK_OK : check_labels(batch);
}

ctck_status ctck_check_output(const ctck_batch *batch, const ctck_array *output, const char *name,
                              int rank, unsigned types, const int64_t *shape) {
    TRY(ctck_check_output_array(output, name, rank, types, shape, batch->scores));
    TRY(ctck_check_apart(output, name, batch->targets, "targets"));
    TRY(ctck_check_apart(output, name, batch->input_lengths, "input_lengths"));
    return ctck_check_apart(output, name, batch->target_lengths, "target_lengths");
}
