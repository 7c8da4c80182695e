/* Greedy and beam search, and streams. */
#include <string.h>

#include "operators.h"

/* A scorer whose state is a hash of the prefix. `user` holds its bonuses. */
enum { BONUSES = 4 };

static void start(void *user, void *state) {
    (void)user;
    *(uint8_t *)state = 0;
}

static double finish(void *user, const void *state) {
    return ((const double *)user)[*(const uint8_t *)state % BONUSES];
}

static double extend(void *user, const void *state, int32_t label, void *next) {
    *(uint8_t *)next = (uint8_t)((*(const uint8_t *)state * 31 + label) % 251);
    return finish(user, next);
}

static double bound(void *user, const void *state) {
    (void)user, (void)state;
    return 3;
}

static int is_apart(void *user, int32_t label) {
    (void)user;
    return label % 3 == 0;
}

static ctck_search_options draw_options(int64_t blank, int64_t kind) {
    ctck_search_options options = {sizeof options, blank, (int32_t)kind, .keep_repeats = !draw(4)};
    options.beam_width = spoil() ? ONE_OF(int64_t, -1, 65537, INT64_MAX) : draw_size(40);
    options.beam_threshold = real_or_odd(ONE_OF(double, 0, 0, 0.5, 8));
    options.timestamps = draw(2);
    options.best_path = !draw(4);
    if (!draw(4) && (!options.keep_repeats || spoil())) {
        int64_t *silence = case_memory(sizeof *silence);
        *silence = integer_or_odd(draw(2) - 1);
        options.silence = silence;
        options.silence_score = real_or_odd(ONE_OF(double, 0, -2, 3));
        options.merge_silences = draw(2);
        options.recombine = ((options.best_path && options.merge_silences) || spoil()) && draw(2);
    }
    options.blank_penalty = real_or_odd(ONE_OF(double, 0, 0, 1.5, -2, 1e6, -1e6));
    if (draw(3))
        return options;
    double *bonuses = case_memory(sizeof(double[BONUSES]));
    for (int i = 0; i < BONUSES; i++)
        bonuses[i] = ONE_OF(double, 0, -1, 3, -1e30, -INFINITY);
    ctck_scorer scorer = {sizeof scorer, bonuses, spoil() ? SIZE_MAX : 1 + (size_t)draw(20), start,
                          .extend = spoil() ? NULL : extend};
    scorer.finish = draw(2) ? finish : NULL;
    scorer.bound = draw(2) ? bound : NULL;
    scorer.is_apart = draw(2) ? is_apart : NULL;
    scorer.bound_apart = !scorer.is_apart == spoil() ? bound : NULL;
    options.scorer = SIZED(scorer);
    return options;
}

static ctck_hypotheses draw_hypotheses(int64_t items, int64_t width, int64_t frames, bool timed) {
    int64_t paths = spoil() ? draw(3) * 30 : 1 + draw(width > 0 ? min64(width, 4) : 1);
    int64_t room = draw(2) ? frames : draw_size(frames);
    ctck_hypotheses out = {sizeof out, .labels = ARRAY(OUTPUT, CTCK_INT32, items, paths, room)};
    out.lengths = ARRAY(OUTPUT, CTCK_INT32, items, paths);
    out.scores = ARRAY(OUTPUT, CTCK_FLOAT64, items, paths);
    timed |= spoil();
    out.spans = timed && draw(4) ? ARRAY(OUTPUT, CTCK_INT64, items, paths, room, 2) : NULL;
    out.confidences = timed && draw(4) ? ARRAY(OUTPUT, CTCK_FLOAT64, items, paths, room) : NULL;
    out.status = draw(2) ? ARRAY(OUTPUT, CTCK_INT32, items) : NULL;
    return out;
}

static void check_item(const ctck_hypotheses *out, int64_t item, int64_t frames, int64_t classes) {
    REQUIRE(!out->status ||
            (uint32_t)ELEMENT(int32_t, out->status, item, 0, 0, 0) <= CTCK_ITEM_BAD_NUMBER);
    double better = INFINITY;
    for (int64_t path = 0; path < out->labels->shape[1]; path++) {
        int64_t length = ELEMENT(int32_t, out->lengths, item, path, 0, 0), end = 0;
        double score = ELEMENT(double, out->scores, item, path, 0, 0);
        REQUIRE(length >= -1 && length <= frames && (length < 0 || score <= better));
        better = length < 0 ? NAN : score;
        for (int64_t i = 0; i < min64(length, out->labels->shape[2]); i++) {
            REQUIRE((uint32_t)ELEMENT(int32_t, out->labels, item, path, i, 0) < classes);
            REQUIRE(!out->confidences || ELEMENT(double, out->confidences, item, path, i, 0) >= 0);
            if (!out->spans)
                continue;
            int64_t begin = ELEMENT(int64_t, out->spans, item, path, i, 0);
            REQUIRE(begin >= end);
            end = ELEMENT(int64_t, out->spans, item, path, i, 1);
            REQUIRE(begin < end && end <= frames);
        }
    }
}

