/* Creating a prefix scorer: checks the frames, normalises them, and stores them by class. */
#include "ctc/prefix/scorer.h"

#include "base/context.h"
#include "base/status.h"
#include "base/workspace.h"
#include "ctc/sequence/frames.h"
#include "os/machine.h"
#include "os/team.h"

#define SECONDS_A_SCORE 3e-9

typedef struct {
    ctck_prefix_scorer *scorer;
    ctck_reader reader;
    int64_t workers;
    ctck_team *team;
    double *log_factors; /* Of each group of frames. */
    ctck_first_bad bad;
} filling;

/* Returns ln of the product of the frames' sums. */
static double store_group(filling *f, int64_t first) {
    ctck_summary summaries[PREFIX_GROUP];
    /* The kernel takes the softmax itself, in float64. */
    int64_t count = ctck_scan_piece(&f->reader, first, summaries);
    if (count < 0) {
        ctck_note_bad_number(&f->bad, 0, first - 1 - count);
        return 0;
    }
    ctck_frames frames = frames_from(f->reader.whole, first, count);
    double log_sums[PREFIX_GROUP], log_factor = 0;
    f->scorer->kernels->store(&frames, summaries, f->scorer->columns + first, f->scorer->length,
                              log_sums);
    /* The limit keeps the sum finite, unless a frame has no probability at all. */
    for (int64_t i = 0; frames.kind != CTCK_LOGITS && i < count; i++)
        log_factor += fmax(fmin(summaries[i].max, FLOAT64_DEEPEST_FLOOR), -FLOAT64_DEEPEST_FLOOR) +
                      log_sums[i];
    return log_factor;
}

static void store_task(void *argument, int64_t group, int64_t worker) {
    (void)worker;
    filling *f = argument;
    f->log_factors[group] = ctck_team_poll(f->team) ? 0 : store_group(f, group * PREFIX_GROUP);
}

static void fill(ctck_team *team, void *argument) {
    filling *f = argument;
    ctck_prefix_scorer *scorer = f->scorer;
    int64_t groups = ceil_div(scorer->frames, PREFIX_GROUP);
    f->team = team;
    ctck_team_for(team, groups, f->workers, store_task, f);
    if (ctck_team_cancelled(team))
        return;
    for (int64_t group = 0; group < groups; group++)
        scorer->log_factor += f->log_factors[group];
    for (int64_t class = 0; class < scorer->classes; class++)
        for (int64_t frame = scorer->frames; frame < scorer->length; frame++)
            column_of(scorer, class)[frame] = PREFIX_ZERO;
}

static ctck_status create(const ctck_context *context, ctck_isa isa, const ctck_batch *batch,
                          ctck_prefix_scorer **scorer) {
    static atomic_uint_fast64_t created;
    int64_t frames = batch->max_frames, length = round_up(frames + 1, PREFIX_GROUP);
    int64_t cells = batch->classes * length;
    size_t bytes = size_add(sizeof **scorer + ALIGNMENT,
                            size_times(sizeof(double), cells + length / PREFIX_GROUP));
    ctck_prefix_scorer *made = ctck_allocate(context, bytes);
    if (!made)
        return FAIL(CTCK_ERROR_MEMORY, "could not allocate a prefix scorer of %zu bytes", bytes);
    *made = (ctck_prefix_scorer){.context = *context,
                                 .serial = atomic_fetch_add(&created, 1),
                                 .kernels = ctck_kernels_for(isa, 8)->prefix,
                                 .frames = frames,
                                 .classes = batch->classes,
                                 .blank = batch->blank,
                                 .length = length,
                                 .columns = aligned_from(made + 1)};
    filling f = {.scorer = made,
                 .reader = ctck_reader_of(isa, batch, 0),

                 .workers = ctck_workers_worth(context, SECONDS_A_SCORE * (double)cells),
                 .log_factors = made->columns + cells};
    f.reader.piece = PREFIX_GROUP;
    ctck_status status = ctck_team_run(context, f.workers, fill, &f);
    if (status == CTCK_OK)
        status = ctck_report_bad_number(&f.bad, batch, "scores");
    if (status == CTCK_OK)
        *scorer = made;
    else
        ctck_prefix_scorer_destroy(made);
    return status;
}

ctck_status ctck_prefix_scorer_create(const ctck_context *context,
                                      const ctck_prefix_options *options, const ctck_array *scores,
                                      ctck_prefix_scorer **scorer) {
    ctck_context ours;
    ctck_prefix_options settings;
    ctck_isa isa;
    ctck_batch batch;
    if (!scorer)
        return FAIL(CTCK_ERROR_VALUE, "scorer is null");
    TRY(ctck_choose_isa(&isa));
    TRY(ctck_read_context(&ours, context));
    TRY(ctck_read_struct(&settings, sizeof settings, options, "options"));
    TRY(ctck_check_kind(settings.kind));
    TRY(ctck_check_array(scores, "scores", 2, FLOATING_TYPES));
    ctck_array item = as_batch(scores);
    TRY(ctck_check_scores(&batch, &item, NULL, settings.blank, (int)settings.kind));
    return create(&ours, isa, &batch, scorer);
}

void ctck_prefix_scorer_destroy(ctck_prefix_scorer *scorer) {
    if (!scorer)
        return;
    ctck_context context = scorer->context;
    ctck_release(&context, scorer);
}
