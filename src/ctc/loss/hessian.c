/* The product of the loss's Hessian with a direction. docs/numerics.md has the formulas.
 *
 * A forward sweep leaves a checkpoint at each of about sqrt(T) segments. From the last to the
 * first, each is then swept again and stored, and the backward sweep crosses it.
 */
#include <math.h>
#include <string.h>

#include "base/status.h"
#include "base/workspace.h"
#include "ctc/loss/item.h"
#include "ctc/loss/loss.h"
#include "ctc/sequence/frames.h"
#include "ctc/sequence/queue.h"

typedef struct {
    ctck_loss_call call;
    const ctck_array *direction, *product;
    ctck_team *team;
    int64_t workers;
    ctck_queued *queue;
    char *slots;

    /* Each worker has a slot, with these parts. */
    ctck_target_layout target;
    size_t checkpoints, rows, beta, emissions, slopes, shares, changes, terms, slot_bytes;
} job;

typedef struct {
    const job *job;
    const ctck_kernels *kernels;
    char *slot;
    ctck_reader reader;
    ctck_target target;
    ctck_rows direction, product;
    int64_t group, segment_frames, cells, row_bytes;
} item;

static int64_t segment_frames_for(int64_t frames) {
    return round_up((int64_t)sqrt((double)frames) + 1, MAX_GROUP);
}

static size_t row_bytes_for(int64_t labels) {
    return size_times(sizeof(double[2][POSITION_REALS]), round_up(labels + 1, MAX_LANES));
}

static void lay_out(job *j) {
    const ctck_batch *batch = &j->call.batch;
    size_t row = row_bytes_for(batch->max_labels), used = 0;
    size_t table =
        size_times(sizeof(double[MAX_GROUP]), min64(batch->max_labels + 1, batch->classes));
    /* No item has more segments than frames in one. */
    int64_t frames = segment_frames_for(batch->max_frames);
    j->target = ctck_lay_out_target(&used, batch->max_labels, batch->classes);
    j->checkpoints = reserve(&used, size_times(row, frames + 1));
    j->rows = reserve(&used, size_times(row, frames));
    j->beta = reserve(&used, row);
    j->emissions = reserve(&used, size_times(table, 2));
    j->slopes = reserve(&used, table);
    j->shares = reserve(&used, table);
    j->changes = reserve(&used, table);
    j->terms = reserve(&used, size_times(sizeof(double), round_up(batch->classes, MAX_LANES)));
    j->slot_bytes = used;
}

static double *doubles_at(const item *it, size_t offset) { return (double *)(it->slot + offset); }

static double *row_of(ctck_rows rows, int64_t frame) {
    return (double *)rows_from(rows, frame).data;
}

/* What turns a derivative by ln(emission) into one by the score, or 0 for a forbidden class. */
static double divisor_of(const item *it, int64_t frame, int64_t class) {
    double score = ctck_number_at(it->reader.whole.scores, frame, class);
    return it->reader.whole.kind == CTCK_PROBS ? score : score > -INFINITY;
}

/* Fills the tables of the group that starts at a frame. */
static ctck_tile tile_at(const item *it, int64_t first, char *state, char *rows) {
    const job *j = it->job;
    ctck_frames frames =
        frames_from(it->reader.whole, first, min64(it->group, it->reader.frames - first));
    frames.columns = it->target.columns;
    double shifts[MAX_GROUP];
    it->kernels->emission->emit(&frames, exact_floor(it->reader.frames), it->slot + j->emissions,
                                shifts);
    for (int frame = 0; frame < frames.frames; frame++) {
        for (int64_t column = 0; column < frames.columns.count; column++) {
            int64_t class = frames.columns.classes[column];
            double divisor = divisor_of(it, first + frame, class);
            doubles_at(it, j->slopes)[column * it->group + frame] =
                divisor > 0 ? row_of(it->direction, first + frame)[class] / divisor : 0;
        }
    }
    return (ctck_tile){.frames = frames.frames,
                       .cells = it->cells,
                       .state = state,
                       .columns = it->target.label_columns,
                       .blank_column = it->target.blank_column,
                       .emissions = it->slot + j->emissions,
                       .rows = rows ? rows + first % it->segment_frames * it->row_bytes : NULL,
                       .row_bytes = it->row_bytes,
                       .keeps_repeats = j->call.options.keep_repeats,
                       .delay_penalty = it->target.labels ? j->call.options.delay_penalty : 0,
                       .middle = middle_from(first, it->reader.frames)};
}

