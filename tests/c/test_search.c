/* Searches and alignments through the public interface, against a sum over every path. */
#include <math.h>
#include <stdatomic.h>
#include <string.h>

#include "failures.h"
#include "reference.h"
#include "search_output.h"

enum { CLASSES = 3, FRAMES = 6, LABELLINGS = 2187 /* 3^7, as numbers in base 3. */ };

/* A GPU takes no scorer and no stream, and tells of a bad number in the item's status alone. */
#ifdef ON_DEVICE
static const bool on_cpu = false;
#else
static const bool on_cpu = true;
#endif

/* A bigram model, whose state is the last label. */
static double bigram[CLASSES][CLASSES], ending[CLASSES];
static atomic_long extensions;

static void start(void *user, void *state) { (void)user, *(char *)state = 0; }

static double extend(void *user, const void *state, int32_t label, void *next) {
    (void)user;
    extensions++;
    *(char *)next = (char)label;
    return bigram[(int)*(const char *)state][label];
}

static double finish(void *user, const void *state) {
    return (void)user, ending[(int)*(const char *)state];
}
static double look_ahead(void *user, const void *state) {
    return (void)user, 0.7 * *(const char *)state;
}

static double bound(void *user, const void *state) {
    const double *row = bigram[(int)*(const char *)state];
    return (void)user, fmax(row[1] + 0.7, row[2] + 1.4);
}

static void random_model(void) {
    for (int i = 0; i < CLASSES; i++) {
        ending[i] = random_normal();
        for (int j = 0; j < CLASSES; j++)
            bigram[i][j] = random_below(6) ? random_normal() : -INFINITY;
    }
}

/* The summed and the best probability of each labelling, with the blank 0. */
static void enumerate(const problem *p, double *sums, double *bests) {
    double rows[FRAMES][CLASSES];
    for (int t = 0; t < FRAMES; t++)
        reference_probabilities(p, t, rows[t]);
    for (int path = 0; path < LABELLINGS / CLASSES; path++) {
        double weight = 1;
        int labelling = 0;
        for (int t = 0, rest = path, before = 0; t < FRAMES;
             t++, before = rest % CLASSES, rest /= CLASSES) {
            weight *= rows[t][rest % CLASSES];
            if (rest % CLASSES && rest % CLASSES != before)
                labelling = labelling * CLASSES + rest % CLASSES;
        }
        sums[labelling] += weight;
        bests[labelling] = fmax(bests[labelling], weight);
    }
}

static double bonus_of(int labelling) {
    double bonus = ending[labelling % CLASSES];
    for (; labelling; labelling /= CLASSES)
        bonus += bigram[labelling / CLASSES % CLASSES][labelling % CLASSES];
    return on_cpu ? bonus : 0;
}

static void a_full_beam_finds_every_labelling(int type, int kind) {
    problem p = random_problem(type, kind, FRAMES, CLASSES, 0, 2);
    double sums[LABELLINGS] = {0}, bests[LABELLINGS] = {0};
    enumerate(&p, sums, bests);
    random_model();
    ctck_scorer scorer = {sizeof scorer, NULL,   1,          start,
                          extend,        finish, look_ahead, .bound = bound};
    ctck_search_options options = {sizeof options, .kind = kind, .beam_width = 128,
                                   .scorer = on_cpu ? &scorer : NULL, .timestamps = 1};
    ctck_array scores = ctck_array_3d(p.scores, type, 1, FRAMES, CLASSES);
    output o;
    make_output(&o, 1, 128, FRAMES);
    CHECK_OK(ctck_beam_search(NULL, &options, &scores, NULL, &o.all));
    int found = 0;
    for (const int32_t *length = o.lengths.data; length[found] >= 0; found++) {
        int32_t *labels = (int32_t *)o.labels.data + found * FRAMES, labelling = 0;
        for (int i = 0; i < length[found]; i++)
            labelling = labelling * CLASSES + labels[i];
        double *score = (double *)o.scores.data + found, best = NAN;
        CHECK(fabs(*score - log(sums[labelling]) - bonus_of(labelling)) < 1e-5, "score of %d",
              labelling);
        CHECK(!found || *score <= score[-1], "out of order");

        ctck_array target = ctck_array_2d(labels, CTCK_INT32, 1, length[found]),
                   total = ctck_array_1d(&best, CTCK_FLOAT64, 1);
        int64_t spans[FRAMES][2];
        ctck_array span_array = ctck_array_3d(spans, CTCK_INT64, 1, FRAMES, 2);
        CHECK_OK(ctck_align(
            NULL, &(ctck_align_options){sizeof(ctck_align_options), .kind = kind}, &scores, &target,
            NULL, NULL, &(ctck_alignments){sizeof(ctck_alignments), &total, .spans = &span_array}));
        CHECK(fabs(best - log(bests[labelling])) < 1e-5, "best path of %d", labelling);
    }
    for (int labelling = 0; labelling < LABELLINGS; labelling++)
        found -= sums[labelling] > 0 && bonus_of(labelling) > -INFINITY;
    CHECK(found == 0, "%d labellings too many", found);
    free_guarded();
}

