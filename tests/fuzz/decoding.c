#include "decoding.h"

#include <math.h>
#include <string.h>

#include "call.h"

enum { MOST_FRAMES = 80, MOST_PATHS = 3 };

/* It must have the words of `whole` from `*count` on, unless that is null. */
static void check_part(ctck_transcript *part, const ctck_transcript *whole, int64_t *count) {
    for (int64_t i = 0; i < part->word_count; i++, ++*count) {
        REQUIRE(part->word_spans[i].start >= 0 && part->word_spans[i].end <= MOST_FRAMES);
        REQUIRE(part->word_confidences[i] >= 0 && part->word_confidences[i] < 1.001);
        if (!whole)
            continue;
        REQUIRE(*count < whole->word_count);
        REQUIRE(!strcmp(part->words[i].text, whole->words[*count].text));
        REQUIRE(!memcmp(&part->word_spans[i], &whole->word_spans[*count], sizeof(ctck_frame_span)));
    }
    ctck_transcript_destroy(part);
}

static void use_stream(const ctck_decoder *decoder, const ctck_search_options *options,
                       const ctck_array *scores, const ctck_transcript *whole) {
    int64_t max_delay = integer_or_odd(draw(2) ? CTCK_NO_MAX_DELAY : draw(9)), count = 0;
    int64_t frames = scores->shape[0], classes = integer_or_odd(scores->shape[1]);
    ctck_decoder_stream *stream = NULL;
    ctck_status status = checked(
        ctck_decoder_stream_create(draw_context(), options, decoder, classes, max_delay, &stream));
    REQUIRE(!stream == (status != CTCK_OK));
    whole = max_delay == CTCK_NO_MAX_DELAY && isfinite(whole->score) ? whole : NULL;
    ctck_transcript *t;
    for (int64_t first = 0, some; status == CTCK_OK && first < frames; first += some) {
        some = min64(frames - first, 1 + (int64_t)(noise() % 6));
        ctck_array piece = ctck_array_2d((float *)scores->data + first * scores->shape[1],
                                         CTCK_FLOAT32, some, scores->shape[1]);
        status = checked(ctck_decoder_stream_push(plain_context(), stream, &piece));
        if (checked(ctck_decoder_stream_best(stream, &t)) == CTCK_OK)
            check_part(t, NULL, &(int64_t){0});
        if (checked(ctck_decoder_stream_commit(stream, &t)) == CTCK_OK)
            check_part(t, whole, &count);
    }
    if (status == CTCK_OK && checked(ctck_decoder_stream_finish(stream, &t)) == CTCK_OK) {
        check_part(t, whole, &count);
        REQUIRE(!whole || count == whole->word_count);
    }
    ctck_decoder_stream_destroy(stream);
}

static void use_batch(const ctck_decoder *decoder, const ctck_search_options *options,
                      int64_t classes) {
    begin_call();
    int64_t items = draw(3), frames = draw_size(40), paths = spoil() ? 0 : 1 + draw(MOST_PATHS);
    ctck_array *scores = ARRAY(INPUT, floating_type(), items, frames, classes);
    fill_scores(scores, CTCK_LOGITS);
    if (scores && scores->shape[0] != items)
        return; /* The room for transcripts is the caller's promise. */
    ctck_array *lengths = draw(2) ? ARRAY(INPUT, integer_type(), items) : NULL;
    for (int64_t item = 0; item < items; item++)
        set_integer(lengths, item, integer_or_odd(draw(frames + 1)));
    ctck_transcript *found[2 * MOST_PATHS];
    if (checked(ctck_decoder_decode_batch(draw_context(), options, decoder, scores, lengths, paths,
                                          found)) != CTCK_OK)
        return;
    for (int64_t i = 0; i < items * paths; i++)
        REQUIRE(!found[i] || i % paths == 0 || found[i - 1]);
    for (int64_t i = 0; i < items * paths; i++)
        ctck_transcript_destroy(found[i]);
}

void fuzz_decoding(const ctck_decoder *base, int64_t classes) {
    ctck_decoder_options changes = {sizeof changes, .confidence = integer_or_odd(draw(3))};
    ctck_decoder *decoder;
    if (checked(ctck_decoder_derive(plain_context(), &changes, base, &decoder)) != CTCK_OK)
        return;
    ctck_search_options options = {sizeof options, .keep_repeats = (int32_t)draw(2),
                                   .beam_width = 1 + draw(4)};
    int64_t frames = draw(MOST_FRAMES);
    float *logits = case_memory((size_t)(frames * classes) * sizeof *logits);
    for (int64_t i = 0; i < frames * classes; i++)
        logits[i] = (float)(noise() % 1000) / 50;
    ctck_array scores = ctck_array_2d(logits, CTCK_FLOAT32, frames, classes);
    ctck_transcript *whole;
    REQUIRE(ctck_decoder_decode(plain_context(), &options, decoder, &scores, &whole) == CTCK_OK);
    use_stream(decoder, &options, &scores, whole);
    ctck_transcript_destroy(whole);
    use_batch(decoder, &options, classes);
    ctck_decoder_destroy(decoder);
}
