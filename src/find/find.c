/* Keyword search: its arguments, its workers and its result. */
#include <stdlib.h>

#include "base/context.h"
#include "find/overlaps.h"
#include "os/machine.h"
#include "text/scores.h"

#define DEFAULT_THRESHOLD 0.5
#define MAX_PHRASES (INT64_C(1) << 24)

/* Rough costs, by which workers are woken. */
#define SECONDS_PER_SCORE 2e-9
#define SECONDS_PER_FRAME 1e-7

typedef struct {
    _Alignas(ALIGNMENT) ctck_finder finder;
    ctck_status status;
} share;

typedef struct {
    ctck_query query;
    ctck_regrets regrets;
    ctck_isa isa;
    ctck_first_bad bad;
    int64_t workers;
    char *scratch;
    share *shares; /* Of the phrases. */
    int64_t share_count;
} call;

typedef struct {
    ctck_matches matches;
    ctck_context context; /* For its allocator. */
    ctck_match items[];
} block;

static void find_share(void *argument, int64_t index, int64_t worker) {
    (void)worker;
    const call *c = argument;
    share *own = &c->shares[index];
    int64_t count = c->query.phrases.count;
    ctck_range phrases = {count * index / c->share_count, count * (index + 1) / c->share_count};
    own->status = ctck_start_sweeper(&own->finder.sweeper);
    if (own->status == CTCK_OK)
        own->status = ctck_find_phrases(&own->finder, phrases);
}

static void lead(ctck_team *team, void *argument) {
    call *c = argument;
    ctck_measure_regrets(&c->regrets, &c->query, c->isa, team, c->workers, c->scratch, &c->bad);
    for (int64_t i = 0; i < c->share_count; i++)
        c->shares[i].finder.sweeper.team = team;
    if (!c->bad.inverted_place)
        ctck_team_for(team, c->share_count, c->workers, find_share, c);
}

static int compare_matches(const void *first, const void *second) {
    const ctck_match *a = first, *b = second;
    int64_t gap =
        a->span.start != b->span.start ? a->span.start - b->span.start : a->phrase - b->phrase;
    return (gap > 0) - (gap < 0);
}

static ctck_status no_memory(void) {
    return FAIL(CTCK_ERROR_MEMORY, "could not allocate memory for the matches");
}

static ctck_status gather(const call *c, ctck_matches **matches) {
    int64_t count = 0;
    for (int64_t i = 0; i < c->share_count; i++) {
        if (c->shares[i].status != CTCK_OK) /* Its message may be another thread's. */
            return no_memory();
        count += c->shares[i].finder.matches.count;
    }
    const ctck_context *context = c->query.context;
    block *made =
        ctck_allocate(context, size_add(sizeof *made, size_times(sizeof(ctck_match), count)));
    if (!made)
        return no_memory();
    made->matches = (ctck_matches){made->items, 0};
    made->context = *context;
    for (int64_t i = 0; i < c->share_count; i++)
        for (int64_t m = 0; m < c->shares[i].finder.matches.count; m++)
            made->items[made->matches.count++] = c->shares[i].finder.matches.items[m];
    qsort(made->items, (size_t)count, sizeof(ctck_match), compare_matches);
    *matches = &made->matches;
    return CTCK_OK;
}

static ctck_status search(call *c, const ctck_batch *batch, ctck_matches **matches) {
    const ctck_context *context = c->query.context;
    int64_t frames = c->regrets.reader.frames;
    c->workers = ctck_workers_worth(
        context, (double)frames * (SECONDS_PER_FRAME + SECONDS_PER_SCORE * (double)batch->classes));
    c->share_count = min64(c->workers, c->query.phrases.count);
    size_t bytes = 0;
    size_t regrets = reserve(&bytes, size_times(sizeof(ctck_frame_regrets), frames + 2)),
           shares = reserve(&bytes, size_times(sizeof(share), c->share_count)),
           scratch =
               reserve(&bytes, size_times(ctck_regret_scratch_bytes(batch->classes), c->workers));
    ctck_context allocator = *context;
    allocator.workspace = NULL; /* No function tells a caller how large it would have to be. */
    ctck_workspace workspace;
    TRY(ctck_acquire_workspace(&allocator, size_add(bytes, ALIGNMENT), &workspace));
    c->regrets.frames = (ctck_frame_regrets *)(void *)(workspace.base + regrets) + 1;
    c->shares = (void *)(workspace.base + shares);
    c->scratch = workspace.base + scratch;
    for (int64_t i = 0; i < c->share_count; i++)
        c->shares[i] = (share){.finder.sweeper = {&c->regrets, .graph.query = &c->query}};

    ctck_status status = ctck_team_run(context, c->workers, lead, c);
    if (status == CTCK_OK)
        status = ctck_report_bad_number(&c->bad, batch, "scores");
    if (status == CTCK_OK)
        status = gather(c, matches);
    for (int64_t i = 0; i < c->share_count; i++)
        ctck_free_finder(&c->shares[i].finder);
    ctck_release_workspace(&allocator, workspace);
    return status;
}

ctck_status ctck_find(const ctck_context *context, const ctck_find_options *options,
                      const ctck_vocabulary *vocabulary, const ctck_array *scores,
                      const char *const *phrases, int64_t count, ctck_matches **matches) {
    ctck_context ours;
    ctck_find_options settings;
    TRY(ctck_read_context(&ours, context));
    TRY(ctck_read_struct(&settings, sizeof settings, options, "options"));
    TRY(ctck_check_kind(settings.kind));
    if (!(settings.threshold >= 0 && settings.threshold <= 1))
        return FAIL(CTCK_ERROR_VALUE, "threshold is %g, and must be above 0 and at most 1",
                    settings.threshold);
    TRY(ctck_check_count(count, "the number of phrases", 0, MAX_PHRASES));
    if (!vocabulary || !matches || (!phrases && count))
        return FAIL(CTCK_ERROR_VALUE, "vocabulary, phrases or matches is null");
    ctck_array one;
    ctck_batch batch;
    TRY(ctck_batch_of_one(vocabulary, scores, &one));
    TRY(ctck_check_scores(&batch, &one, NULL, vocabulary->blank, (int)settings.kind));
    call c = {.query = {&ours, vocabulary,
                        .threshold = settings.threshold ? settings.threshold : DEFAULT_THRESHOLD}};
    TRY(ctck_choose_isa(&c.isa));
    c.regrets.reader = ctck_reader_of(c.isa, &batch, 0);
    ctck_status status = ctck_build_query(&c.query, phrases, count, batch.classes);
    if (status == CTCK_OK)
        status = search(&c, &batch, matches);
    ctck_free_query(&c.query);
    return status;
}

void ctck_matches_destroy(ctck_matches *matches) {
    if (!matches)
        return;
    ctck_context context = ((block *)matches)->context;
    ctck_release(&context, matches);
}
