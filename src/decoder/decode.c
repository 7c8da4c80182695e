/* One call from scores to words with their times. */
#include "base/arguments.h"
#include "base/array.h"
#include "base/context.h"
#include "decoder/decoder.h"
#include "text/scores.h"

#define DEFAULT_BEAM_WIDTH 100
#define DEFAULT_BEAM_THRESHOLD 12

/* A label for each frame is always room enough. */
#define BYTES_PER_FRAME (2 * sizeof(int64_t) + sizeof(double) + sizeof(int32_t))

static ctck_status search(const ctck_context *context, const ctck_search_options *options,
                          const ctck_decoder *decoder, const ctck_array *batch, void *memory,
                          ctck_transcript **transcript) {
    int64_t frames = batch->shape[1], *spans = memory;
    double score = 0, *confidences = (double *)(spans + 2 * frames);
    int32_t length = 0, *labels = (int32_t *)(confidences + frames);
    ctck_array arrays[] = {ctck_array_3d(labels, CTCK_INT32, 1, 1, frames),
                           ctck_array_2d(&length, CTCK_INT32, 1, 1),
                           ctck_array_2d(&score, CTCK_FLOAT64, 1, 1),
                           ctck_array_4d(spans, CTCK_INT64, 1, 1, frames, 2),
                           ctck_array_3d(confidences, CTCK_FLOAT64, 1, 1, frames)};
    ctck_hypotheses best = {sizeof best, arrays,     arrays + 1, arrays + 2,
                            arrays + 3,  arrays + 4, NULL};
    TRY(ctck_beam_search(context, options, batch, NULL, &best));

    ctck_array found = ctck_array_1d(labels, CTCK_INT32, max64(length, 0));
    if (length < 0) {
        TRY(ctck_vocabulary_decode(context, decoder->index.vocabulary, &found, transcript));
        (*transcript)->score = (*transcript)->acoustic_score = -INFINITY;
    } else {
        TRY(ctck_decoder_transcribe(context, decoder, &found, score, true, transcript));
    }
    return ctck_transcript_set_times(*transcript, spans, confidences, found.shape[0]);
}

ctck_status ctck_decoder_decode(const ctck_context *context, const ctck_search_options *options,
                                const ctck_decoder *decoder, const ctck_array *scores,
                                ctck_transcript **transcript) {
    ctck_context ours;
    ctck_search_options settings;
    TRY(ctck_read_context(&ours, context));
    TRY(ctck_read_struct(&settings, sizeof settings, options, "options"));
    if (!decoder || !transcript)
        return FAIL(CTCK_ERROR_VALUE, "decoder or transcript is null");
    const ctck_vocabulary *vocabulary = decoder->index.vocabulary;
    ctck_array batch;
    TRY(ctck_batch_of_one(vocabulary, scores, &batch));
    TRY(ctck_check_count(scores->shape[0], "the number of frames", 0, MAX_LENGTH));
    settings.size = sizeof settings;
    settings.blank = vocabulary->blank;
    settings.scorer = ctck_decoder_scorer(decoder);
    settings.timestamps = true;
    if (!settings.beam_width)
        settings.beam_width = DEFAULT_BEAM_WIDTH;
    if (settings.beam_threshold == 0)
        settings.beam_threshold = DEFAULT_BEAM_THRESHOLD;
    void *memory = ctck_allocate(&ours, size_times(BYTES_PER_FRAME, scores->shape[0] + 1));
    if (!memory)
        return NO_MEMORY_FOR_TEXT();
    ctck_status status = search(context, &settings, decoder, &batch, memory, transcript);
    ctck_release(&ours, memory);
    return status;
}
