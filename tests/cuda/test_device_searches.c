/* What is particular to searches on a GPU. Each runs from a graph, and must equal the CPU's. */
#include <math.h>

#include "reference.h"
#include "replay.h"
#include "search_output.h"

typedef struct {
    __typeof__(ctck_greedy) *run;
    ctck_search_options options;
    ctck_array scores, lengths;
    bool lengths_on_host;
} search;

static ctck_status run_on_device(const search *s, output *o) {
    const int64_t *shape = s->scores.shape;
    size_t bytes;
    CHECK_OK(ctck_search_workspace(&s->options, shape[0], shape[1], shape[2], &bytes));
    const ctck_array *scores = &s->scores, *lengths = &s->lengths;
    ctck_hypotheses h = o->all;
    MIRROR(m, NULL, 2, &scores, &lengths, &h.labels, &h.lengths, &h.scores, &h.spans,
           &h.confidences, &h.status);
    start_capture(&m, bytes);
    return replay(&m, s->run(&m.context, &s->options, scores,
                             s->lengths_on_host ? &s->lengths : lengths, &h));
}

/* What neither wrote is NaN in both. */
static bool close_to(const ctck_array *a, const ctck_array *b, double bound) {
    const double *x = a->data, *y = b->data;
    for (int64_t i = 0; i < size_of(a); i++)
        if (!(x[i] == y[i] || fabs(x[i] - y[i]) <= bound * (1 + fabs(y[i])) ||
              (isnan(x[i]) && isnan(y[i]))))
            return false;
    return true;
}

static void check_against_cpu(const search *s, int64_t paths, int64_t room) {
    output o[2];
    for (int i = 0; i < 2; i++) {
        make_output(&o[i], s->scores.shape[0], paths, room);
        if (!s->options.timestamps)
            o[i].all.spans = o[i].all.confidences = NULL;
    }
    CHECK_OK(run_on_device(s, &o[0]));
    CHECK_OK(s->run(NULL, &s->options, &s->scores, &s->lengths, &o[1].all));
    /* Only the softmax's denominator is computed in float32. */
    double bound = s->options.kind == CTCK_LOGITS && s->scores.type != CTCK_FLOAT64 ? 1e-6 : 1e-11;
    CHECK(same_bytes(&o[0].status, &o[1].status) && same_bytes(&o[0].lengths, &o[1].lengths) &&
              same_bytes(&o[0].labels, &o[1].labels) && close_to(&o[0].scores, &o[1].scores, bound),
          "width %d, %d classes", (int)s->options.beam_width, (int)s->scores.shape[2]);
    CHECK(same_bytes(&o[0].spans, &o[1].spans) &&
              close_to(&o[0].confidences, &o[1].confidences, bound),
          "times at width %d, %d classes", (int)s->options.beam_width, (int)s->scores.shape[2]);
}

static search random_search(int type, int64_t items, int64_t frames, int64_t classes,
                            int64_t width) {
    problem p = random_problem(type, (int)random_below(3), items * frames, classes, 0,
                               RANDOM_OF(0.1, 1, 3));
    int16_t *lengths = guarded(items * 2);
    for (int64_t item = 0; item < items; item++)
        lengths[item] = (int16_t)(item ? random_below(frames + 1) : frames);
    return (search){ctck_beam_search,
                    {sizeof(ctck_search_options), p.blank, p.kind, !random_below(4), width,
                     RANDOM_OF(0, 0, 0, 0.5, 4), NULL, .timestamps = random_below(3)},
                    ctck_array_3d(p.scores, type, items, frames, classes),
                    ctck_array_1d(lengths, CTCK_INT16, items),
                    random_below(2)};
}

static void any_search_equals_the_cpu(int64_t classes, int64_t width) {
    int64_t frames = 1 + random_below(classes > 1000 ? 5 : width > 40 ? 16 : 60);
    int type = (int)RANDOM_OF(CTCK_FLOAT32, CTCK_FLOAT64);
    search s = random_search(type, 1 + random_below(2), frames, classes, width);
    /* Zero probabilities, with one class left on each frame. */
    for (int64_t i = 0, gap = (int64_t)RANDOM_OF(3, 1e9); i < frames * classes; i++)
        if (i % classes != i / classes % classes && !random_below(gap))
            set_number(type, s.scores.data, i, s.options.kind == CTCK_PROBS ? 0 : -INFINITY);
    check_against_cpu(&s, width, random_below(4) ? frames : frames / 3);
    s.run = ctck_greedy;
    check_against_cpu(&s, 1, frames);
    free_guarded();
}

/* Every class ties, so the whole table of candidates is in play, and the order of ties decides. */
static void equal_scores_tie_as_on_the_cpu(int64_t classes, int64_t width) {
    search s = random_search(CTCK_FLOAT16, 1, 5, classes, width);
    s.options = (ctck_search_options){.size = sizeof s.options, .blank = 1, .beam_width = width};
    memset(s.scores.data, 0, (size_t)(5 * classes * 2));
    check_against_cpu(&s, width, 5);
    free_guarded();
}