static void a_bound_saves_work_and_changes_nothing(void) {
    problem p = random_problem(CTCK_FLOAT32, CTCK_LOGITS, 3000, CLASSES, 0, 4);
    ctck_array scores = ctck_array_3d(p.scores, p.type, 1, p.frames, CLASSES);
    output o[2];
    long calls[2];
    for (int bounded = 0; bounded < 2; bounded++) {
        ctck_scorer scorer = {sizeof scorer, NULL,   1,          start,
                              extend,        finish, look_ahead, .bound = bounded ? bound : NULL};
        ctck_search_options options = {
            .size = sizeof options, .beam_width = 7, .scorer = &scorer, .timestamps = 1};
        make_output(&o[bounded], 1, 7, p.frames);
        extensions = 0;
        CHECK_OK(ctck_beam_search(NULL, &options, &scores, NULL, &o[bounded].all));
        calls[bounded] = extensions;
    }
    CHECK(same_output(&o[0], &o[1]) && calls[1] < calls[0], "%ld calls with a bound, %ld without",
          calls[1], calls[0]);
    free_guarded();
}

static void the_look_ahead_ranks_and_is_not_scored(void) {
    memset(bigram, 0, sizeof bigram);
    double p[CLASSES] = {0.2, 0.45, 0.35};
    ctck_array scores = ctck_array_3d(p, CTCK_FLOAT64, 1, 1, CLASSES);
    ctck_scorer scorer = {sizeof scorer, NULL, 1, start, extend, NULL, .look_ahead = look_ahead};
    output o;
    make_output(&o, 1, 1, 1);
    CHECK_OK(ctck_beam_search(NULL,
                              &(ctck_search_options){sizeof(ctck_search_options),
                                                     .kind = CTCK_PROBS, .beam_width = 1,
                                                     .scorer = &scorer, .timestamps = 1},
                              &scores, NULL, &o.all));
    CHECK(*(int32_t *)o.labels.data == 2 && fabs(*(double *)o.scores.data - log(0.35)) < 1e-12,
          "the best");
    free_guarded();
}

/* A stream goes on from where a failed allocation stopped it, to the same result. */
static void each_allocation_fails_in_turn(void) {
    problem p = random_problem(CTCK_FLOAT16, CTCK_LOGITS, 1500, 7, 0, 3);
    ctck_array scores = ctck_array_3d(p.scores, p.type, 1, p.frames, p.classes);
    ctck_search_options options = {.size = sizeof options, .beam_width = 5, .timestamps = 1};
    ledger l;
    ctck_context context = context_of(&l);
    output expected, o;
    make_output(&expected, 1, 5, p.frames);
    make_output(&o, 1, 5, p.frames);
    CHECK_OK(ctck_beam_search(NULL, &options, &scores, NULL, &expected.all));
    for (int failing = 1, failed = 1; failed; failing++) {
        l = (ledger){.failing = failing};
        ctck_status status = ctck_beam_search(&context, &options, &scores, NULL, &o.all);
        failed = l.allocations >= failing;
        CHECK(status == (failed ? CTCK_ERROR_MEMORY : CTCK_OK) && !l.live, "allocation %d",
              failing);
        CHECK(failed || l.allocations > 8, "the search never grew");

        l = (ledger){.failing = failing};
        ctck_beam_stream *stream = NULL;
        ctck_stream_progress progress = CTCK_INIT(ctck_stream_progress);
        if (ctck_beam_stream_create(&context, &options, p.classes, &stream) == CTCK_OK) {
            for (int tries = 0; tries < 2; tries++) {
                ctck_array rest = ctck_array_2d((uint16_t *)p.scores + progress.frames * p.classes,
                                                p.type, p.frames - progress.frames, p.classes);
                CHECK(ctck_beam_stream_push(NULL, stream, &rest) == CTCK_OK || !tries, "pushing");
                CHECK_OK(ctck_beam_stream_progress(stream, &progress));
            }
            CHECK_OK(ctck_beam_stream_finish(stream, &o.all));
            CHECK(same_output(&o, &expected), "after allocation %d failed", failing);
        }
        ctck_beam_stream_destroy(stream);
        CHECK(!l.live, "a stream leaked");
    }
    free_guarded();
}

