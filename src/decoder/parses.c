#include "decoder/parses.h"

#define NO_PARSE ((ctck_parse){.score = -INFINITY})

static void offer(ctck_parse *best, ctck_parse parse) {
    if (parse.score > best->score)
        *best = parse;
}

/* Takes the entry at the parse's node: one that the model has, then its favourite, then the
 * first. */
static ctck_parse choose_entry(const ctck_lexicon *lexicon, const ctck_weights *weights,
                               const ctck_parse *parse, ctck_trace *trace) {
    ctck_parse best = NO_PARSE;
    ctck_chosen_entry chosen = {NO_VALUE, parse->begin, trace ? trace->position : 0, parse->history,
                                -INFINITY};
    bool best_known = false;
    for (int32_t i = trie_value(&lexicon->trie, parse->node); i != NO_VALUE;
         i = lexicon->entries.items[i].earlier) {
        const ctck_entry *entry = &lexicon->entries.items[i];
        ctck_parse after = {.score = parse->score, .context = parse->context, .history = 1};
        double lm = 0;
        bool known = true;
        after.score += weights->word_bonus * (is_respelled(entry) ? 1 : parse->begun);
        for (int32_t term = entry->first_term; term < entry->end_term; term++) {
            after.score += score_term(weights, &after.context, lexicon->terms.items[term], &lm);
            known &= lexicon->terms.items[term].word != weights->lm.unknown;
        }
        if (known > best_known || (known == best_known && lm >= chosen.lm)) {
            best = after;
            best_known = known;
            chosen.entry = i;
            chosen.lm = lm;
        }
    }
    if (trace && chosen.entry != NO_VALUE) {
        trace->chosen.items[trace->chosen.count++] = chosen;
        best.history = (int32_t)trace->chosen.count;
    }
    return best;
}

/* The parse after a boundary, if that ends its word. */
static ctck_parse end_word(const ctck_lexicon *lexicon, const ctck_weights *weights,
                           ctck_parse parse, ctck_trace *trace) {
    if (parse.node > 0)
        return choose_entry(lexicon, weights, &parse, trace);
    parse.score += weights->word_bonus * parse.begun;
    parse.node = parse.begun = 0;
    return parse;
}

/* The node after a boundary, if the entry goes on. */
static int32_t cross_boundary(const ctck_lexicon *lexicon, int32_t node, ctck_symbol symbol) {
    if (node <= 0 || !lexicon->trie.nodes.items[node].children)
        return NO_NODE;
    bool unwritten = symbol & JOINT || lexicon->trie.nodes.items[node].key & ALONE;
    return unwritten ? node : trie_child(&lexicon->trie, node, ' ');
}

void ctck_step_parses(const ctck_lexicon *lexicon, const ctck_weights *weights, ctck_parses *parses,
                      ctck_symbol symbol, ctck_trace *trace) {
    ctck_parse between = NO_PARSE, after = NO_PARSE;
    int64_t count = 0;
    for (int64_t i = 0; i < parses->count; i++) {
        ctck_parse parse = parses->items[i];
        if (symbol & BOUNDARY) {
            /* Before a joint, punctuation belongs to what follows. Before a space it is a word. */
            if (symbol & JOINT || !is_in_first_punctuation(&parse))
                offer(&between, end_word(lexicon, weights, parse, trace));
            parse.node = cross_boundary(lexicon, parse.node, symbol);
        } else {
            parse.begun += (symbol & BEGINS) != 0;
            if (!parse.node && trace)
                parse.begin = trace->position;
            if (may_be_outer(lexicon, symbol) && !parse.node)
                offer(&between, parse);
            else if (may_be_outer(lexicon, symbol) && !(symbol & BEGINS))
                offer(&after, end_word(lexicon, weights, parse, trace));
            parse.node = parse.node < 0
                             ? NO_NODE
                             : trie_child(&lexicon->trie, parse.node, key_for(lexicon, symbol));
        }
        if (parse.node != NO_NODE)
            parses->items[count++] = parse;
    }
    after.node = IN_LAST_PUNCTUATION;
    if (after.score > -INFINITY)
        parses->items[count++] = after;
    if (between.score > -INFINITY)
        parses->items[count++] = between;
    parses->count = count;
}

static double look_ahead(const ctck_lexicon *lexicon, const ctck_weights *weights, int32_t node) {
    return (float)best_in_hull(&lexicon->look_aheads, node, weights) + weights->word_bonus;
}

double ctck_rebase_parses(const ctck_lexicon *lexicon, const ctck_weights *weights,
                          ctck_parses *parses) {
    double best = -INFINITY;
    for (int64_t i = 0; i < parses->count; i++) {
        const ctck_parse *parse = &parses->items[i];
        best = larger(best, parse->score +
                                (parse->node > 0 ? look_ahead(lexicon, weights, parse->node) : 0));
    }
    for (int64_t i = 0; i < parses->count; i++)
        parses->items[i].score -= best;
    return best;
}

double ctck_bound_parses(const ctck_lexicon *lexicon, const ctck_weights *weights,
                         const ctck_label_limits *limits, const ctck_parses *parses, bool can_end) {
    double bound = -INFINITY;
    for (int64_t i = 0; i < parses->count; i++) {
        const ctck_parse *parse = &parses->items[i];
        double most = parse->node > 0 ? -INFINITY : 0;
        if (parse->node >= 0)
            most = larger(most, look_ahead(lexicon, weights, parse->node));
        /* Any label may end an entry, as punctuation does. */
        if (limits->symbols > 1) {
            most = weights->most_entry * (double)(limits->symbols + 1) +
                   gain(weights->word_bonus) * (double)(parse->begun + limits->words);
        } else if (can_end || parse->node > 0) {
            most = larger(most, end_word(lexicon, weights, *parse, NULL).score - parse->score);
        }
        bound = larger(bound, parse->score + most);
    }
    return bound;
}

ctck_parse ctck_last_parse(const ctck_lexicon *lexicon, const ctck_weights *weights,
                           const ctck_parses *parses, ctck_trace *trace) {
    ctck_parse whole = NO_PARSE, cut = NO_PARSE;
    for (int64_t i = 0; i < parses->count; i++) {
        if (!is_in_first_punctuation(&parses->items[i]))
            offer(&whole, end_word(lexicon, weights, parses->items[i], trace));
        if (parses->items[i].history)
            offer(&cut, parses->items[i]);
    }
    return whole.score > -INFINITY ? whole : cut;
}
