#include "text/transcript.h"

#include "base/context.h"

/* One block: this, the words, the text, and each word's own text. */
typedef struct {
    ctck_transcript transcript;
    ctck_context context;
    ctck_word words[];
} block;

ctck_status ctck_write_transcript(const ctck_speller *speller, ctck_transcript **transcript) {
    const ctck_placed_symbol *symbols = speller->symbols.items;
    int64_t words = 0, bytes = 1;
    for (int64_t i = 0; i < speller->symbols.count; i++) {
        words += (symbols[i].symbol & BEGINS) != 0;
        bytes += ctck_put_character(symbols[i].symbol & CODE, (char[4]){0});
    }
    block *made = ctck_allocate(speller->context, size_add(size_times(sizeof(ctck_word) + 1, words),
                                                           size_add(sizeof *made, 2 * bytes)));
    if (!made)
        return NO_MEMORY_FOR_TEXT();
    char *text = (char *)(made->words + words), *own = text + bytes;
    made->transcript = (ctck_transcript){.text = text, .words = made->words, .word_count = words};
    made->context = *speller->context;
    words = 0;
    for (int64_t i = 0, space = 0; i < speller->symbols.count; i++) {
        ctck_symbol symbol = symbols[i].symbol;
        if (symbol & BOUNDARY) {
            space = symbol & SPACE && words ? symbol & CODE : space;
            continue;
        }
        if (space)
            text += ctck_put_character((uint32_t)space, text);
        space = 0;
        if (symbol & BEGINS) {
            own += words > 0;
            made->words[words++] = (ctck_word){own, symbols[i].first_label, 0};
        }
        text += ctck_put_character(symbol & CODE, text);
        own += ctck_put_character(symbol & CODE, own);
        *own = 0;
        made->words[words - 1].end_label = symbols[i].end_label;
    }
    *text = 0;
    *transcript = &made->transcript;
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
