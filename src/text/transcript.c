#include "text/transcript.h"

#include <inttypes.h>
#include <string.h>

#include "base/context.h"
#include "simd/cpu.h"
#include "text/words.h"

/* One block: this, the spans and the confidences of the labels and then of the words, the words,
 * the lines, the gaps, the labels, and the text. */
typedef struct {
    ctck_transcript transcript;
    ctck_context context;
    ctck_frame_span spans[];
} block;

static double *confidences_in(block *b) {
    return (double *)(b->spans + b->transcript.label_count + b->transcript.word_count);
}

ctck_status ctck_draft_transcript(const ctck_context *context, const int32_t *labels,
                                  int64_t label_count, int64_t word_count, int64_t line_count,
                                  int64_t gap_count, size_t text_bytes,
                                  ctck_transcript_draft *draft) {
    size_t times = sizeof(ctck_frame_span) + sizeof(double);
    size_t arrays = size_add(size_times(times + sizeof *labels, label_count),
                             size_times(times + sizeof(ctck_word), word_count));
    arrays = size_add(arrays, size_times(sizeof(ctck_line), line_count));
    arrays = size_add(arrays, size_times(sizeof(ctck_gap), gap_count));
    block *made = ctck_allocate(context, size_add(size_add(sizeof *made, arrays), text_bytes));
    if (!made)
        return NO_MEMORY_FOR_TEXT();
    ctck_transcript *t = &made->transcript;
    *t = (ctck_transcript){.word_count = word_count,
                           .label_count = label_count,
                           .line_count = line_count,
                           .gap_count = gap_count};
    made->context = *context;
    ctck_word *words = (ctck_word *)(confidences_in(made) + label_count + word_count);
    ctck_line *lines = (ctck_line *)(words + word_count);
    ctck_gap *gaps = (ctck_gap *)(lines + line_count);
    int32_t *own_labels = (int32_t *)(gaps + gap_count);
    for (int64_t i = 0; i < label_count; i++)
        own_labels[i] = labels[i];
    *draft = (ctck_transcript_draft){t, words, lines, gaps, (char *)(own_labels + label_count)};
    t->words = words;
    t->lines = line_count ? lines : NULL;
    t->gaps = gap_count ? gaps : NULL;
    t->labels = own_labels;
    t->text = draft->text;
    return CTCK_OK;
}

ctck_status ctck_write_transcript(ctck_speller *speller, ctck_transcript **transcript) {
    ctck_attach_punctuation(speller->symbols.items, speller->symbols.count);
    const ctck_placed_symbol *symbols = speller->symbols.items;
    ctck_text separator = speller->vocabulary->separator;
    int64_t words = 0, bytes = 1 + (int64_t)bytes_of(separator) * speller->labels.count;
    for (int64_t i = 0; i < speller->symbols.count; i++) {
        words += (symbols[i].symbol & BEGINS) != 0;
        bytes += ctck_put_character(symbols[i].symbol & CODE, (char[4]){0});
    }
    ctck_transcript_draft draft;
    TRY(ctck_draft_transcript(speller->context, speller->labels.items, speller->labels.count, words,
                              0, 0, (size_t)(2 * bytes + words), &draft));
    char *text = draft.text, *own = text + bytes;
    words = 0;
    for (int64_t i = 0, space = 0, end_label = 0; i < speller->symbols.count; i++) {
        ctck_symbol symbol = symbols[i].symbol;
        if (symbol & BOUNDARY) {
            space = symbol & SPACE && words ? symbol & CODE : space;
            continue;
        }
        bool starts_token = words && symbols[i].first_label >= end_label;
        end_label = symbols[i].end_label;
        if (space)
            text += ctck_put_character((uint32_t)space, text);
        else if (starts_token)
            text = put_text(separator, text);
        space = 0;
        if (symbol & BEGINS) {
            own += words > 0;
            draft.words[words++] = (ctck_word){own, symbols[i].first_label, 0};
        } else if (starts_token) {
            own = put_text(separator, own);
        }
        text += ctck_put_character(symbol & CODE, text);
        own += ctck_put_character(symbol & CODE, own);
        *own = 0;
        draft.words[words - 1].end_label = end_label;
    }
    *text = 0;
    *transcript = draft.transcript;
    return CTCK_OK;
}

static void time_words(const ctck_transcript *t, ctck_frame_span *spans, double *confidences) {
    for (int64_t i = 0; i < t->word_count; i++) {
        int64_t first = t->words[i].first_label, end = t->words[i].end_label;
        if (first == end) {
            int64_t frame = i                        ? spans[i - 1].end
                            : first < t->label_count ? t->spans[first].start
                                                     : 0;
            spans[i] = (ctck_frame_span){frame, frame};
            confidences[i] = !t->word_spoken || t->word_spoken[i];
            continue;
        }
        double sum = 0;
        for (int64_t label = first; label < end; label++)
            sum += t->confidences[label];
        spans[i] = (ctck_frame_span){t->spans[first].start, t->spans[end - 1].end};
        confidences[i] = sum / (double)(end - first);
    }
}

ctck_status ctck_transcript_set_times(ctck_transcript *transcript, const int64_t *spans,
                                      const double *confidences, int64_t count) {
    if (!transcript || (count && (!spans || !confidences)))
        return FAIL(CTCK_ERROR_VALUE, "transcript, spans or confidences is null");
    if (count != transcript->label_count)
        return FAIL(CTCK_ERROR_VALUE,
                    "count is %" PRId64 ", and the transcript has %" PRId64 " labels", count,
                    transcript->label_count);
    ctck_frame_span *own_spans = ((block *)transcript)->spans;
    double *own_confidences = confidences_in((block *)transcript);
    for (int64_t i = 0; i < count; i++) {
        own_spans[i] = (ctck_frame_span){spans[2 * i], spans[2 * i + 1]};
        own_confidences[i] = confidences[i];
    }
    transcript->spans = own_spans;
    transcript->word_spans = own_spans + count;
    transcript->confidences = own_confidences;
    transcript->word_confidences = own_confidences + count;
    float_mode before = enter_float_mode();
    time_words(transcript, own_spans + count, own_confidences + count);
    leave_float_mode(before);
    return CTCK_OK;
}

void ctck_transcript_destroy(ctck_transcript *transcript) {
    if (!transcript)
        return;
    ctck_context context = ((block *)transcript)->context;
    ctck_release(&context, transcript);
}

static ctck_status decode(ctck_speller *speller, const ctck_array *labels,
                          ctck_transcript **transcript) {
    TRY(ctck_take_labels(speller, labels));
    TRY(ctck_symbols_of_labels(speller));
    return ctck_write_transcript(speller, transcript);
}

ctck_status ctck_vocabulary_decode(const ctck_context *context, const ctck_vocabulary *vocabulary,
                                   const ctck_array *labels, ctck_transcript **transcript) {
    ctck_context ours;
    TRY(ctck_read_context(&ours, context));
    if (!vocabulary || !transcript)
        return FAIL(CTCK_ERROR_VALUE, "vocabulary or transcript is null");
    ctck_speller speller = {.context = &ours, .vocabulary = vocabulary};
    ctck_status status = decode(&speller, labels, transcript);
    ctck_free_speller(&speller);
    return status;
}
