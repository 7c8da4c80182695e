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
        const ctck_lexicon_entry *entry = &lexicon->entries.items[i];
        ctck_parse after = {.score = parse->score, .context = parse->context, .history = 1};
        double lm = 0;
        bool known = true;
        after.score += weights->word_bonus * (is_respelled(entry) ? 1 : parse->begun);
        for (int32_t term = entry->first_term; term < entry->end_term; term++) {
            after.score += score_term(weights, &after.context, lexicon->terms.items[term], &lm);
            known &= lexicon->terms.items[term].word != weights->lm.unknown;
        }
        bool preferred = known > best_known || (known == best_known && lm >= chosen.lm);
        if (weights->in_best_context ? after.score > best.score : preferred) {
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

/* The first parse that a space or the end of the stream may end. Just after a boundary, all that
 * could end have merged into the last. To end the others again might settle a tie another way than
 * if a word followed, and what comes before a commit must not depend on what comes after it. */
static int64_t first_to_end(const ctck_parses *parses) {
    int64_t last = parses->count - 1;
    return last > 0 && !parses->items[last].node && !parses->items[last].begun ? last : 0;
}

void ctck_step_parses(const ctck_lexicon *lexicon, const ctck_weights *weights, ctck_parses *parses,
                      ctck_symbol symbol, ctck_trace *trace) {
    ctck_parse between = NO_PARSE, after = NO_PARSE;
    int64_t count = 0, first = first_to_end(parses);
    for (int64_t i = 0; i < parses->count; i++) {
        ctck_parse parse = parses->items[i];
        if (symbol & BOUNDARY) {
            /* Before a joint, punctuation belongs to what follows. Before a space it is a word. */
            if (symbol & JOINT || (i >= first && !is_in_first_punctuation(&parse)))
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

/* The most that a parse has if a label takes it further down the trie, and may end its entry there.
 */
static double bound_further(const ctck_lexicon *lexicon, const ctck_weights *weights,
                            const ctck_parse *parse, bool may_end) {
    return parse->score +
           (may_end ? weights->most_entry + gain(weights->word_bonus) * (parse->begun + 1)
                    : look_ahead(lexicon, weights, parse->node));
}

static uint64_t features_of(const ctck_lexicon *lexicon, int32_t node) {
    return features_at(&lexicon->features, &lexicon->trie, node);
}

void ctck_bound_parses(const ctck_lexicon *lexicon, const ctck_weights *weights,
                       const ctck_label_limits *limits, const ctck_parses *parses, bool in_word,
                       ctck_bound terms[2]) {
    ctck_bound most = plain_bound(-INFINITY), apart = most;
    for (int64_t i = 0; i < parses->count; i++) {
        const ctck_parse *parse = &parses->items[i];
        /* Punctuation may end an entry too. */
        double ended = end_word(lexicon, weights, *parse, NULL).score;
        apart.unmatched = larger(apart.unmatched, ended);
        most.matched = larger(most.matched, parse->node > 0 ? ended : larger(ended, parse->score));
        if (parse->node < 0)
            continue;
        uint64_t features = features_of(lexicon, parse->node);
        most.features |= features;
        most.matched = larger(most.matched,
                              bound_further(lexicon, weights, parse, limits->breaks_later[false]));

        /* An entry may go on past a space, or past a joint. */
        int32_t spaced = cross_boundary(lexicon, parse->node, SPACE);
        bool joins = parse->node > 0 && (!in_word || limits->joins_letters ||
                                         (limits->has_joints && features & LARGE_CODE));
        if (joins || spaced != NO_NODE) {
            apart.features |= (joins ? features : 0) | features_of(lexicon, spaced);
            apart.matched = larger(
                apart.matched, bound_further(lexicon, weights, parse, limits->breaks_later[true]));
        }
    }
    apart.matched = larger(apart.matched, apart.unmatched);
    terms[false] = most;
    terms[true] = apart;
}

ctck_bound ctck_lexicon_term(const ctck_lexicon *lexicon, const ctck_weights *weights,
                             ctck_label_symbols label, ctck_parses *scratch) {
    ctck_bound term = {-INFINITY, 0, 0};
    for (int i = 0; i < first_letters(label); i++)
        term.features |= i ? second_feature(label.begin[i]) : first_features(label.begin[i]);
    /* Beside the entry that has begun, each character after a break may begin one. */
    double bonus = gain(weights->word_bonus);
    for (const ctck_symbol *at = label.begin + 1; at < label.end; at++)
        term.matched += (*at & BEGINS ? bonus : 0) +
                        (is_letter(at[-1]) || *at & BOUNDARY ? 0 : weights->most_entry + bonus);
    if (label.apart) {
        scratch->count = 1;
        scratch->items[0] = (ctck_parse){0};
        for (const ctck_symbol *at = label.begin; at < label.end; at++)
            ctck_step_parses(lexicon, weights, scratch, *at, NULL);
        term.unmatched = ctck_rebase_parses(lexicon, weights, scratch);
    }
    return term;
}

ctck_parse ctck_last_parse(const ctck_lexicon *lexicon, const ctck_weights *weights,
                           const ctck_parses *parses, ctck_trace *trace) {
    ctck_parse whole = NO_PARSE, cut = NO_PARSE;
    for (int64_t i = 0, first = first_to_end(parses); i < parses->count; i++) {
        if (i >= first && !is_in_first_punctuation(&parses->items[i]))
            offer(&whole, end_word(lexicon, weights, parses->items[i], trace));
        if (parses->items[i].history)
            offer(&cut, parses->items[i]);
    }
    return whole.score > -INFINITY ? whole : cut;
}
