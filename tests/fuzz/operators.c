/* For libFuzzer: every entry point but the readers of language models, which have their own. */
#include "operators.h"

batch draw_scores(void) {
    batch b = {.items = draw(4) ? 1 + draw(2) : draw_size(9), .type = floating_type()};
    b.frames = draw_size(draw(8) ? 70 : 700);
    b.classes = 1 + draw_size(min64(20000 / max64(b.items * b.frames, 1), draw(4) ? 40 : 5000));
    b.blank = integer_or_odd(draw(2 * b.classes) - b.classes);
    b.kind = integer_or_odd(draw(3));
    b.scores = ARRAY(INPUT, b.type, b.items, b.frames, b.classes);
    fill_scores(b.scores, b.kind);
    b.input_lengths = draw(2) ? ARRAY(INPUT, integer_type(), b.items) : NULL;
    for (int64_t item = 0; item < b.items; item++)
        set_integer(b.input_lengths, item, b.frames - draw_size(b.frames));
    if (spoil())
        set_integer(b.input_lengths, draw(b.items), odd_integer());
    return b;
}

void draw_targets(batch *b, bool wildcards) {
    b->labels = b->classes > 1 ? draw_size(b->frames + 1) : 0;
    bool flat = !draw(3);
    int64_t total = 0, blank = (b->blank % b->classes + b->classes) % b->classes;
    b->target_lengths = flat || draw(2) ? ARRAY(INPUT, CTCK_INT16 + (int)draw(3), b->items) : NULL;
    for (int64_t item = 0; item < b->items; item++) {
        int64_t length = b->labels - draw_size(b->labels);
        set_integer(b->target_lengths, item, length);
        total += flat ? length : b->labels;
    }
    int type = integer_type();
    b->targets = flat ? ARRAY(INPUT, type, total) : ARRAY(INPUT, type, b->items, b->labels);
    uint64_t choices = (uint64_t)max64(min64(b->classes - 1, type_bytes(type) > 1 ? 9999 : 99), 1);
    wildcards &= type <= CTCK_INT64 && draw(2);
    for (int64_t i = 0; i < total; i++) {
        int64_t label = (int64_t)(noise() % choices);
        set_integer(b->targets, i,
                    wildcards && noise() % 3 == 0 ? CTCK_WILDCARD : label + (label >= blank));
    }
    if (spoil())
        set_integer(draw(2) ? b->targets : b->target_lengths, draw(total), odd_integer());
}

static int64_t length_in(const ctck_array *lengths, int64_t item, const ctck_array *whole) {
    return lengths ? integer_at(lengths, item * lengths->strides[0])
                   : whole->shape[whole->rank > 1];
}

int64_t frames_in(const batch *b, int64_t item) {
    return length_in(b->input_lengths, item, b->scores);
}

int64_t labels_in(const batch *b, int64_t item) {
    return length_in(b->target_lengths, item, b->targets);
}

void fuzz_case(void) {
    static void (*const cases[])(void) = {fuzz_loss,  fuzz_loss,   fuzz_plan,       fuzz_hessian,
                                          fuzz_align, fuzz_search, fuzz_stream,     fuzz_prefix,
                                          fuzz_text,  fuzz_text,   fuzz_class_loss, fuzz_selection};
    begin_call();
    cases[draw(sizeof cases / sizeof *cases)]();
    REQUIRE(!live_blocks());
}
