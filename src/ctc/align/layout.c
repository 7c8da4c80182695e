#include "ctc/align/layout.h"

#include "base/status.h"
#include "ctc/sequence/queue.h"

/* Beyond this, and this many whole rows, more checkpoints buy less than their fresh pages cost. */
#define PLENTY_BYTES ((size_t)16 << 20)
#define PLENTY_ROWS 64
/* With gaps the target may be a whole book, whose rows are large. */
#define PLENTY_CHECKPOINTS_WITH_GAPS 10

/* Returns the bytes of the levels' rows. */
static size_t lay_out_slot(ctck_align_size size, int64_t depth, ctck_align_layout *layout) {
    size_t used = 0;
    int64_t positions = round_up(size.labels + 1, MAX_LANES);
    layout->target = ctck_lay_out_target(&used, size.labels, size.classes);
    layout->summaries = reserve(&used, size_times(sizeof(ctck_summary), size.frames));
    layout->table = reserve(
        &used, size_times(sizeof(double[MAX_GROUP]), min64(size.labels + 1, size.classes) + 2));

    size_t before_rows = used;
    int64_t radix = radix_for(max64(ceil_div(size.frames, LEAF_FRAMES), 1), max64(depth, 1));
    int64_t part = LEAF_FRAMES;
    layout->depth = depth;
    for (int64_t level = depth; level >= 0; level--) {
        /* With gaps the first level runs to the last frame, to learn where the path ends. */
        bool whole = size.longest_gap && !level;
        int64_t parts = level == depth ? LEAF_FRAMES : radix + whole;
        int64_t frames =
            level == depth ? part : min64(part * radix, round_up(MAX_LENGTH, LEAF_FRAMES));
        ctck_align_level *at = &layout->levels[level];
        at->part_frames = level == depth ? 1 : part;
        at->row_bytes = size_times(
            size.longest_gap ? sizeof(double[3]) : sizeof(double[2]),
            whole
                ? positions
                : min64(positions, cone_positions(frames + round_up(size.longest_gap, MAX_LANES))));
        /* A leaf has one more row to work in. */
        at->rows =
            reserve(&used, level == depth ? size_times(at->row_bytes, parts + 1)
                                          : size_times(size_add(at->row_bytes, ALIGNMENT), parts));
        part = frames;
    }
    layout->slot_bytes = used;
    return used - before_rows;
}

static bool is_lean(ctck_align_size size, const ctck_align_layout *layout, size_t rows) {
    const ctck_align_level *levels = layout->levels;
    if (size.longest_gap)
        return layout->slot_bytes - levels[0].rows <=
               PLENTY_BYTES + PLENTY_CHECKPOINTS_WITH_GAPS * levels[0].row_bytes;
    return rows <= PLENTY_BYTES + PLENTY_ROWS * levels[0].row_bytes;
}

ctck_status ctck_lay_out_alignment(ctck_align_size size, int64_t workers, size_t limit,
                                   ctck_align_layout *layout) {
    size_t used = 0, least = SIZE_MAX;
    layout->queue = reserve(&used, queue_bytes(size.items));
    layout->slots = used;
    size_t fixed = size_add(used, ALIGNMENT), room = limit > fixed ? limit - fixed : 0;
    int64_t deepest = size.longest_gap > 0;
    while ((int64_t)LEAF_FRAMES << deepest < size.frames)
        deepest++;
    for (layout->workers = workers; layout->workers > 0; layout->workers--) {
        for (int64_t depth = min64(deepest, 1); depth <= deepest; depth++) {
            size_t rows = lay_out_slot(size, depth, layout);
            bool lean = depth == deepest || is_lean(size, layout, rows);
            least = lean && layout->slot_bytes < least ? layout->slot_bytes : least;
            if (lean && size_times(layout->slot_bytes, layout->workers) <= room) {
                layout->bytes = fixed + layout->slot_bytes * (size_t)layout->workers;
                return CTCK_OK;
            }
        }
    }
    return FAIL(CTCK_ERROR_VALUE,
                "the alignment does not fit the memory limit: the least workspace is %zu bytes",
                size_add(fixed, least));
}
