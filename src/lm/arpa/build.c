#include "lm/arpa/build.h"

#include <inttypes.h>
#include <string.h>

#include "base/status.h"
#include "base/workspace.h"
#include "lm/arpa/kind.h"

/* What KenLM gives an <unk> that the file lacks. */
#define MISSING_UNKNOWN (-100.0f)

/* Room for what is needed now, and on the way to what is claimed. A claim is trusted for 16 times
 * the need, and the steps are counted back from it, so that the last one copies only a 16th. */
static int64_t room_for(int64_t needed, int64_t claimed) {
    enum { TRUST = 16 };
    int64_t room = claimed < needed ? needed + needed / 8 : claimed;
    while (room / TRUST >= needed)
        room /= TRUST;
    return room;
}

ctck_status ctck_build_start(const ctck_context *context, int order, ctck_builder *builder) {
    ctck_ngram_model *base;
    TRY(ctck_ngram_create(context, &ctck_arpa_kind, sizeof *builder->model, &base));
    base->order = order;
    builder->model = (ctck_arpa *)base;
    builder->order = 1;
    return ctck_words_reserve(context, &builder->model->words, 1);
}

static void set_weights(ctck_builder *builder, uint32_t slot, const float *given) {
    int order = builder->order;
    float *weights = weights_of(builder->model, order, slot);
    weights[PROBABILITY] = given[PROBABILITY];
    if (order < builder->model->base.order) {
        weights[BACKOFF] = given[BACKOFF] == 0 ? DEAD_END : given[BACKOFF];
        if (given[BACKOFF] > builder->highest_backoff[order])
            builder->highest_backoff[order] = given[BACKOFF];
    } else if (order == 1) {
        weights[BACKOFF] = DEAD_END;
    }
}

static ctck_status add_word(ctck_builder *builder, ctck_field text, ctck_listing listing) {
    const ctck_context *allocator = &builder->model->base.allocator;
    ctck_words *words = &builder->model->words;
    if (ctck_words_find(words, text) != NO_WORD)
        return FAIL_AT(listing.line, "the word \"%.*s\" is listed twice", QUOTED(text));
    /* The one more is for <unk>. */
    if (words->count == words->room)
        TRY(ctck_words_reserve(allocator, words,
                               room_for(words->count + INT64_C(1), builder->claimed[1] + 1)));
    TRY(ctck_words_add(allocator, words, text));
    set_weights(builder, words->count - 1, listing.weights);
    words->records[words->count - 1].best = listing.weights[PROBABILITY];
    return CTCK_OK;
}

static uint64_t hash_of(const uint32_t *words, int order) {
    uint64_t hash = 0;
    while (order)
        hash = hash_before(hash, words[--order]);
    return hash;
}

static ctck_status resize(ctck_arpa *model, int order, int64_t slots) {
    ctck_table *old = &model->tables[order], fresh;
    int weights = order < model->base.order ? 2 : 1;
    TRY(ctck_table_create(&model->base.allocator, slots, weights, &fresh));
    for (uint32_t slot = 0; slot < table_slots(old); slot++) {
        if (!table_holds(old, slot))
            continue;
        uint32_t words[MAX_ORDER];
        words_of(model, order, slot, words);
        ctck_entry *entry = table_entry(old, slot);
        uint32_t moved = table_insert(&fresh, hash_of(words, order), entry->suffix, entry->word);
        memcpy(table_entry(&fresh, moved)->weights, entry->weights, weights * sizeof(float));
        entry->suffix = moved; /* For the order above, which points here. */
    }
    if (order < model->base.order) {
        const ctck_table *above = &model->tables[order + 1];
        for (uint32_t slot = 0; slot < table_slots(above); slot++)
            if (table_holds(above, slot)) {
                ctck_entry *entry = table_entry(above, slot);
                entry->suffix = table_entry(old, entry->suffix)->suffix;
            }
    }
    ctck_release(&model->base.allocator, old->block);
    *old = fresh;
    return CTCK_OK;
}

/* Makes room for a queue of n-grams, each of which may lack all its runs of this order. A table
 * ends 4/5 full if the claim is true. Unlisted n-grams may fill it to 7/8 before it grows. */
static ctck_status make_room(ctck_builder *builder, int order) {
    const ctck_table *table = &builder->model->tables[order];
    int64_t spare = QUEUE * (builder->model->base.order - order + 1),
            needed = table->filled + spare;
    if (needed * 8 <= table_slots(table) * 7)
        return CTCK_OK;
    if (table->filled > MAX_NGRAMS)
        return FAIL(CTCK_ERROR_VALUE, "the model implies more than %" PRId64 " %d-grams, the limit",
                    MAX_NGRAMS, order);
    int64_t room = room_for(needed, builder->claimed[order] + spare);
    return resize(builder->model, order, room + room / 4);
}

