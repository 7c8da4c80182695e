/* A literal decoder as a scorer of the beam search, and the words of what it found.
 *
 * A prefix's state is the ways to read its labels as words. Two that are at one node of the trie,
 * with one context of the model, have the same future, and merge into the better.
 */
#include <inttypes.h>

#include "base/inline.h"
#include "decoder/decoder.h"
#include "text/transcript.h"

#define MOST_READINGS 16

typedef struct {
    double score; /* Of its whole words, less the best reading's. */
    ctck_ngram_state context;
    int32_t node; /* 0 between words. */
    /* The rest is for transcripts. A search has zeros, so that equal states have equal bytes. */
    int32_t from; /* The place of the reading that it came from. */
    int32_t word; /* The one that the label ended, or NO_VALUE. */
    float lm;     /* The log10 probability of that word, or of the token. */
} reading;

typedef struct {
    int64_t count;
    reading items[];
} readings;

INLINE double rank_of(const ctck_decoder *d, const reading *r) {
    double unigram = d->index.literal.nodes.items[r->node].unigram;
    return r->score + (r->node ? d->weights.lm_weight * unigram + d->weights.word_bonus : 0);
}

INLINE void offer(const ctck_decoder *d, readings *to, reading r) {
    for (int64_t i = 0; i < to->count; i++) {
        reading *other = &to->items[i];
        if (other->node == r.node && !memcmp(&other->context, &r.context, sizeof r.context)) {
            *other = r.score >= other->score ? r : *other;
            return;
        }
    }
    if (to->count < MOST_READINGS) {
        to->items[to->count++] = r;
        return;
    }
    reading *worst = to->items;
    for (int64_t i = 1; i < to->count; i++)
        worst = rank_of(d, &to->items[i]) < rank_of(d, worst) ? &to->items[i] : worst;
    *worst = rank_of(d, &r) > rank_of(d, worst) ? r : *worst;
}

INLINE reading scored(const ctck_weights *weights, reading r, ctck_term term, double bonus) {
    double lm = 0;
    r.score += bonus + (weights->lm.model ? score_term(weights, &r.context, term, &lm) : 0);
    r.lm = (float)(lm / NATS_PER_LOG10);
    return r;
}

INLINE void offer_word(const ctck_decoder *d, readings *to, reading r, int32_t word, double bonus) {
    r.node = 0;
    r.word = word;
    offer(d, to, scored(&d->weights, r, d->index.literal.words.items[word].term, bonus));
}

INLINE void read_label(const ctck_decoder *d, reading r, int32_t label, readings *to) {
    const ctck_literal_index *index = &d->index.literal;
    if (!d->index.has_lexicon) {
        offer(d, to, scored(&d->weights, r, index->terms.items[label], d->weights.word_bonus));
        return;
    }
    if (!r.node && label == index->optional)
        offer(d, to, r);
    r.node = literal_child(index, r.node, label);
    if (r.node == NO_NODE)
        return;
    const ctck_literal_node *node = &index->nodes.items[r.node];
    if (node->children)
        offer(d, to, r);
    for (int32_t word = node->word; word != NO_VALUE; word = index->words.items[word].earlier)
        offer_word(d, to, r, word, d->weights.word_bonus);
    if (node->word == NO_VALUE && index->fragment != NO_VALUE)
        offer_word(d, to, r, index->fragment, index->fragment_bonus);
}

static void start(void *user, void *state) {
    const ctck_decoder *d = user;
    readings *first = memset(state, 0, d->scorer.scorer.state_bytes);
    first->count = 1;
    first->items[0] = (reading){.context = d->weights.lm.start};
}

INLINE double advance(const ctck_decoder *d, const void *state, int32_t label, void *next) {
    const readings *from = state;
    readings *to = next;
    to->count = 0;
    for (int32_t i = 0; i < from->count && label < d->scorer.classes; i++) {
        const reading *r = &from->items[i];
        read_label(d, (reading){r->score, r->context, r->node, i, NO_VALUE, 0}, label, to);
    }
    double best = -INFINITY;
    for (int64_t i = 0; i < to->count; i++)
        best = larger(best, to->items[i].score);
    for (int64_t i = 0; i < to->count; i++)
        to->items[i].score -= best;
    return best;
}

static double extend(void *user, const void *state, int32_t label, void *next) {
    const ctck_decoder *d = user;
    readings *to = next;
    if (d->index.literal.ambiguous)
        memset(to, 0, d->scorer.scorer.state_bytes);
    double bonus = advance(d, state, label, to);
    for (reading *r = to->items; r < to->items + to->count; r++) {
        r->from = r->word = 0;
        r->lm = 0;
    }
    return bonus;
}

