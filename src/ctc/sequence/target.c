#include "ctc/sequence/target.h"

#include <string.h>

/* The classes in use, as a bit each, and how many come before each word. */
typedef struct {
    uint64_t *used;
    int32_t *ranks;
} class_set;

static void add_class(class_set set, int64_t class) {
    set.used[class >> 6] |= UINT64_C(1) << (class & 63);
}

static int32_t column_of(class_set set, int64_t class) {
    uint64_t below = set.used[class >> 6] & ((UINT64_C(1) << (class & 63)) - 1);
    return set.ranks[class >> 6] + __builtin_popcountll(below);
}

ctck_target_layout ctck_lay_out_target(size_t *used, int64_t labels, int64_t classes) {
    ctck_target_layout layout;
    layout.label_columns =
        reserve(used, size_times(sizeof(int32_t), 1 + round_up(labels + 1, MAX_LANES)));
    layout.classes = reserve(used, size_times(sizeof(int32_t), min64(labels + 1, classes)));
    layout.used = reserve(used, size_times(sizeof(uint64_t), ceil_div(classes, 64)));
    layout.ranks = reserve(used, size_times(sizeof(int32_t), ceil_div(classes, 64)));
    return layout;
}

ctck_target ctck_read_target(const ctck_batch *batch, int64_t item, int64_t labels_before,
                             const ctck_target_layout *layout, char *memory) {
    int64_t labels = labels_of(batch, item), words = ceil_div(batch->classes, 64);
    int32_t *by_position = (int32_t *)(memory + layout->label_columns) + 1;
    int32_t *classes = (int32_t *)(memory + layout->classes);
    class_set set = {(uint64_t *)(memory + layout->used), (int32_t *)(memory + layout->ranks)};
    memset(set.used, 0, (size_t)words * sizeof *set.used);
    add_class(set, batch->blank);
    for (int64_t i = 0; i < labels; i++) {
        int64_t label = integer_at(batch->targets, label_offset(batch, item, labels_before, i));
        by_position[i] = (int32_t)label;
        add_class(set, label == CTCK_WILDCARD ? batch->blank : label);
    }

    int32_t count = 0;
    for (int64_t word = 0; word < words; word++) {
        set.ranks[word] = count;
        for (uint64_t bits = set.used[word]; bits; bits &= bits - 1)
            classes[count++] = (int32_t)(word * 64 + __builtin_ctzll(bits));
    }

    ctck_target target = {
        labels, labels, {classes, count}, column_of(set, batch->blank), by_position};
    by_position[-1] = target.blank_column;
    for (int64_t i = 0; i < labels; i++) {
        by_position[i] = by_position[i] == CTCK_WILDCARD ? count + (int32_t)(i % 2)
                                                         : column_of(set, by_position[i]);
        target.least_frames += by_position[i] == by_position[i - 1];
    }
    for (int64_t i = labels; i < round_up(labels + 1, MAX_LANES); i++)
        by_position[i] = target.blank_column;
    return target;
}
