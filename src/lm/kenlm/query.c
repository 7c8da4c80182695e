#include "lm/kenlm/query.h"

#include "base/inline.h"
#include "lm/kenlm/model.h"
#include "lm/kenlm/probing.h"
#include "lm/kenlm/trie.h"

/* NaN and the infinities count as a probability of zero. */
static inline float finite_weight(float weight) {
    return fabsf(weight) <= (float)LARGEST_WEIGHT ? weight : LOG_ZERO;
}

INLINE void start(bool is_trie, const ctck_kenlm_layout *layout, uint32_t word,
                  ctck_kenlm_entry *entry) {
    if (is_trie)
        trie_start(layout, word, entry);
    else
        probing_start(layout, word, entry);
}

INLINE void prepare(bool is_trie, const ctck_kenlm_layout *layout, int order, uint32_t word,
                    ctck_kenlm_entry *entry) {
    if (is_trie)
        trie_prepare(layout, order, word, entry);
    else
        probing_prepare(layout, order, word, entry);
}

INLINE bool extend(bool is_trie, const ctck_kenlm_layout *layout, int order, bool goes_on,
                   ctck_kenlm_entry *entry) {
    return is_trie ? trie_extend(layout, order, goes_on, entry)
                   : probing_extend(layout, order, entry);
}

ctck_ngram_word ctck_kenlm_word_at(const ctck_ngram_model *base, uint32_t word) {
    const ctck_kenlm *model = as_kenlm(base);
    ctck_kenlm_entry entry;
    start(model->layout.is_trie, &model->layout, word, &entry);
    ctck_ngram_word found = {"", 0, entry.probability > 0 ? 0 : finite_weight(entry.probability),
                             0};
    if (model->texts) {
        found.text = model->texts[word];
        found.length = model->texts[word + 1] - found.text - 1;
    }
    return found;
}

/* Austin Appleby's MurmurHash64A, with a seed of 0. */
static inline uint64_t hash_of(ctck_field word) {
    const uint64_t factor = UINT64_C(0xc6a4a7935bd1e995);
    uint64_t hash = word.length * factor;
    for (; word.length >= 8; word.text += 8, word.length -= 8) {
        uint64_t group = u64_at(word.text) * factor;
        hash = (hash ^ (group ^ group >> 47) * factor) * factor;
    }
    /* Loads that overlap take the last bytes without a loop. */
    const unsigned char *rest = (const unsigned char *)word.text;
    size_t left = word.length;
    if (left >= 4)
        hash ^= u32_at(word.text) | (uint64_t)u32_at(word.text + left - 4) << 8 * (left - 4);
    else if (left)
        hash ^= rest[0] | rest[left / 2] << 8 * (left / 2) | rest[left - 1] << 8 * (left - 1);
    hash *= left ? factor : 1;
    hash = (hash ^ hash >> 47) * factor;
    return hash ^ hash >> 47;
}

void ctck_kenlm_find(const ctck_ngram_model *base, const ctck_field *texts, int count,
                     uint32_t *numbers) {
    const ctck_kenlm_layout *layout = &as_kenlm(base)->layout;
    const ctck_kenlm_table *table = &layout->vocabulary;
    ctck_kenlm_entry entries[MAX_STEPS];
    for (int i = 0; i < count; i++) {
        entries[i] = (ctck_kenlm_entry){.key = hash_of(texts[i]), .end = table->count};
        if (!layout->is_trie)
            probing_aim(table, &entries[i]);
        else if (table->count)
            trie_aim(table, UINT64_MAX, &entries[i]);
    }
    for (int i = 0; i < count; i++) {
        if (layout->is_trie) {
            uint64_t place =
                table->count ? search(table, UINT64_MAX, UINT64_MAX, &entries[i]) : NO_RECORD;
            numbers[i] = place == NO_RECORD ? NO_WORD : place + 1;
        } else {
            numbers[i] = probing_word(layout, &entries[i]);
        }
    }
}

/* The n-grams that the model has, and that end at one place in a text. */
typedef struct {
    ctck_kenlm_entry entry; /* The longest so far. */
    int length;
    float probabilities[MAX_ORDER + 1], backoffs[MAX_ORDER + 1]; /* By length. */
} matches;

INLINE void note(matches *found, int length) {
    found->length = length;
    found->probabilities[length] = found->entry.probability;
    found->backoffs[length] = found->entry.backoff;
}

/* Fills `found` for each of `count` words, and at -1 for the last of the `context` words before
 * them. All the words go up an order together, so that their cache misses overlap. */