/* The softmax's derivative, p (v - the mean of v under p). */
static void write_softmax_part(const item *it, int64_t frame, double max) {
    const ctck_frames *whole = &it->reader.whole;
    const double *v = row_of(it->direction, frame);
    double *terms = doubles_at(it, it->job->terms), sum = 0, weighted = 0;
    it->kernels->beam->take_logs(rows_from(whole->scores, frame), whole->classes, CTCK_LOGITS, max,
                                 terms);
    it->kernels->beam->exponentiate(terms, whole->classes);
    for (int64_t class = 0; class < whole->classes; class++) {
        sum += terms[class];
        weighted += terms[class] > 0 ? terms[class] * v[class] : 0;
    }
    double *product = row_of(it->product, frame), mean = weighted / sum, scale = 1 / sum;
    for (int64_t class = 0; class < whole->classes; class++)
        product[class] = terms[class] > 0 ? terms[class] * scale * (v[class] - mean) : 0;
}

/* False for a bad number. */
static bool write_dense_part(const item *it) {
    ctck_summary summaries[PIECE_FRAMES];
    for (int64_t first = 0, count; first < it->reader.frames; first += count) {
        count = ctck_read_piece(&it->reader, first, summaries);
        if (count < 0 || ctck_team_poll(it->job->team))
            return false;
        for (int64_t i = 0; it->reader.whole.kind == CTCK_LOGITS && i < count; i++)
            write_softmax_part(it, first + i, summaries[i].max);
    }
    return true;
}

/* Takes the posteriors' derivative from a frame of the product. For probabilities, the frame's own
 * slope cancels against the derivative of 1 / p, and is left out so that nothing is rounded. */
static void subtract_posteriors(const item *it, int64_t frame) {
    const job *j = it->job;
    const double *slopes = doubles_at(it, j->slopes), *shares = doubles_at(it, j->shares),
                 *changes = doubles_at(it, j->changes);
    int64_t first = frame % it->group, count = it->target.columns.count;
    double total = 0, total_change = 0;
    for (int64_t column = 0, at = first; column < count; column++, at += it->group) {
        total += shares[at];
        total_change += changes[at] + shares[at] * slopes[at];
    }
    for (int64_t column = 0, at = first; column < count; column++, at += it->group) {
        int64_t class = it->target.columns.classes[column];
        double own = it->reader.whole.kind == CTCK_PROBS ? 0 : slopes[at];
        double change = (changes[at] + shares[at] * (own - total_change / total)) / total;
        double divisor = divisor_of(it, frame, class);
        row_of(it->product, frame)[class] -= divisor > 0 ? change / divisor : 0;
    }
}

/* Returns the frame after the segment. */
static int64_t sweep_segment(const item *it, int64_t segment, char *state, char *rows) {
    int64_t first = segment * it->segment_frames;
    int64_t end = min64(first + it->segment_frames, it->reader.frames);
    for (; first < end && !ctck_team_poll(it->job->team); first += it->group) {
        ctck_tile tile = tile_at(it, first, state, rows);
        it->kernels->tangent->sweep(&tile, doubles_at(it, it->job->slopes));
    }
    return end;
}

/* False for an infeasible item. */
static bool run_lattice(const item *it) {
    const job *j = it->job;
    const ctck_tangent_kernels *tangent = it->kernels->tangent;
    int64_t segments = ceil_div(it->reader.frames, it->segment_frames);
    char *alpha = it->slot + j->checkpoints, *beta = it->slot + j->beta, *rows = it->slot + j->rows;
    tangent->start(alpha, it->cells, 0);
    for (int64_t segment = 0; segment < segments; segment++, alpha += it->row_bytes)
        sweep_segment(it, segment, memcpy(alpha + it->row_bytes, alpha, (size_t)it->row_bytes),
                      NULL);
    double exponent = tangent->exponent(alpha, it->target.labels);
    if (exponent < FLOAT64_LEAST_EXPONENT)
        return false;

    size_t table_bytes = sizeof(double) * (size_t)(it->group * it->target.columns.count);
    tangent->start(beta, it->cells, it->target.labels);
    for (int64_t segment = segments - 1; segment >= 0; segment--) {
        alpha -= it->row_bytes;
        int64_t end = sweep_segment(it, segment, alpha, rows);
        for (int64_t first = (end - 1) / it->group * it->group;
             first >= segment * it->segment_frames && !ctck_team_poll(j->team);
             first -= it->group) {
            ctck_tile tile = tile_at(it, first, beta, rows);
            tangent->combine(&tile, doubles_at(it, j->slopes), exponent,
                             memset(it->slot + j->shares, 0, table_bytes),
                             memset(it->slot + j->changes, 0, table_bytes));
            for (int frame = 0; frame < tile.frames; frame++)
                subtract_posteriors(it, first + frame);
        }
    }
    return true;
}

