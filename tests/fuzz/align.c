/* Alignment. */
#include "operators.h"

typedef struct {
    batch b;
    ctck_align_options *options;
    ctck_alignments *output;
} align_call;

static ctck_status call_align(const ctck_context *context, void *argument) {
    const align_call *c = argument;
    return ctck_align(context, c->options, c->b.scores, c->b.targets, c->b.input_lengths,
                      c->b.target_lengths, c->output);
}

static void check_item(const batch *b, const ctck_alignments *out, int64_t item) {
    int32_t status = ELEMENT(int32_t, out->status, item, 0, 0, 0);
    double score = ELEMENT(double, out->scores, item, 0, 0, 0);
    REQUIRE(status >= CTCK_ITEM_OK && status <= CTCK_ITEM_BAD_NUMBER);
    REQUIRE(isnan(score) == (status == CTCK_ITEM_BAD_NUMBER));
    if (status != CTCK_ITEM_OK)
        return;
    for (int64_t i = 0, end = 0; i < labels_in(b, item); i++) {
        int64_t begin = ELEMENT(int64_t, out->spans, item, i, 0, 0);
        REQUIRE(begin >= end);
        end = ELEMENT(int64_t, out->spans, item, i, 1, 0);
        REQUIRE(begin < end && end <= frames_in(b, item));
        REQUIRE(!out->confidences || ELEMENT(double, out->confidences, item, i, 0, 0) >= 0);
    }
    for (int64_t frame = 0; out->paths && frame < frames_in(b, item); frame++)
        REQUIRE((uint32_t)ELEMENT(int32_t, out->paths, item, frame, 0, 0) < b->scores->shape[2]);
}

void fuzz_align(void) {
    align_call c = {.b = draw_scores()};
    const batch *b = &c.b;
    draw_targets(&c.b, true);
    int64_t room = b->labels + draw(2), limit = integer_or_odd(draw(2) ? 0 : draw(200000));
    ctck_align_options options = {sizeof options, (size_t)limit, b->blank, b->kind, draw(2)};
    ctck_alignments out = {sizeof out, .scores = ARRAY(OUTPUT, CTCK_FLOAT64, b->items)};
    out.spans = ARRAY(OUTPUT, CTCK_INT64, b->items, room, 2);
    out.paths = draw(4) ? ARRAY(OUTPUT, CTCK_INT32, b->items, b->frames) : NULL;
    out.confidences = draw(4) ? ARRAY(OUTPUT, CTCK_FLOAT64, b->items, room) : NULL;
    out.status = draw(8) ? ARRAY(OUTPUT, CTCK_INT32, b->items) : NULL;
    c.options = SIZED(options);
    c.output = SIZED(out);
    ctck_status status = call_twice(call_align, &c);
    if ((status == CTCK_OK || status == CTCK_ERROR_BAD_NUMBER) && out.status)
        for (int64_t item = 0; item < out.status->shape[0]; item++)
            check_item(b, &out, item);

    size_t bytes = 0;
    int64_t items = draw_size(MAX_LENGTH), frames = integer_or_odd(draw_size(MAX_LENGTH));
    int64_t labels = integer_or_odd(draw_size(MAX_LENGTH)), classes = draw_size(MAX_CLASSES);
    checked(
        ctck_align_workspace(draw_context(), c.options, items, frames, labels, classes, &bytes));
    REQUIRE(!options.memory_limit || bytes <= options.memory_limit);
}