/* The two best classes of a frame lie in the shares of any two threads. */
static void a_greedy_tie_goes_to_the_lower_class(int64_t classes) {
    search s = random_search(CTCK_FLOAT32, 1, 30, classes, 1);
    s.run = ctck_greedy;
    s.options = (ctck_search_options){.size = sizeof s.options};
    for (int64_t i = 0; i < 2 * 30; i++)
        set_number(CTCK_FLOAT32, s.scores.data, i / 2 * classes + random_below(classes), 30);
    check_against_cpu(&s, 1, 30);
    free_guarded();
}

static void a_greedy_label_spans_many_blocks_of_frames(void) {
    search s = random_search(CTCK_FLOAT32, 2, 1500, 3, 1);
    s.run = ctck_greedy;
    s.options = (ctck_search_options){.size = sizeof s.options, .timestamps = 1};
    for (int64_t t = 300; t < 1100; t++)
        set_number(CTCK_FLOAT32, s.scores.data, 3 * t + 2, 30);
    check_against_cpu(&s, 1, 1500);
    free_guarded();
}

static void a_bad_length_marks_its_own_item(void) {
    search s = random_search(CTCK_FLOAT32, 4, 6, 5, 3);
    s.lengths = ctck_array_1d((int64_t[]){-1, 6, 7, (INT64_C(1) << 32) + 2}, CTCK_INT64, 4);
    s.options.timestamps = 1;
    for (int round = 0; round < 2; round++, s.run = ctck_greedy) {
        output o;
        make_output(&o, 4, 1, 6);
        s.lengths_on_host = true;
        CHECK(run_on_device(&s, &o) == CTCK_ERROR_VALUE, "lengths on the host are refused");
        s.lengths_on_host = false;
        CHECK_OK(run_on_device(&s, &o));
        for (int item = 0; item < 4; item++)
            CHECK(integer_at(&o.status, item) == (item == 1 ? 0 : CTCK_ITEM_BAD_ARGUMENT) &&
                      (integer_at(&o.lengths, item) < 0) == (item != 1) &&
                      !isnan(((double *)o.scores.data)[item]) == (item == 1),
                  "item %d", item);
    }
    free_guarded();
}

/* The widest beam that the chip takes, with timestamps and a full table of candidates. */
static int widest_beam(void) {
    search s = random_search(CTCK_FLOAT64, 1, 3, 300, 256);
    s.options.timestamps = 1;
    output o;
    make_output(&o, 1, 1, 3);
    if (run_on_device(&s, &o) != CTCK_OK) {
        CHECK(strstr(ctck_error_message(), "limit of 176 on this GPU"), "%s", ctck_error_message());
        s.options.beam_width = 176;
    }
    check_against_cpu(&s, s.options.beam_width, 3);
    free_guarded();
    return (int)s.options.beam_width;
}

static void start(void *user, void *state) { (void)user, (void)state; }

static double extend(void *user, const void *state, int32_t label, void *next) {
    return (void)user, (void)state, (void)next, label;
}

static void check_refused(ctck_search_options options, int64_t frames, const char *cause) {
    size_t bytes;
    options.size = sizeof options;
    CHECK(ctck_search_workspace(&options, 1, frames, 5, &bytes) != CTCK_OK &&
              strstr(ctck_error_message(), cause),
          "%s", ctck_error_message());
}

int main(void) {
    static const int classes[] = {1, 2, 3, 5, 32, 33, 70, 260, 1100, 4099};
    start_test();
    const int widest = widest_beam(), widths[] = {1, 2, 7, 8, 31, 33, 100, widest};
    for (size_t i = 0; i < sizeof classes / sizeof *classes; i++)
        for (size_t j = 0; j < sizeof widths / sizeof *widths; j++)
            any_search_equals_the_cpu(classes[i], widths[j]);
    /* Only a narrow beam keeps the last candidate of a slot, which may have to merge. */
    for (int round = 0; round < 60; round++)
        any_search_equals_the_cpu(3 + round % 2, 3 + round % 3 * 2);
    equal_scores_tie_as_on_the_cpu(3, 20);
    equal_scores_tie_as_on_the_cpu(30, 100);
    equal_scores_tie_as_on_the_cpu(300, widest);
    a_greedy_tie_goes_to_the_lower_class(100);
    a_greedy_tie_goes_to_the_lower_class(5000);
    a_greedy_label_spans_many_blocks_of_frames();
    a_bad_length_marks_its_own_item();
    check_refused((ctck_search_options){.beam_width = 257}, 10, "limit of 256");
    check_refused((ctck_search_options){.beam_width = 256}, 1 << 23, "limit of 2147483647");
    ctck_scorer scorer = {.size = sizeof scorer, .start = start, .extend = extend};
    check_refused((ctck_search_options){.scorer = &scorer}, 10, "scorer");
#ifdef ON_FIBRES
    mirror_device = 1;
    CHECK(widest == 256 && widest_beam() == 176, "the widths of the two chips");
#endif
    return 0;
}