static void batches_statuses_and_short_outputs(void) {
    problem p = random_problem(CTCK_FLOAT32, CTCK_PROBS, INT64_C(4) * 900, 150, 0, 3);
    float *x = p.scores;
    memset(x + 900 * 150, 0, 150 * sizeof *x);
    x[2 * 900 * 150 + 151] = NAN;
    ctck_array scores = ctck_array_3d(x, p.type, 4, 900, 150);
    ctck_search_options options = {.size = sizeof options, .kind = CTCK_PROBS, .timestamps = 1};
    for (int greedy = 0; greedy < 2; greedy++) {
        output o;
        make_output(&o, 4, 1, 3);
        ctck_status status = (greedy ? ctck_greedy : ctck_beam_search)(
            &(ctck_context){sizeof(ctck_context), .threads = 3}, &options, &scores, NULL, &o.all);
        CHECK(on_cpu ? status == CTCK_ERROR_BAD_NUMBER &&
                           strstr(ctck_error_message(), "item 2, frame 1")
                     : status == CTCK_OK,
              "%s", ctck_error_message());
        const int32_t expected[] = {CTCK_ITEM_OK, greedy ? CTCK_ITEM_OK : CTCK_ITEM_INFEASIBLE,
                                    CTCK_ITEM_BAD_NUMBER, CTCK_ITEM_OK};
        const int32_t *lengths = o.lengths.data;
        CHECK(!memcmp(o.status.data, expected, sizeof expected) && lengths[2] == -1 &&
                  lengths[3] > 500,
              "statuses");
    }
    free_guarded();
}

/* The workspace for the largest call serves smaller ones, and gives the same path. */
static void aligning_in_a_workspace(void) {
    int64_t frames = 1 + random_below(1500), labels = random_below(frames / 2 + 1),
            classes = (int64_t)RANDOM_OF(3, 40, 400);
    problem p = random_problem(CTCK_FLOAT32, CTCK_LOGITS, 2 * frames, classes, 2 * labels, 2);
    for (int64_t i = 0; i < p.labels; i += 1 + random_below(9))
        p.target[i] = CTCK_WILDCARD;
    ctck_align_options options = {.size = sizeof options, .blank = p.blank, .memory_limit = 1};
    ledger l = {0};
    ctck_context context = context_of(&l);
    context.threads = 2;
    int64_t most_frames = frames + random_below(2) * random_below(5000);
    size_t bytes;
    CHECK(ctck_align_workspace(&context, &options, 2, most_frames, labels, classes, &bytes),
          "one byte was enough");
    options.memory_limit = random_below(2) * least_workspace();
    CHECK_OK(ctck_align_workspace(&context, &options, 2, most_frames, labels, classes,
                                  &context.workspace_bytes));
    context.workspace = guarded((int64_t)context.workspace_bytes);

    ctck_array scores = ctck_array_3d(p.scores, p.type, 2, frames, classes),
               targets = ctck_array_2d(p.target, CTCK_INT32, 2, labels);
    ctck_array totals = ctck_array_1d(guarded(16), CTCK_FLOAT64, 2),
               spans = ctck_array_3d(guarded(labels * 32), CTCK_INT64, 2, labels, 2), paths[2];
    for (int own = 0; own < 2; own++) {
        paths[own] = ctck_array_2d(guarded(frames * 8), CTCK_INT32, 2, frames);
        CHECK_OK(ctck_align(
            own ? NULL : &context, &options, &scores, &targets, NULL, NULL,
            &(ctck_alignments){sizeof(ctck_alignments), &totals, &spans, .paths = &paths[own]}));
        options.memory_limit = 0;
    }
    CHECK(!l.allocations && !memcmp(paths[0].data, paths[1].data, (size_t)frames * 8),
          "another path");
    free_guarded();
}

int main(void) {
    start_test();
    for (int round = 0; round < 24; round++)
        a_full_beam_finds_every_labelling(CTCK_FLOAT16 + round % 4, round % 3);
    batches_statuses_and_short_outputs();
    if (!on_cpu)
        return 0;
    for (int round = 0; round < 24; round++)
        aligning_in_a_workspace();
    for (int i = 0; i < CLASSES * CLASSES; i++)
        bigram[i / CLASSES][i % CLASSES] = random_normal();
    a_bound_saves_work_and_changes_nothing();
    the_look_ahead_ranks_and_is_not_scored();
    each_allocation_fails_in_turn();
    return 0;
}
