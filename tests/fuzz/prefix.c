/* The prefix scorer. */
#include "operators.h"

typedef struct {
    ctck_prefix_options *options;
    ctck_prefix_scorer *scorer;
    ctck_prefix_state *state, *next;
    ctck_array *input, *labels, *output;
} prefix_call;

static ctck_status call_create(const ctck_context *context, void *argument) {
    prefix_call *c = argument;
    return ctck_prefix_scorer_create(context, c->options, c->input, &c->scorer);
}

static ctck_status call_score(const ctck_context *context, void *argument) {
    const prefix_call *c = argument;
    return ctck_prefix_score(context, c->scorer, c->state, c->input, c->output);
}

static ctck_status call_final(const ctck_context *context, void *argument) {
    (void)context;
    const prefix_call *c = argument;
    return ctck_prefix_final(c->scorer, c->state, c->output);
}

static ctck_status call_extend(const ctck_context *context, void *argument) {
    prefix_call *c = argument;
    return ctck_prefix_extend(context, c->scorer, c->state, c->input, c->labels, &c->next);
}

/* Sets `count` elements to numbers below `limit`, which every integer type holds. */
static void fill_integers(const ctck_array *array, int64_t count, int64_t limit, int64_t avoided) {
    limit = min64(max64(limit, 1), 100);
    for (int64_t i = 0; i < count; i++) {
        int64_t value = (int64_t)(noise() % (uint64_t)limit);
        set_integer(array, i, value == avoided ? (value + 1) % limit : value);
    }
    if (spoil())
        set_integer(array, draw(count), odd_integer());
}

static void check_scores(const ctck_array *scores, bool normalised) {
    for (int64_t i = 0; i < scores->shape[0]; i++)
        for (int64_t k = 0; k < (scores->rank == 2 ? scores->shape[1] : 1); k++)
            REQUIRE(ELEMENT(double, scores, i, k, 0, 0) < (normalised ? 1e-9 : INFINITY));
}

static void take_steps(prefix_call *c, const ctck_context *context, int64_t classes,
                       const ctck_prefix_options *options) {
    for (int64_t steps = draw(8), count = 1; steps--;) {
        begin_call();
        int64_t size = draw_size(draw(8) ? 10 : 140), what = draw(4);
        if (what == 0) {
            c->output = ARRAY(OUTPUT, CTCK_FLOAT64, count);
            if (call_once(call_final, NULL, c) == CTCK_OK)
                check_scores(c->output, options->kind == CTCK_LOGITS);
        } else if (what == 1) {
            c->input = draw(3) ? ARRAY(INPUT, integer_type(), count, size) : NULL;
            fill_integers(c->input, count * size, classes, -1);
            c->output = ARRAY(OUTPUT, CTCK_FLOAT64, count, c->input ? size : classes);
            if (call_once(call_score, context, c) == CTCK_OK)
                check_scores(c->output, options->kind == CTCK_LOGITS);
        } else {
            c->input = ARRAY(INPUT, integer_type(), size);
            c->labels = ARRAY(INPUT, integer_type(), size);
            fill_integers(c->input, size, count, -1);
            fill_integers(c->labels, size, classes, (options->blank + classes) % classes);
            c->next = NULL;
            REQUIRE((call_once(call_extend, context, c) == CTCK_OK) == (c->next != NULL));
            if (c->next) {
                ctck_prefix_state_destroy(c->state);
                c->state = c->next;
                count = c->input->shape[0];
            }
        }
    }
}

void fuzz_prefix(void) {
    int64_t frames = draw_size(70), classes = 1 + draw_size(draw(4) ? 12 : 200);
    ctck_prefix_options options = {sizeof options, integer_or_odd(draw(2 * classes) - classes),
                                   integer_or_odd(draw(3))};
    prefix_call c = {.options = SIZED(options)};
    c.input = ARRAY(INPUT, floating_type(), frames, classes);
    fill_scores(c.input, options.kind);
    const ctck_context *context = draw_context();
    REQUIRE((call_once(call_create, context, &c) == CTCK_OK) == (c.scorer != NULL));
    if (c.scorer && checked(ctck_prefix_root(context, c.scorer, &c.state)) == CTCK_OK)
        take_steps(&c, context, c.input->shape[1], &options);
    ctck_prefix_scorer_destroy(c.scorer);
    ctck_prefix_state_destroy(c.state);
}
