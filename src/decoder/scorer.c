/* A decoder as a scorer of the beam search.
 *
 * Look-aheads are part of the bonuses, and are given back as words end. That spares the search a
 * call, and ranks a stream's unfinished hypotheses as the beam does.
 */
#include <string.h>

#include "base/inline.h"
#include "decoder/decoder.h"

static void start(void *user, void *memory) {
    const ctck_decoder *d = user;
    ctck_decoder_state *state = memory;
    *state = (ctck_decoder_state){.context = d->weights.lm.start, .hot = HOTWORD_START};
    if (d->index.has_lexicon) {
        parses_of(state)->count = 1;
        parses_of(state)->items[0] = (ctck_parse){.context = state->context};
    }
}

/* The bonus for one symbol, but for a lexicon's part. */
INLINE double step(const ctck_decoder *d, ctck_decoder_state *state, ctck_symbol symbol,
                   double *lm) {
    double bonus = symbol & BEGINS && !d->index.has_lexicon ? d->weights.word_bonus : 0;
    if (d->index.has_words)
        bonus += step_word(&d->index.words, &d->weights, &state->word, &state->context, symbol, lm);
    if (has_hotwords(d))
        bonus += step_hotwords(&d->hotwords, &state->hot, symbol);
    return bonus;
}

/* What ranks a prefix, and is given back with its next label. */
INLINE double credit(const ctck_decoder *d, const ctck_decoder_state *state) {
    bool hot = has_hotwords(d);
    double sum = hot ? credit_of(&d->hotwords, state->hot) : 0;
    if (d->weights.partial_word_penalty < 0 && d->index.has_words && !(hot && state->hot.word))
        sum += partial_word_charge(&d->index.words, &d->weights, &state->word);
    return sum;
}

INLINE double advance(const ctck_decoder *d, ctck_decoder_state *state, int32_t label, double *lm,
                      ctck_trace *trace) {
    double bonus = -credit(d, state);
    for (ctck_symbols token = symbols_of(d->index.vocabulary, label); token.begin < token.end;
         token.begin++) {
        ctck_symbol symbols[MOST_SYMBOLS];
        for (int i = 0, count = read_symbol(&state->cursor, *token.begin, symbols); i < count;
             i++) {
            bonus += step(d, state, symbols[i], lm);
            if (d->index.has_lexicon)
                ctck_step_parses(&d->index.lexicon, &d->weights, parses_of(state), symbols[i],
                                 trace);
            if (trace)
                trace->position++;
            else if (d->index.has_lexicon && !parses_of(state)->count)
                return -INFINITY;
        }
    }
    if (d->index.has_tokens && d->index.tokens.terms.items[label].word != NOT_SEEN)
        bonus += score_term(&d->weights, &state->context, d->index.tokens.terms.items[label], lm);
    if (d->index.has_lexicon)
        bonus += ctck_rebase_parses(&d->index.lexicon, &d->weights, parses_of(state));
    return bonus + credit(d, state);
}

double ctck_rescore_label(const ctck_decoder *decoder, ctck_decoder_state *state, int32_t label,
                          ctck_findings *findings) {
    double lm = findings->lm, bonus = advance(decoder, state, label, &lm, &findings->trace);
    findings->lm = lm;
    return bonus;
}

static double extend(void *user, const void *memory, int32_t label, void *next) {
    const ctck_decoder *d = user;
    const ctck_decoder_state *state = memory;
    if (label >= d->index.vocabulary->classes)
        return -INFINITY;
    *(ctck_decoder_state *)next = *state;
    if (d->index.has_lexicon)
        memcpy(parses_of(next), parses_of(state),
               sizeof(ctck_parses) + (size_t)parses_of(state)->count * sizeof(ctck_parse));
    return advance(d, next, label, &(double){0}, NULL);
}

static double end(const ctck_decoder *d, const ctck_decoder_state *before, bool ends_sentence,
                  double *lm, ctck_trace *trace, ctck_parse *parse) {
    ctck_decoder_state state = *before;
    ctck_symbol symbols[MOST_SYMBOLS];
    double bonus = -credit(d, &state);
    for (int i = 0, count = read_symbol(&state.cursor, LAST_SYMBOL, symbols); i < count; i++)
        bonus += step(d, &state, symbols[i], lm);
    if (d->index.has_lexicon) {
        *parse = ctck_last_parse(&d->index.lexicon, &d->weights, parses_of(before), trace);
        /* Half a character is in no word. */
        bonus += before->cursor.count ? -INFINITY : parse->score;
        state.context = d->index.has_tokens ? state.context : parse->context;
    }
    if (ends_sentence && d->weights.lm.scores_end) {
        ctck_term term = {ctck_ngram_summary_of(d->weights.lm.model)->end, 0};
        bonus += score_term(&d->weights, &state.context, term, lm);
    }
    return bonus;
}

double ctck_rescore_end(const ctck_decoder *decoder, const ctck_decoder_state *state,
                        bool ends_sentence, ctck_findings *findings) {
    return end(decoder, state, ends_sentence, &findings->lm, &findings->trace, &findings->parse);
}

static double finish(void *user, const void *state) {
    ctck_parse parse = {0};
    double bonus = end(user, state, true, &(double){0}, NULL, &parse);
    return bonus - (is_inside_word(&parse) ? CUT_SHORT_PENALTY : 0);
}

ctck_scorer ctck_scorer_for(ctck_decoder *decoder) {
    size_t bytes = sizeof(ctck_decoder_state);
    if (decoder->index.has_lexicon)
        bytes += sizeof(ctck_parses) + decoder->index.lexicon.most_parses * sizeof(ctck_parse);
    return (ctck_scorer){.size = sizeof(ctck_scorer),
                         .user = decoder,
                         .state_bytes = bytes,
                         .start = start,
                         .extend = extend,
                         .finish = finish};
}
