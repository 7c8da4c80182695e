/* Exact prefix beam search, with a block for each item and a thread for each slot of its beam.
 *
 * On each frame the prefixes that stay come first, merges included. Once the beam is full, the
 * worst of its slots' best candidates is a floor. All threads then list the candidates that reach
 * it, and rank each by counting those that beat it.
 */
#include "common/entries.h"
#include "search/candidates.h"
#include "search/item.h"

namespace {

/* -|a - b|, which is -inf where both are. */
DEVICE double gap_between(double a, double b) {
    return fmin(a, b) > -INFINITY ? -fabs(a - b) : -INFINITY;
}

DEVICE double number_from(int type, uint64_t bits) {
    return type == CTCK_FLOAT64   ? bits_as<double>(bits)
           : type == CTCK_FLOAT16 ? from_float16((uint16_t)bits)
                                  : bits_as<float>((uint32_t)bits << (type == CTCK_BFLOAT16) * 16);
}

/* One thread's part in the search of an item. All threads agree on what is here, but for `slot`. */
struct Search {
    const ctck_gpu_search &call;
    Item item;
    BeamMemory<true> memory{dynamic_shared(), call};
    int slot = thread_index();
    int count = 1;
    double offset = 0;
    int t = 0;
    ctck_gpu_summary frame = {};

    DEVICE void run() {
        lay_out_cells();
        take_choice(load_choice(0));
        if (slot == 0) {
            memory.names[0] = EMPTY_NAME;
            memory.prefixes[0] = {0, -INFINITY, 0, 0, -1, call.blank, 0};
            if (memory.timed)
                memory.paths[0] = {{}, {-INFINITY, {}}};
        }
        sync_block();
        /* A frame's numbers are loaded a frame ahead of their use. */
        ctck_gpu_summary next = load_frame(0);
        for (; t < item.length && count > 0; t++) {
            frame = next;
            next = load_frame(t + 1);
            if (frame.top > -INFINITY)
                step(load_choice(t + 1));
            else
                count = 0;
        }
        write_hypotheses();
    }

    DEVICE void step(ctck_gpu_choice next_choice) {
        if (slot < count)
            stay();
        sync_block();
        find_bounds();
        sync_block();
        double base = list_rivals();
        sync_block();
        count = rank_rivals();
        sync_block();

        Cell cell = slot < count ? memory.kept[slot] : Cell{};
        uint64_t name = 0;
        Prefix prefix = {};
        Paths paths = {};
        if (slot < count) {
            prefix = prefix_from(cell, base, name);
            if (memory.timed)
                paths = paths_from(cell, base, prefix.last);
        }
        sync_block();
        if (slot < count) {
            memory.names[slot] = name;
            memory.prefixes[slot] = prefix;
            if (memory.timed)
                memory.paths[slot] = paths;
        }
        take_choice(next_choice);
        offset += frame.log_best + base;
        sync_block();
    }

    /* ---- Frames ---- */

    DEVICE ctck_gpu_summary load_frame(int when) const {
        return when < item.length ? item.frames[when] : ctck_gpu_summary{};
    }

    DEVICE ctck_gpu_choice load_choice(int when) const {
        if (when >= item.length || slot >= call.choice_count)
            return {};
        return call.choices[(item.number * call.max_frames + when) * call.choice_count + slot];
    }

    DEVICE void take_choice(ctck_gpu_choice choice) const {
        if (slot < call.choice_count) {
            memory.logs[slot] = choice.log;
            memory.labels[slot] = (int)choice.label;
        }
        if (slot == 0)
            *memory.rival_count = 0;
    }

    /* ---- Candidates ---- */

    DEVICE void lay_out_cells() const {
        for (int column = 0, start = 0; column <= call.choice_count; column++) {
            int slots = slots_in_column(call.width, column);
            if (slot < slots) {
                memory.cells[start + slot] = {(uint16_t)slot, (uint16_t)column};
                memory.merged[start + slot] = false;
            }
            if (slot == 0 && column > 0)
                memory.starts[column - 1] = start;
            start += slots;
        }
    }

    /* Whether growing this prefix by `label` needs a blank between. */
    DEVICE bool repeats(int parent, int label) const {
        return call.merge_repeats && memory.prefixes[parent].last == label;
    }

