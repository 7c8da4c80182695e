/* The bounds on a decoder's bonuses, in the form of ctc/search/bounds.h.
 *
 * The first part is for the model and the lexicon, and the last for the hotwords. For a label that
 * is apart, the prefix's term ends the word and the label's term is what its symbols earn from
 * there.
 */
#include <string.h>

#include "decoder/decoder.h"

static bool scores_words(const ctck_decoder *d) {
    return d->index.lm.model || d->index.has_lexicon;
}

static void bound_prefix(void *user, const void *memory, ctck_bound terms[][2]) {
    const ctck_decoder *d = user;
    const ctck_decoder_state *state = memory;
    const ctck_index *index = &d->index;
    bool in_word = state->cursor.after == IN_WORD;
    if (state->cursor.count) {
        for (int part = 0; part < d->scorer.parts; part++)
            terms[part][0] = terms[part][1] = (ctck_bound){INFINITY, INFINITY, UINT64_MAX};
        return;
    }
    if (index->has_lexicon) {
        ctck_bound_parses(&index->lexicon, &d->weights, &index->limits, parses_of(state), in_word,
                          terms[0]);
    } else if (index->lm.model) {
        terms[0][0] = terms[0][1] = plain_bound(0);
        if (index->has_words)
            ctck_bound_word(&index->words, &d->weights, &index->limits, &state->word,
                            state->context, terms[0]);
        raise_bound(&terms[0][0], in_word ? 0 : gain(d->weights.word_bonus));
    }
    if (has_hotwords(d))
        bound_hotwords(&d->hotwords, state->hot, terms[d->scorer.parts - 1]);
}

typedef struct {
    const ctck_decoder *decoder;
    ctck_weights weights; /* In the best context. */
    ctck_parses *parses;
    ctck_symbol *symbols;
} builder;

static ctck_bound term_for_words(const builder *b, ctck_label_symbols label) {
    const ctck_index *index = &b->decoder->index;
    if (index->has_lexicon)
        return ctck_lexicon_term(&index->lexicon, &b->weights, label, b->parses);
    ctck_bound term =
        index->has_words ? ctck_word_term(&index->words, &b->weights, label) : plain_bound(0);
    /* The prefix's term has the bonus of a word that may have begun before. */
    for (const ctck_symbol *at = label.begin; at < label.end; at++)
        if (*at & BEGINS && (label.apart || at > label.begin))
            raise_bound(&term, b->weights.word_bonus);
    return term;
}

static ctck_bound covering(ctck_bound a, ctck_bound b) {
    return (ctck_bound){larger(a.unmatched, b.unmatched), larger(a.matched, b.matched),
                        a.features & b.features};
}

static void widen_terms(const builder *b, ctck_label_symbols label, ctck_bound *terms) {
    const ctck_decoder *d = b->decoder;
    if (scores_words(d))
        terms[0] = covering(terms[0], term_for_words(b, label));
    ctck_bound *last = &terms[d->scorer.parts - 1];
    if (has_hotwords(d))
        *last = covering(*last, ctck_hotword_term(&d->hotwords, label));
}

static bool has_punctuation(ctck_label_symbols label) {
    ctck_symbol all = 0;
    for (; label.begin < label.end; label.begin++)
        all |= *label.begin;
    return all & PUNCTUATION;
}

static void bound_label(const builder *b, int64_t class) {
    const ctck_decoder *d = b->decoder;
    const ctck_index *index = &d->index;
    ctck_bound terms[MOST_BOUND_PARTS];
    for (int part = 0; part < MOST_BOUND_PARTS; part++)
        terms[part] = (ctck_bound){-INFINITY, -INFINITY, ~APART};
    /* Only punctuation is read in other ways after other things. */
    ctck_label_symbols label;
    for (int after = AFTER_SPACE; after <= IN_WORD; after++) {
        if (after == AFTER_JOINT && !index->limits.has_joints)
            continue;
        label =
            ctck_read_label(index->vocabulary, &index->limits, class, (uint8_t)after, b->symbols);
        widen_terms(b, label, terms);
        if (!has_punctuation(label) || (after == AFTER_JOINT && !index->limits.stops_in_word))
            break;
    }
    if (index->has_tokens && index->tokens.terms.items[class].word != NOT_SEEN)
        raise_bound(&terms[0], score_term(&b->weights, &(ctck_ngram_state){0},
                                          index->tokens.terms.items[class], &(double){0}));
    raise_bound(&terms[0], ROUNDING_MARGIN);
    for (int part = 0; part < d->scorer.parts; part++) {
        terms[part].matched = larger(terms[part].matched, terms[part].unmatched);
        terms[part].features |= label.apart ? APART : 0;
        set_bound(&d->scorer.labels[part], class, terms[part]);
    }
}

ctck_status ctck_allocate_label_terms(ctck_decoder *d) {
    int64_t padded = round_up(d->scorer.classes, MAX_LANES);
    size_t bytes = size_times(sizeof(ctck_bound) * (size_t)d->scorer.parts, padded);
    d->label_terms = ctck_allocate(&d->context, bytes);
    if (!d->label_terms)
        return NO_MEMORY_FOR_TEXT();
    double *next = memset(d->label_terms, 0, bytes);
    for (int part = 0; part < d->scorer.parts; part++, next += 3 * padded)
        d->scorer.labels[part] = (ctck_bounds){next, next + padded, (uint64_t *)next + 2 * padded};
    return CTCK_OK;
}

ctck_status ctck_bound_decoder(ctck_decoder *d) {
    d->scorer.parts = scores_words(d) + has_hotwords(d);
    if (!d->scorer.parts)
        return CTCK_OK;
    d->scorer.classes = d->index.vocabulary->classes;
    d->scorer.bound_prefix = bound_prefix;
    TRY(ctck_allocate_label_terms(d));
    size_t state_bytes = d->scorer.scorer.state_bytes;
    char *scratch = ctck_allocate(
        &d->context,
        size_add(state_bytes, size_times(sizeof(ctck_symbol), d->index.limits.symbols)));
    if (!scratch)
        return NO_MEMORY_FOR_TEXT();
    builder b = {d, d->weights, (ctck_parses *)scratch, (ctck_symbol *)(scratch + state_bytes)};
    b.weights.in_best_context = true;
    for (int64_t class = 0; class < d->scorer.classes; class++)
        bound_label(&b, class);
    ctck_release(&d->context, scratch);
    ctck_complete_scorer(&d->scorer);
    return CTCK_OK;
}