typedef struct {
    batch b;
    bool greedy, ending;
    ctck_search_options *options;
    ctck_hypotheses *output;
    ctck_beam_stream *stream;
} search_call;

static ctck_status call_search(const ctck_context *context, void *argument) {
    const search_call *c = argument;
    return (c->greedy ? ctck_greedy : ctck_beam_search)(context, c->options, c->b.scores,
                                                        c->b.input_lengths, c->output);
}

void fuzz_search(void) {
    search_call c = {.greedy = !draw(4)};
    c.b = draw_scores();
    ctck_search_options options = draw_options(c.b.blank, c.b.kind);
    ctck_hypotheses out = draw_hypotheses(c.b.items, c.greedy ? 1 : options.beam_width, c.b.frames,
                                          c.greedy || options.timestamps);
    c.options = SIZED(options);
    c.output = SIZED(out);
    ctck_status status = call_twice(call_search, &c);
    if (status == CTCK_OK || status == CTCK_ERROR_BAD_NUMBER)
        for (int64_t item = 0; item < out.labels->shape[0]; item++)
            check_item(&out, item, frames_in(&c.b, item), c.b.scores->shape[2]);

    size_t bytes = 0;
    int64_t items = draw_size(MAX_LENGTH), frames = integer_or_odd(draw_size(MAX_LENGTH));
    status = ctck_search_workspace(c.options, items, frames, draw_size(MAX_CLASSES), &bytes);
    REQUIRE(status != CTCK_OK || (bytes > 0 && bytes < SIZE_MAX));
}

static ctck_status call_push(const ctck_context *context, void *argument) {
    const search_call *c = argument;
    return ctck_beam_stream_push(context, c->stream, c->b.scores);
}

static ctck_status call_best(const ctck_context *context, void *argument) {
    (void)context;
    const search_call *c = argument;
    return (c->ending ? ctck_beam_stream_finish : ctck_beam_stream_best)(c->stream, c->output);
}

static int64_t frames_so_far(const ctck_beam_stream *stream) {
    ctck_stream_progress progress = CTCK_INIT(ctck_stream_progress);
    REQUIRE(ctck_beam_stream_progress(stream, &progress) == CTCK_OK);
    REQUIRE(0 <= progress.stable && progress.stable <= progress.longest &&
            progress.longest <= progress.frames);
    ctck_stream_progress other = progress;
    checked(ctck_beam_stream_progress(stream, SIZED(other)));
    return progress.frames;
}

void fuzz_stream(void) {
    int64_t classes = 1 + draw_size(40), blank = integer_or_odd(draw(classes));
    ctck_search_options options = draw_options(blank, integer_or_odd(draw(3)));
    const ctck_context *context = draw_context();
    search_call c = {.options = SIZED(options)};
    classes = spoil() ? ONE_OF(int64_t, 0, -1, MAX_CLASSES + 1) : classes;
    if (checked(ctck_beam_stream_create(context, c.options, classes, &c.stream)) != CTCK_OK) {
        REQUIRE(!c.stream);
        return;
    }
    for (int64_t steps = draw(8); steps--;) {
        begin_call();
        int64_t before = frames_so_far(c.stream);
        if (draw(3)) {
            int type = floating_type();
            c.b.scores = ARRAY(INPUT, type, draw_size(100), classes);
            fill_scores(c.b.scores, options.kind);
            ctck_status status = call_once(call_push, context, &c);
            int64_t taken = frames_so_far(c.stream) - before;
            if (status != CTCK_ERROR_MEMORY && status != CTCK_ERROR_CANCELLED)
                REQUIRE(taken == (status == CTCK_OK ? c.b.scores->shape[0] : 0));
        } else {
            ctck_hypotheses out =
                draw_hypotheses(1, options.beam_width, before, options.timestamps);
            c.output = SIZED(out);
            c.ending = draw(2);
            if (call_once(call_best, NULL, &c) == CTCK_OK)
                check_item(&out, 0, before, classes);
        }
    }
    ctck_beam_stream_destroy(c.stream);
}