    /* The paths of a prefix on which `label` can start. */
    DEVICE double start_for(int parent, int label) const {
        const Prefix &prefix = memory.prefixes[parent];
        return repeats(parent, label) ? prefix.blank : prefix.total;
    }

    /* label = ln(e^own + e^inherited) + last, and total = ln(e^blank + e^label). The second does
     * not wait for the first: both come from the same two exponentials. */
    DEVICE void stay() const {
        Prefix prefix = memory.prefixes[slot];
        uint64_t last_bits = load_bits(Row::at(call.scores, item.number, t), prefix.last);
        int parent = -1;
        for (int other = 0; other < count; other++)
            parent = memory.names[other] == prefix.parent_name ? other : parent;
        if (parent >= 0)
            mark_merged(parent, prefix.last);

        double last_log = log_below(call.kind, number_from(call.scores.type, last_bits), frame.top);
        double own = call.merge_repeats ? prefix.label : -INFINITY;
        double inherited = parent < 0 ? -INFINITY : start_for(parent, prefix.last);
        double blank = prefix.total + frame.blank, larger = fmax(own, inherited) + last_log;
        double labels = 1 + exp(gap_between(own, inherited)),
               ratio = exp(gap_between(blank, larger));
        double all = blank > larger ? fma(ratio, labels, 1.0) : labels + ratio;
        memory.stays[slot] = {blank, larger + log(labels), fmax(blank, larger) + log(all), last_log,
                              parent};
    }

    DEVICE void mark_merged(int parent, int label) const {
        int found = -1, in_table = lesser(call.choice_count, call.width / (parent + 1) + 1);
        for (int choice = 0; choice < in_table; choice++)
            found = memory.labels[choice] == label ? choice : found;
        if (found >= 0)
            memory.merged[memory.starts[found] + parent] = true;
    }

    DEVICE int label_in(Cell cell) const {
        return cell.column ? memory.labels[cell.column - 1] : -1;
    }

    DEVICE double total_in(Cell cell) const {
        return cell.column ? start_for(cell.slot, label_in(cell)) + memory.logs[cell.column - 1]
                           : memory.stays[cell.slot].total;
    }

    /* The first three columns are whole, and hold the best of all. */
    DEVICE void find_bounds() const {
        if (warp_index() * WARP >= count)
            return;
        Bounds bounds = {slot < count ? 0 : ~(Candidate)0, -INFINITY};
        UNROLL
        for (int column = 0; column < 3; column++) {
            if (slot >= count || column > call.choice_count ||
                memory.merged[column * call.width + slot])
                continue;
            Cell cell = {(uint16_t)slot, (uint16_t)column};
            double total = total_in(cell);
            bounds = {greater(bounds.worst, candidate_of(total, label_in(cell), cell)),
                      fmax(bounds.top, total)};
        }
        bounds = {Team::warp().reduce(bounds.worst, [](auto a, auto b) { return lesser(a, b); }),
                  Team::warp().max(bounds.top)};
        if (lane_index() == 0)
            memory.bounds[warp_index()] = bounds;
    }

    /* Returns the highest score. */
    DEVICE double list_rivals() const {
        Candidate floor = count == call.width ? ~(Candidate)0 : 0;
        double top = -INFINITY;
        for (int warp = 0; warp * WARP < count; warp++) {
            floor = lesser(floor, memory.bounds[warp].worst);
            top = fmax(top, memory.bounds[warp].top);
        }
        floor = greater(floor, candidate_at_key(rank_key(top) - call.threshold));
        for (int n = thread_index(); n < memory.cell_count; n += block_size()) {
            Cell cell = memory.cells[n];
            if (memory.merged[n]) {
                memory.merged[n] = false;
            } else if (cell.slot < count) {
                Candidate candidate = candidate_of(total_in(cell), label_in(cell), cell);
                if (candidate >= floor)
                    memory.rivals[atomic_add(memory.rival_count, 1)] = candidate;
            }
        }
        return top;
    }