/* The slot of an n-gram. It and its suffixes are added, as unlisted, where they are missing. */
static inline uint32_t slot_for(ctck_arpa *model, const uint32_t *words, int order) {
    uint32_t slot = words[order - 1];
    uint64_t hash = hash_before(0, slot);
    for (int length = 2; length <= order; length++) {
        ctck_table *table = &model->tables[length];
        uint32_t suffix = slot, word = words[order - length];
        hash = hash_before(hash, word);
        slot = table_find(table, hash, suffix, word);
        if (slot == NO_SLOT) {
            slot = table_insert(table, hash, suffix, word);
            table_entry(table, slot)->weights[PROBABILITY] = NAN;
            if (length < model->base.order)
                table_entry(table, slot)->weights[BACKOFF] = DEAD_END;
        }
    }
    return slot;
}

/* States must keep this context, and so each beginning of it. A listed one has seen to its own. */
static void keep_context(ctck_arpa *model, const uint32_t *words, int length) {
    for (;; length--) {
        float *weights = weights_of(model, length, slot_for(model, words, length));
        if (!is_dead_end(weights[BACKOFF]))
            return;
        weights[BACKOFF] = 0;
        if (!isnan(weights[PROBABILITY]))
            return;
    }
}

static ctck_status add_ngram(ctck_builder *builder, const uint32_t *words, ctck_listing listing) {
    ctck_arpa *model = builder->model;
    int order = builder->order;
    uint32_t slot = slot_for(model, words, order);
    if (!isnan(weights_of(model, order, slot)[PROBABILITY]))
        return FAIL_AT(listing.line, "this %d-gram is listed twice", order);
    set_weights(builder, slot, listing.weights);
    keep_context(model, words, order - 1);
    float *best = &model->words.records[words[order - 1]].best;
    *best = listing.weights[PROBABILITY] > *best ? listing.weights[PROBABILITY] : *best;
    return CTCK_OK;
}

ctck_status ctck_build_drain(ctck_builder *builder) {
    int order = builder->order, count = builder->waiting;
    if (!count)
        return CTCK_OK;
    builder->waiting = 0;
    const ctck_arpa *model = builder->model;
    uint32_t words[QUEUE * MAX_ORDER];
    /* For new words, this only brings their part of the index into the cache. */
    ctck_words_find_all(&model->words, builder->texts, count * order, words);
    if (order == 1) {
        for (int i = 0; i < count; i++)
            TRY(add_word(builder, builder->texts[i], builder->queue[i]));
        return CTCK_OK;
    }
    for (int i = 0; i < count * order; i++)
        if (words[i] == NO_WORD &&
            (words[i] = ctck_ngram_special_word(&model->base, builder->texts[i])) == NO_WORD)
            return FAIL_AT(builder->queue[i / order].line,
                           "the word \"%.*s\" is not among the 1-grams", QUOTED(builder->texts[i]));
    for (int length = 2; length <= order; length++)
        TRY(make_room(builder, length));
    for (int i = 0; i < count; i++) {
        prefetch_suffixes(model, words + i * order, order);
        prefetch_suffixes(model, words + i * order, order - 1);
    }
    for (int i = 0; i < count; i++)
        TRY(add_ngram(builder, words + i * order, builder->queue[i]));
    return CTCK_OK;
}

ctck_status ctck_build_ngram(ctck_builder *builder, const ctck_field *words, ctck_listing listing) {
    for (int i = 0; i < builder->order; i++)
        builder->texts[builder->waiting * builder->order + i] = words[i];
    builder->queue[builder->waiting++] = listing;
    return builder->waiting == QUEUE ? ctck_build_drain(builder) : CTCK_OK;
}

static ctck_status find_special_words(ctck_builder *builder) {
    ctck_ngram_model *base = &builder->model->base;
    const ctck_words *words = &builder->model->words;
    base->summary.unknown = ctck_ngram_find_either(base, "<unk>", "<UNK>", words->count);
    if (base->summary.unknown == words->count)
        TRY(add_word(builder, (ctck_field){"<unk>", strlen("<unk>")},
                     (ctck_listing){.weights = {MISSING_UNKNOWN, 0}}));
    ctck_ngram_find_special_words(base);
    base->summary.words = words->count;
    base->summary.has_word_list = true;
    return CTCK_OK;
}

static void summarise(const ctck_builder *builder) {
    ctck_arpa *model = builder->model;
    ctck_ngram_summary *summary = &model->base.summary;
    for (int order = 1; order < model->base.order; order++)
        model->lift += builder->highest_backoff[order];
    ctck_ngram_step(&model->base, (ctck_ngram_state){0, 0}, summary->begin, &summary->start);
}

ctck_status ctck_build_next_order(ctck_builder *builder) {
    TRY(ctck_build_drain(builder));
    if (builder->order == 1)
        TRY(find_special_words(builder));
    if (builder->order < builder->model->base.order)
        return make_room(builder, ++builder->order);
    summarise(builder);
    return CTCK_OK;
}
