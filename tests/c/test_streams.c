/* A decoder's stream: its memory, its failures and its arguments. */
#include "failures.h"

static const char *const tokens[] = {"<blank>", "|", "a", "b"};
enum { CLASSES = sizeof tokens / sizeof *tokens, CHUNK = 10, CHUNKS = 40 };

static float logits[CHUNKS][CHUNK * CLASSES];
static const ctck_search_options narrow = {sizeof narrow, .beam_width = 8};

static ctck_status push(ctck_decoder_stream *stream, int chunk) {
    ctck_array frames = ctck_array_2d(logits[chunk % CHUNKS], CTCK_FLOAT32, CHUNK, CLASSES);
    return ctck_decoder_stream_push(NULL, stream, &frames);
}

static void memory_stays_flat(const ctck_decoder *decoder) {
    size_t early = 0;
    ledger l = {0};
    ctck_context context = context_of(&l);
    ctck_decoder_stream *stream;
    CHECK_OK(ctck_decoder_stream_create(&context, &narrow, decoder, CLASSES, 20, &stream));
    for (int chunk = 0; chunk < 100 * CHUNKS; chunk++) {
        ctck_transcript *t;
        CHECK_OK(push(stream, chunk));
        CHECK_OK(ctck_decoder_stream_commit(stream, &t));
        CHECK(!t->word_count || t->word_spans[0].start > CHUNK * chunk - 100, "a late word");
        ctck_transcript_destroy(t);
        early = chunk == 3 * CHUNKS ? l.live : early;
    }
    CHECK(l.live <= early, "%zu bytes, and then %zu", early, (size_t)l.live);
    ctck_decoder_stream_destroy(stream);
    CHECK(!l.live, "a leak");
}

/* Each allocation of each commit fails in turn, beside a stream whose commits never fail. */
static void a_failed_commit_changes_nothing(const ctck_decoder *decoder) {
    ledger l = {0};
    ctck_context context = context_of(&l);
    ctck_decoder_stream *sound, *failing;
    CHECK_OK(ctck_decoder_stream_create(NULL, &narrow, decoder, CLASSES, 5, &sound));
    CHECK_OK(ctck_decoder_stream_create(&context, &narrow, decoder, CLASSES, 5, &failing));
    int64_t words = 0;
    for (int chunk = 0; chunk < CHUNKS; chunk++) {
        ctck_transcript *expected, *t;
        CHECK_OK(push(sound, chunk));
        CHECK_OK(push(failing, chunk));
        CHECK_OK(ctck_decoder_stream_commit(sound, &expected));
        int tries = 0;
        do
            l.failing = l.allocations + ++tries;
        while (ctck_decoder_stream_commit(failing, &t) == CTCK_ERROR_MEMORY);
        l.failing = 0;
        CHECK(tries > 1 && !strcmp(t->text, expected->text) && t->score == expected->score,
              "%s, for %s", t->text, expected->text);
        words += t->word_count;
        ctck_transcript_destroy(t);
        ctck_transcript_destroy(expected);
    }
    ctck_decoder_stream_destroy(sound);
    ctck_decoder_stream_destroy(failing);
    CHECK(words > CHUNKS && !l.live, "too few words, or a leak");
}

static void arguments_are_checked(const ctck_decoder *decoder) {
    ctck_decoder_stream *stream;
    ctck_decoder *derived;
    ctck_transcript *t;
    ctck_array batch = ctck_array_3d(logits, CTCK_FLOAT32, 1, CHUNK, CLASSES);
    ctck_decoder_options odd = {sizeof odd, .confidence = 3};
    CHECK_REFUSED(ctck_decoder_derive(NULL, &odd, decoder, &derived), "confidence");
    CHECK_REFUSED(ctck_decoder_decode_batch(NULL, NULL, decoder, &batch, NULL, 0, &t), "top_paths");
    CHECK_REFUSED(ctck_decoder_stream_create(NULL, NULL, NULL, CLASSES, 0, &stream), "null");
    CHECK_REFUSED(ctck_decoder_stream_create(NULL, NULL, decoder, 3, 0, &stream), "3 classes");
    CHECK_REFUSED(ctck_decoder_stream_create(NULL, NULL, decoder, CLASSES, -2, &stream),
                  "max_delay");
    CHECK_REFUSED(push(NULL, 0), "null");
    CHECK_REFUSED(ctck_decoder_stream_commit(NULL, &t), "null");
    ctck_decoder_stream_destroy(NULL);
}

int main(void) {
    start_test();
    for (int chunk = 0; chunk < CHUNKS; chunk++)
        for (int i = 0; i < CHUNK * CLASSES; i++)
            logits[chunk][i] = (float)(2 * random_normal());
    ctck_vocabulary *vocabulary;
    ctck_decoder *decoder;
    ctck_decoder_options options = {sizeof options, .lexicon = "a\nb\nab\nb-a",
                                    .confidence = CTCK_CONFIDENCE_BEAM};
    CHECK_OK(ctck_vocabulary_create(NULL, NULL, tokens, CLASSES, &vocabulary));
    CHECK_OK(ctck_decoder_create(NULL, &options, vocabulary, &decoder));
    memory_stays_flat(decoder);
    a_failed_commit_changes_nothing(decoder);
    arguments_are_checked(decoder);
    ctck_decoder_destroy(decoder);
    ctck_vocabulary_destroy(vocabulary);
    return 0;
}