INLINE void match(bool is_trie, const ctck_kenlm_layout *layout, const uint32_t *words, int context,
                  int count, matches *found) {
    int rising[1 + MAX_STEPS], left = 0;
    found[-1].length = 0;
    for (int i = context ? -1 : 0; i < count; i++) {
        start(is_trie, layout, words[i], &found[i].entry);
        note(&found[i], 1);
        rising[left++] = i;
    }
    for (int order = 2; order <= layout->order && left; order++) {
        int tried = 0;
        for (int k = 0; k < left; k++) {
            int i = rising[tried] = rising[k];
            /* An n-gram counts only if its context was found. */
            tried += found[i].entry.has_longer &
                     ((i < 0 ? context - 1 : found[i - 1].length) >= order - 1);
        }
        for (int k = 0; k < tried; k++)
            prepare(is_trie, layout, order, words[rising[k] + 1 - order], &found[rising[k]].entry);
        left = 0;
        for (int k = 0; k < tried; k++) {
            int i = rising[k];
            if (extend(is_trie, layout, order, order < layout->order, &found[i].entry)) {
                note(&found[i], order);
                rising[left++] = i;
            }
        }
    }
}

/* Stores a state's words, oldest first, up to `end`. Returns their number. */
INLINE int unpack(const ctck_kenlm *model, ctck_ngram_state state, uint32_t *end) {
    uint32_t bits = model->state_bits;
    int length = 0;
    for (; state.low;
         state.low = state.low >> bits | state.high << (64 - bits), state.high >>= bits)
        end[-++length] = (state.low & low_bits(bits)) - 1;
    return length;
}

INLINE ctck_ngram_state pack(const ctck_kenlm *model, const uint32_t *end, int length) {
    uint32_t bits = model->state_bits;
    ctck_ngram_state state = {0, 0};
    for (; length; length--)
        state = (ctck_ngram_state){state.low << bits | (end[-length] + 1),
                                   state.high << bits | state.low >> (64 - bits)};
    return state;
}

/* A word's score is the probability of its longest n-gram, plus the back-offs of the longer
 * contexts, added in KenLM's order. */
INLINE float score_of(const matches *word, int length, const matches *before, int context) {
    float score = finite_weight(word->probabilities[length]);
    for (; length <= context; length++)
        score += finite_weight(before->backoffs[length]);
    return score;
}

/* How many words of that n-gram can change the next score. */
INLINE int context_after(const matches *word, int length, int order) {
    int context = length < order ? length : order - 1;
    while (context && is_dead_end(word->backoffs[context]))
        context--;
    return context;
}

/* A state has no room for its back-offs, so its newest word is matched again. */
INLINE void score_words(bool is_trie, const ctck_kenlm *model, ctck_ngram_state *state,
                        const uint32_t *given, int count, double *scores) {
    uint32_t text[MAX_ORDER + MAX_STEPS], *words = text + MAX_ORDER;
    matches all[1 + MAX_STEPS], *found = all + 1;
    memcpy(words, given, count * sizeof *words);
    match(is_trie, &model->layout, words, unpack(model, *state, words), count, found);
    int context = found[-1].length;
    for (int i = 0; i < count; i++) {
        int length = found[i].length <= context ? found[i].length : context + 1;
        scores[i] = score_of(&found[i], length, &found[i - 1], context);
        context = context_after(&found[i], length, model->base.order);
    }
    *state = pack(model, words + count, context);
}

/* Matches one word, with as many as `most` - 1 before it. */
INLINE void match_one(bool is_trie, const ctck_kenlm_layout *layout, const uint32_t *word, int most,
                      matches *found) {
    ctck_kenlm_entry *entry = &found->entry;
    start(is_trie, layout, *word, entry);
    /* Keys follow from the words alone, so the buckets of all orders can be on their way. */
    ctck_kenlm_entry ahead = {.key = *word};
    for (int order = 2; !is_trie && order <= most; order++)
        probing_prepare(layout, order, word[1 - order], &ahead);
    note(found, 1);
    for (int order = 2; order <= most && entry->has_longer; order++) {
        prepare(is_trie, layout, order, word[1 - order], entry);
        if (!extend(is_trie, layout, order, order < most, entry))
            break;
        note(found, order);
    }
}

/* Alone, a word that makes an n-gram with its whole context needs no back-offs. */
INLINE float score_word(bool is_trie, const ctck_kenlm *model, ctck_ngram_state state,
                        uint32_t word, ctck_ngram_state *next) {
    uint32_t text[MAX_ORDER], *last = text + MAX_ORDER - 1;
    matches found, before;
    int context = unpack(model, state, last);
    *last = word;
    match_one(is_trie, &model->layout, last, context + 1, &found);
    *next = pack(model, last + 1, context_after(&found, found.length, model->base.order));
    if (found.length > context)
        return finite_weight(found.probabilities[found.length]);
    match_one(is_trie, &model->layout, last - 1, context, &before);
    return score_of(&found, found.length, &before, before.length);
}

float ctck_kenlm_step(const ctck_ngram_model *base, ctck_ngram_state state, uint32_t word,
                      ctck_ngram_state *next) {
    const ctck_kenlm *model = as_kenlm(base);
    return model->layout.is_trie ? score_word(true, model, state, word, next)
                                 : score_word(false, model, state, word, next);
}

void ctck_kenlm_steps(const ctck_ngram_model *base, ctck_ngram_state *state, const uint32_t *words,
                      int count, double *scores) {
    if (as_kenlm(base)->layout.is_trie)
        score_words(true, as_kenlm(base), state, words, count, scores);
    else
        score_words(false, as_kenlm(base), state, words, count, scores);
}
