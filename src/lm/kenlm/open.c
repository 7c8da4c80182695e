#include "lm/kenlm/open.h"

#include <inttypes.h>

#include "base/sizes.h"
#include "base/workspace.h"
#include "lm/kenlm/model.h"
#include "lm/kenlm/query.h"

static bool write_file(const ctck_ngram_model *base, ctck_writer *write, void *sink) {
    enum { PART = 1 << 20 };
    ctck_mapping file = as_kenlm(base)->file;
    for (size_t done = 0; done < file.bytes; done += PART)
        if (write(sink, (const char *)file.data + done,
                  file.bytes - done < PART ? file.bytes - done : PART))
            return false;
    return true;
}

static void release_file(const ctck_context *context, ctck_mapping file, bool is_mapped) {
    if (is_mapped)
        ctck_unmap_file(file);
    else
        ctck_release(context, (void *)file.data);
}

static void release(ctck_ngram_model *base) {
    const ctck_kenlm *model = as_kenlm(base);
    ctck_release(&base->allocator, (void *)model->texts);
    release_file(&base->allocator, model->file, model->is_mapped);
}

static const ctck_ngram_kind KIND = {ctck_kenlm_word_at, ctck_kenlm_find, ctck_kenlm_step,
                                     ctck_kenlm_steps,   write_file,      release};

/* A zero byte ends each word. */
static ctck_status read_word_list(ctck_kenlm *model) {
    uint32_t words = model->layout.words;
    const char *at = model->layout.word_list;
    const char *end = (const char *)model->file.data + model->file.bytes;
    model->texts = ctck_allocate(&model->base.allocator, size_times(sizeof at, words + INT64_C(1)));
    if (!model->texts)
        return FAIL(CTCK_ERROR_MEMORY, "could not allocate the model's words");
    for (uint32_t word = 0; word < words; word++) {
        const char *zero = memchr(at, 0, end - at);
        if (!zero)
            return FAIL_AS_CUT("word list");
        if (word ? zero == at : strcmp(at, "<unk>") != 0)
            return FAIL_AS_DAMAGED("its word list is broken, or is not where its header implies");
        model->texts[word] = at;
        at = zero + 1;
    }
    model->texts[words] = at;
    return CTCK_OK;
}

static ctck_status read_model(ctck_kenlm *model) {
    const ctck_kenlm_layout *layout = &model->layout;
    TRY(ctck_kenlm_lay_out(model->file, &model->layout));
    uint32_t most_bits = 8 * sizeof(ctck_ngram_state) / (layout->order - 1);
    model->state_bits = bit_length(layout->words);
    if (model->state_bits > most_bits)
        return FAIL(CTCK_ERROR_VALUE,
                    "the KenLM binary has %" PRIu32 " words, past the limit of %" PRIu64
                    " for order %d: give the ARPA file that it was built from",
                    layout->words, low_bits(most_bits), layout->order);
    if (layout->word_list)
        TRY(read_word_list(model));
    ctck_ngram_model *base = &model->base;
    base->order = layout->order;
    /* <unk> is word 0. */
    base->summary =
        (ctck_ngram_summary){.words = layout->words, .has_word_list = layout->word_list};
    ctck_ngram_find_special_words(base);
    ctck_kenlm_step(base, (ctck_ngram_state){0, 0}, base->summary.begin, &base->summary.start);
    return CTCK_OK;
}

ctck_status ctck_kenlm_open(const ctck_context *context, ctck_mapping file, bool is_mapped,
                            ctck_ngram_model **model) {
    ctck_ngram_model *base;
    ctck_status status = ctck_ngram_create(context, &KIND, sizeof(ctck_kenlm), &base);
    if (status != CTCK_OK) {
        release_file(context, file, is_mapped);
        return status;
    }
    ctck_kenlm *made = (ctck_kenlm *)base;
    made->file = file;
    made->is_mapped = is_mapped;
    status = read_model(made);
    if (status == CTCK_OK)
        *model = base;
    else
        ctck_ngram_destroy(base);
    return status;
}