/* Most lexicons can be read in only one way, and most labels end no word. */
static double extend_only_reading(void *user, const void *state, int32_t label, void *next) {
    const ctck_literal_index *index = &((const ctck_decoder *)user)->index.literal;
    const reading *from = ((const readings *)state)->items;
    int32_t node =
        label < index->ends_word.count ? literal_child(index, from->node, label) : NO_NODE;
    if (node == NO_NODE || index->nodes.items[node].word != NO_VALUE)
        return extend(user, state, label, next);
    readings *to = next;
    to->count = 1;
    to->items[0] = (reading){.context = from->context, .node = node};
    return 0;
}

static double look_ahead(void *user, const void *state) {
    const readings *all = state;
    double best = -INFINITY;
    for (int64_t i = 0; i < all->count; i++)
        best = larger(best, rank_of(user, &all->items[i]));
    return best;
}

/* The best reading if the labels end here, with `from` its place. One between words comes first. */
static reading last_reading(const ctck_decoder *d, const readings *all) {
    const ctck_lm *lm = &d->weights.lm;
    reading best = {.score = -INFINITY, .node = 1};
    for (int32_t i = 0; i < all->count; i++) {
        reading r = {all->items[i].score, all->items[i].context, all->items[i].node, .from = i};
        if (lm->scores_end)
            r = scored(&d->weights, r, (ctck_term){ctck_ngram_summary_of(lm->model)->end, 0}, 0);
        if (!r.node == !best.node ? r.score > best.score : !r.node)
            best = r;
    }
    return best;
}

static double finish(void *user, const void *state) {
    reading last = last_reading(user, state);
    return last.score - (last.node ? CUT_SHORT_PENALTY : 0);
}

/* ---- Bounds. A label is apart if it can end a word, or stand between two. ---- */

/* As in a node's `children`. */
static uint64_t feature_of(int32_t label) { return UINT64_C(1) << (label & 31); }

static double most_for(const ctck_weights *weights, double ceiling, double bonus) {
    return weights->lm_weight * ceiling + gain(weights->unknown_penalty) + bonus;
}

static void bound_prefix(void *user, const void *state, ctck_bound terms[][2]) {
    const ctck_decoder *d = user;
    const ctck_literal_index *index = &d->index.literal;
    const ctck_weights *weights = &d->weights;
    const readings *all = state;
    if (!d->index.has_lexicon) {
        terms[0][false] = terms[0][true] = plain_bound(0);
        return;
    }
    double fragment = -INFINITY;
    if (index->fragment != NO_VALUE) {
        uint32_t word = index->words.items[index->fragment].term.word;
        fragment = most_for(weights, weights->lm.model ? ceiling_of(&weights->lm, word) : 0,
                            index->fragment_bonus);
    }
    double within = -INFINITY, ending = -INFINITY;
    uint64_t features = 0;
    for (int64_t i = 0; i < all->count; i++) {
        const reading *r = &all->items[i];
        double ceiling = index->nodes.items[r->node].ceiling, most = fragment;
        if (ceiling > -INFINITY)
            most = larger(most, most_for(weights, ceiling, weights->word_bonus));
        features |= index->nodes.items[r->node].children;
        if (!r->node && index->optional >= 0) {
            features |= feature_of(index->optional);
            most = gain(most);
        }
        double onward = index->nodes.items[r->node].onward;
        if (onward > -INFINITY)
            within = larger(within, r->score + weights->lm_weight * onward + weights->word_bonus);
        ending = larger(ending, r->score + most);
    }
    terms[0][false] = (ctck_bound){-INFINITY, within, features};
    terms[0][true] = (ctck_bound){-INFINITY, larger(within, ending), features};
}

static ctck_bound bound_of_label(const ctck_decoder *d, int32_t label) {
    const ctck_literal_index *index = &d->index.literal;
    if (d->index.has_lexicon) {
        bool apart = index->ends_word.items[label] || label == index->optional;
        return (ctck_bound){-INFINITY, ROUNDING_MARGIN, feature_of(label) | (apart ? APART : 0)};
    }
    ctck_term term = index->terms.items[label];
    return plain_bound(weigh(&d->weights, ceiling_of(&d->weights.lm, term.word), term.penalties) +
                       d->weights.word_bonus + ROUNDING_MARGIN);
}