static void item_task(void *argument, int64_t task, int64_t worker) {
    const job *j = argument;
    const ctck_batch *batch = &j->call.batch;
    int64_t index = j->queue[task].item;
    item it = {.job = j,
               .kernels = ctck_kernels_for(j->call.isa, 8),
               .slot = j->slots + (size_t)worker * j->slot_bytes,
               .reader = ctck_reader_of(j->call.isa, batch, index),
               .direction = rows_of_item(j->direction, index),
               .product = rows_of_item(j->product, index)};
    it.target = ctck_read_target(batch, index, j->queue[task].labels_before, &j->target, it.slot);
    it.group = it.kernels->lattice->group;
    it.segment_frames = segment_frames_for(it.reader.frames);
    it.cells = it.target.labels / it.kernels->lattice->lanes + 1;
    it.row_bytes = (int64_t)row_bytes_for(it.target.labels);

    ctck_fill_rows(it.product, (ctck_range){0, batch->scores->shape[1]}, batch->classes, false);
    bool bad = !write_dense_part(&it);
    if (bad || !run_lattice(&it))
        ctck_fill_rows(it.product, (ctck_range){0, it.reader.frames}, batch->classes, bad);
}

static void lead(ctck_team *team, void *argument) {
    job *j = argument;
    j->team = team;
    ctck_fill_queue(&j->call.batch, j->workers, j->queue);
    ctck_team_for(team, j->call.batch.items, j->workers, item_task, j);
}

static ctck_status check_arguments(const job *j) {
    const ctck_batch *batch = &j->call.batch;
    if (j->call.options.plan || j->call.options.softmax_grad)
        return FAIL(CTCK_ERROR_VALUE, "a second derivative takes neither a plan nor softmax_grad");
    TRY(ctck_check_array(batch->scores, "scores", 3, FLOATING_TYPES));
    TRY(ctck_check_shaped(j->direction, "direction", 3, ONLY(CTCK_FLOAT64), batch->scores->shape));
    TRY(ctck_check_rows(j->direction, "direction"));
    TRY(ctck_check_output(batch, j->product, "product", 3, ONLY(CTCK_FLOAT64),
                          batch->scores->shape));
    TRY(ctck_check_rows(j->product, "product"));
    return ctck_check_apart(j->product, "product", j->direction, "direction");
}

ctck_status ctck_ctc_hessian_product(const ctck_context *context, const ctck_loss_options *options,
                                     const ctck_array *scores, const ctck_array *targets,
                                     const ctck_array *input_lengths,
                                     const ctck_array *target_lengths, const ctck_array *direction,
                                     const ctck_array *product) {
    job j = {.direction = direction, .product = product};
    const ctck_batch *batch = &j.call.batch;
    TRY(ctck_check_loss_inputs(&j.call, context, options, scores, targets, input_lengths,
                               target_lengths));
    TRY(check_arguments(&j));
    if (batch->items == 0 || scores->shape[1] == 0)
        return CTCK_OK;
    lay_out(&j);
    j.workers = ctck_workers_for(batch, &j.call.context, 3e-9, 2e-8 * (double)batch->max_labels);
    size_t used = 0, queue = reserve(&used, queue_bytes(batch->items));
    size_t slots = reserve(&used, size_times(j.slot_bytes, j.workers));
    ctck_workspace workspace;
    TRY(ctck_acquire_workspace(&j.call.context, size_add(used, ALIGNMENT), &workspace));
    j.queue = (ctck_queued *)(workspace.base + queue);
    j.slots = workspace.base + slots;
    ctck_status status = ctck_team_run(&j.call.context, j.workers, lead, &j);
    ctck_release_workspace(&j.call.context, workspace);
    return status;
}
