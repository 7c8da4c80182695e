#include "text/readings.h"

#define NO_READING ((ctck_reading){.score = -INFINITY})

static void offer(ctck_reading *best, ctck_reading reading) {
    if (reading.score > best->score)
        *best = reading;
}

/* Takes the entry at the reading's node: one that the model has, then its favourite, then the
 * first. */
static ctck_reading take_entry(const ctck_lexicon *lexicon, const ctck_weights *weights,
                               const ctck_reading *reading, ctck_trace *trace) {
    ctck_reading best = NO_READING;
    ctck_taken taken = {NO_VALUE, reading->begin, trace ? trace->position : 0, reading->history,
                        -INFINITY};
    bool best_known = false;
    for (int32_t i = trie_value(&lexicon->trie, reading->node); i != NO_VALUE;
         i = lexicon->entries.items[i].earlier) {
        const ctck_entry *entry = &lexicon->entries.items[i];
        ctck_reading after = {.score = reading->score, .context = reading->context, .history = 1};
        double lm = 0;
        bool known = true;
        after.score += weights->word_bonus * (is_respelled(entry) ? 1 : reading->begun);
        for (int32_t term = entry->first_term; term < entry->end_term; term++) {
            after.score += charge(weights, &after.context, lexicon->terms.items[term], &lm);
            known &= lexicon->terms.items[term].word != weights->unknown;
        }
        if (known > best_known || (known == best_known && lm >= taken.lm)) {
            best = after;
            best_known = known;
            taken.entry = i;
            taken.lm = lm;
        }
    }
    if (trace && taken.entry != NO_VALUE) {
        trace->taken.items[trace->taken.count++] = taken;
        best.history = (int32_t)trace->taken.count;
    }
    return best;
}

/* The reading after a bound, if that ends its word. */
static ctck_reading end_word(const ctck_lexicon *lexicon, const ctck_weights *weights,
                             ctck_reading reading, ctck_trace *trace) {
    if (reading.node > 0)
        return take_entry(lexicon, weights, &reading, trace);
    reading.score += weights->word_bonus * reading.begun;
    reading.node = reading.begun = 0;
    return reading;
}

/* The node after a bound, if the entry goes on. */
static int32_t cross_bound(const ctck_lexicon *lexicon, int32_t node, ctck_mark mark) {
    if (node <= 0 || !lexicon->trie.nodes.items[node].children)
        return NO_NODE;
    bool unwritten = mark & JOINT || lexicon->trie.nodes.items[node].symbol & ALONE;
    return unwritten ? node : trie_child(&lexicon->trie, node, ' ');
}

void ctck_step_readings(const ctck_lexicon *lexicon, const ctck_weights *weights,
                        ctck_readings *readings, ctck_mark mark, ctck_trace *trace) {
    ctck_reading between = NO_READING, after = NO_READING;
    int64_t count = 0;
    for (int64_t i = 0; i < readings->count; i++) {
        ctck_reading reading = readings->items[i];
        if (mark & BOUND) {
            /* Before a joint, punctuation belongs to what follows. Before a space it is a word. */
            if (mark & JOINT || !is_in_first_punctuation(&reading))
                offer(&between, end_word(lexicon, weights, reading, trace));
            reading.node = cross_bound(lexicon, reading.node, mark);
        } else {
            reading.begun += (mark & BEGINS) != 0;
            if (!reading.node && trace)
                reading.begin = trace->position;
            if (may_be_outer(lexicon, mark) && !reading.node)
                offer(&between, reading);
            else if (may_be_outer(lexicon, mark) && !(mark & BEGINS))
                offer(&after, end_word(lexicon, weights, reading, trace));
            reading.node = reading.node < 0 ? NO_NODE
                                            : trie_child(&lexicon->trie, reading.node,
                                                         symbol_for(lexicon, mark));
        }
        if (reading.node != NO_NODE)
            readings->items[count++] = reading;
    }
    after.node = IN_LAST_PUNCTUATION;
    if (after.score > -INFINITY)
        readings->items[count++] = after;
    if (between.score > -INFINITY)
        readings->items[count++] = between;
    readings->count = count;
}

static double look_ahead(const ctck_lexicon *lexicon, const ctck_weights *weights, int32_t node) {
    return lexicon->ahead.items[node] + weights->word_bonus;
}

double ctck_settle_readings(const ctck_lexicon *lexicon, const ctck_weights *weights,
                            ctck_readings *readings) {
    double best = -INFINITY;
    for (int64_t i = 0; i < readings->count; i++) {
        const ctck_reading *r = &readings->items[i];
        best = larger(best, r->score + (r->node > 0 ? look_ahead(lexicon, weights, r->node) : 0));
    }
    for (int64_t i = 0; i < readings->count; i++)
        readings->items[i].score -= best;
    return best;
}

double ctck_bound_readings(const ctck_lexicon *lexicon, const ctck_weights *weights,
                           const ctck_reach *reach, const ctck_readings *readings, bool can_end) {
    double bound = -INFINITY;
    for (int64_t i = 0; i < readings->count; i++) {
        const ctck_reading *r = &readings->items[i];
        double most = r->node > 0 ? -INFINITY : 0;
        if (r->node >= 0)
            most = larger(most, look_ahead(lexicon, weights, r->node));
        /* Any label may end an entry, as punctuation does. */
        if (reach->marks > 1) {
            most = lexicon->most * (double)(reach->marks + 1) +
                   gain(weights->word_bonus) * (double)(r->begun + reach->words);
        } else if (can_end || r->node > 0) {
            most = larger(most, end_word(lexicon, weights, *r, NULL).score - r->score);
        }
        bound = larger(bound, r->score + most);
    }
    return bound;
}

ctck_reading ctck_last_reading(const ctck_lexicon *lexicon, const ctck_weights *weights,
                               const ctck_readings *readings, ctck_trace *trace) {
    ctck_reading whole = NO_READING, cut = NO_READING;
    for (int64_t i = 0; i < readings->count; i++) {
        if (!is_in_first_punctuation(&readings->items[i]))
            offer(&whole, end_word(lexicon, weights, readings->items[i], trace));
        if (readings->items[i].history)
            offer(&cut, readings->items[i]);
    }
    return whole.score > -INFINITY ? whole : cut;
}