ctck_status ctck_make_literal_scorer(ctck_decoder *d) {
    size_t most = d->index.literal.ambiguous ? MOST_READINGS : 1;
    d->scorer = (ctck_bounded_scorer){
        .scorer = {sizeof(ctck_scorer), d, sizeof(readings) + most * sizeof(reading), start, extend,
                   finish, .look_ahead = d->index.has_lexicon ? look_ahead : NULL},
        .classes = d->index.vocabulary->classes,
        .parts = 1,
        .bound_prefix = bound_prefix};
    if (d->index.has_lexicon && most == 1)
        d->scorer.scorer.extend = extend_only_reading;
    if (!d->index.has_lexicon && !d->index.lm.model)
        return CTCK_OK;
    TRY(ctck_allocate_label_terms(d));
    for (int32_t label = 0; label < d->scorer.classes; label++)
        set_bound(&d->scorer.labels[0], label, bound_of_label(d, label));
    ctck_complete_scorer(&d->scorer);
    return CTCK_OK;
}

/* ---- Transcripts ---- */

/* `path` has the best reading after each label. */
static ctck_status write_words(const ctck_decoder *d, const ctck_speller *speller,
                               const reading *path, ctck_transcript **transcript) {
    const ctck_literal_index *index = &d->index.literal;
    const int32_t *labels = speller->labels.items;
    int64_t words = 0, count = speller->labels.count;
    size_t bytes = 1;
    for (int64_t i = 0; i < count; i++) {
        if (path[i].word == NO_VALUE)
            continue;
        words++;
        bytes += strlen(index->texts.items + index->words.items[path[i].word].text) + 1;
    }
    ctck_transcript_draft draft;
    TRY(ctck_draft_transcript(speller->context, labels, count, words, 0, 0, 2 * bytes, &draft));
    char *text = draft.text, *own = text + bytes;
    words = 0;
    for (int64_t i = 0, first = 0; i < count; i++) {
        if (path[i].word != NO_VALUE) {
            ctck_text word =
                ctck_text_of(index->texts.items + index->words.items[path[i].word].text);
            bool delimited = i > first && labels[i] == d->index.vocabulary->delimiter;
            if (words)
                *text++ = ' ';
            text = put_text(word, text);
            draft.words[words++] = (ctck_word){own, first, delimited ? i : i + 1};
            own = put_text(word, own);
            *own++ = 0;
        }
        first = path[i].node ? first : i + 1;
    }
    *text = 0;
    *transcript = draft.transcript;
    return CTCK_OK;
}

/* `states` has room for one more than there are labels, and `path` for as many. */
static ctck_status replay(const ctck_decoder *d, ctck_speller *speller, char *states, reading *path,
                          double score, bool ended, ctck_transcript **transcript) {
    const ctck_scorer *scorer = &d->scorer.scorer;
    char *state = states;
    double running = 0;
    start(scorer->user, state);
    for (int64_t i = 0; i < speller->labels.count; i++, state += scorer->state_bytes) {
        running += advance(d, state, speller->labels.items[i], state + scorer->state_bytes);
        if (running == -INFINITY)
            return FAIL(CTCK_ERROR_VALUE, "labels: the lexicon forbids position %" PRId64, i);
    }
    reading last = last_reading(d, (const readings *)state);
    double lm = last.lm;
    for (int64_t i = speller->labels.count, from = last.from; i--; state -= scorer->state_bytes) {
        path[i] = ((const readings *)state)->items[from];
        from = path[i].from;
        lm += path[i].lm;
    }
    if (d->index.has_lexicon) {
        TRY(write_words(d, speller, path, transcript));
    } else {
        TRY(ctck_symbols_of_labels(speller));
        TRY(ctck_write_transcript(speller, transcript));
    }
    ctck_transcript *t = *transcript;
    t->cut_short = last.node != 0;
    t->score = ended ? score + (t->cut_short ? CUT_SHORT_PENALTY : 0) : score + last.score;
    t->acoustic_score = t->score - last.score - running;
    t->lm_score = NATS_PER_LOG10 * lm;
    return CTCK_OK;
}

ctck_status ctck_transcribe_literally(const ctck_decoder *d, ctck_speller *speller, double score,
                                      bool ended, ctck_transcript **transcript) {
    int64_t count = speller->labels.count + 1;
    size_t each = d->scorer.scorer.state_bytes + sizeof(reading);
    reading *path = ctck_allocate(speller->context, size_times(each, count));
    if (!path)
        return NO_MEMORY_FOR_TEXT();
    ctck_status status = replay(d, speller, (char *)(path + count), path, score, ended, transcript);
    ctck_release(speller->context, path);
    return status;
}