    /* Fills `kept`, and returns its length. As many lanes as can be spared share each count. */
    DEVICE int rank_rivals() const {
        int rivals = *memory.rival_count, shift = 0;
        while (2 << shift <= WARP && rivals << (shift + 1) <= block_size())
            shift++;
        int lanes = 1 << shift, part = lane_index() & (lanes - 1);
        for (int first = warp_index() * WARP; first < rivals * lanes; first += block_size()) {
            int n = (first + lane_index()) >> shift, rank = 0;
            Candidate own = memory.rivals[lesser(n, rivals - 1)];
            for (int other = part; other < rivals; other += lanes)
                rank += memory.rivals[other] > own;
            rank = reduce_lanes(rank, lanes, [](int a, int b) { return a + b; });
            if (part == 0 && n < rivals && rank < call.width)
                memory.kept[rank] = cell_of(own);
        }
        return lesser(rivals, call.width);
    }

    /* ---- The next beam ---- */

    DEVICE int64_t first_record() const { return item.number * call.max_frames * call.width; }
    DEVICE int own_record() const { return t * call.width + slot; }

    DEVICE Prefix prefix_from(Cell cell, double base, uint64_t &name) const {
        Prefix from = memory.prefixes[cell.slot];
        double total = total_in(cell) - base;
        name = memory.names[cell.slot];
        if (!cell.column) {
            const Stay &stayed = memory.stays[cell.slot];
            from.blank = stayed.blank - base;
            from.label = stayed.label - base;
            from.total = total;
            return from;
        }
        int label = label_in(cell);
        call.nodes[first_record() + own_record()] = {from.node, label};
        Prefix grown = {-INFINITY, total, total, name, own_record(), label, from.depth + 1};
        name = name_after(name, label);
        return grown;
    }

    DEVICE Paths paths_from(Cell cell, double base, int last) const {
        Path blank = {-INFINITY, {}}, label = blank;
        int parent = cell.slot;
        double last_log =
            cell.column ? memory.logs[cell.column - 1] : memory.stays[parent].last_log;
        if (!cell.column) {
            parent = memory.stays[cell.slot].parent_slot;
            blank = memory.paths[cell.slot].best();
            blank.score += frame.blank - base;
            if (call.merge_repeats)
                label = memory.paths[cell.slot].label;
        }
        if (parent >= 0) {
            const Paths &before = memory.paths[parent];
            const Path &start = repeats(parent, last) ? before.blank : before.best();
            /* On a tie the label starts earliest. */
            if (start.score > label.score) {
                call.closed_spans[first_record() + own_record()] = start.span;
                label = {start.score, {0, own_record(), t, t}};
            }
        }
        label.score += last_log - base;
        label.span.mass += exp(last_log + frame.log_best);
        label.span.end = t + 1;
        return {blank, label};
    }

    /* ---- Hypotheses ---- */

    DEVICE void write_hypotheses() const {
        int found = (int)lesser<int64_t>(count, call.labels.shape[1]);
        item.close(found, found ? CTCK_ITEM_OK : CTCK_ITEM_INFEASIBLE);
        if (slot >= found)
            return;
        Prefix prefix = memory.prefixes[slot];
        /* Tied scores may differ in their last bits, and are not to rise down the list. */
        for (int better = 0; better < slot; better++)
            prefix.total = fmin(prefix.total, memory.prefixes[better].total);
        item.write_score(slot, prefix.depth, offset + prefix.total);

        ctck_gpu_span span = memory.timed ? memory.paths[slot].best().span : ctck_gpu_span{};
        for (int position = prefix.depth - 1; position >= 0; position--) {
            ctck_gpu_node node = call.nodes[first_record() + prefix.node];
            ctck_gpu_span own = span;
            if (memory.timed)
                span = call.closed_spans[first_record() + span.earlier];
            item.write_label(slot, position, node.label);
            item.write_span(slot, position, own);
            prefix.node = node.parent;
        }
    }
};

struct Beam {
    static constexpr int MOST_THREADS = 512;
    static_assert(MOST_THREADS > MAX_GPU_BEAM_WIDTH, "a thread for each slot and each choice");
    ctck_gpu_search call;

    DEVICE void operator()(int64_t number) const {
        if (Item item{call, number}; item.open())
            Search{call, item}.run();
    }
};

} // namespace

void launch_beam(ctck_queue_on_gpu *queue, const ctck_gpu_search &call) {
    int threads = lesser(parts_of(4 * call.width, WARP) * WARP, Beam::MOST_THREADS);
    launch(queue, Beam{call}, call.scores.shape[0], threads,
           BeamMemory<false>(nullptr, call).bytes);
}
