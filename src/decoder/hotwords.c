#include "decoder/hotwords.h"

#include <string.h>

#define DEFAULT_WEIGHT 10.0

/* Credit grows in even steps, and in small ones: each loosens the bound of the node before. */
#define LEAST_STEPS 8

/* In a long list nearly any few letters begin some phrase, so that many earn no credit: none
 * with 100 phrases, and about three with 10,000. */
static double common_letters(int64_t phrases) { return 0.7 * gain(log((double)phrases / 100)); }

/* Gives the trie's new nodes theirs. */
static ctck_status add_nodes(ctck_hotwords *hot, const ctck_context *context) {
    while (hot->nodes.count < hot->trie.nodes.count) {
        int32_t parent = hot->trie.nodes.items[hot->nodes.count].parent;
        int32_t depth = hot->nodes.count ? hot->nodes.items[parent].depth + 1 : 0;
        TRY_APPEND(context, hot->nodes, (ctck_hotword_node){.depth = depth});
    }
    return CTCK_OK;
}

/* A phrase that is given twice keeps its first weight. */
static void weigh_phrase(ctck_hotwords *hot, int32_t node, double weight, double common) {
    ctck_trie_node *links = hot->trie.nodes.items;
    ctck_hotword_node *nodes = hot->nodes.items;
    if (links[node].value != NO_VALUE)
        return;
    links[node].value = 0;
    nodes[node].reward = weight;
    double step = weight / larger(nodes[node].depth - 1 - common, LEAST_STEPS);
    for (int32_t at = links[node].parent; at; at = links[at].parent)
        nodes[at].credit = larger(nodes[at].credit, step * gain(nodes[at].depth - 1 - common));
}

/* `order` and `starts` have a place for each node, and one more. */
static void order_by_depth(const ctck_hotwords *hot, int32_t *order, int32_t *starts) {
    int64_t count = hot->nodes.count;
    memset(starts, 0, (size_t)(count + 1) * sizeof *starts);
    for (int32_t node = 0; node < count; node++)
        starts[hot->nodes.items[node].depth + 1]++;
    for (int64_t depth = 1; depth <= count; depth++)
        starts[depth] += starts[depth - 1];
    for (int32_t node = 0; node < count; node++)
        order[starts[hot->nodes.items[node].depth]++] = node;
}

static void link_fallbacks(ctck_hotwords *hot, const int32_t *order) {
    ctck_hotword_node *nodes = hot->nodes.items;
    for (int64_t i = 2; i < hot->nodes.count; i++) {
        ctck_trie_node link = hot->trie.nodes.items[order[i]];
        ctck_hotword_node *node = &nodes[order[i]];
        node->fallback = next_hotword_node(hot, nodes[link.parent].fallback, link.key);
        node->reward += nodes[node->fallback].reward;
        node->credit = larger(node->credit, nodes[node->fallback].credit);
    }
}

static void find_bounds(ctck_hotwords *hot, const int32_t *order, const uint64_t *features) {
    ctck_hotword_node *nodes = hot->nodes.items;
    nodes[HOTWORD_START.word].features[false] = features[HOTWORD_START.word];
    for (int64_t i = 2; i < hot->nodes.count; i++) {
        ctck_trie_node link = hot->trie.nodes.items[order[i]];
        ctck_hotword_node *node = &nodes[order[i]];
        for (int apart = 0; apart < 2; apart++)
            node->features[apart] = features[order[i]] | nodes[node->fallback].features[apart];
        double *most = &hot->most_step[link.key == ' '];
        *most = larger(*most, node->reward + node->credit - nodes[link.parent].credit);
    }
}

static ctck_status complete(ctck_hotwords *hot, const ctck_context *context) {
    int64_t places = hot->nodes.count + 1;
    ctck_features features = {0};
    int32_t *order = ctck_allocate(context, size_times(2 * sizeof *order, places));
    if (!order)
        return NO_MEMORY_FOR_TEXT();
    ctck_status status = ctck_find_features(&features, context, &hot->trie);
    if (status == CTCK_OK) {
        order_by_depth(hot, order, order + places);
        link_fallbacks(hot, order);
        find_bounds(hot, order, features.items);
    }
    ctck_release(context, features.items);
    ctck_release(context, order);
    return status;
}

ctck_bound ctck_hotword_term(const ctck_hotwords *hot, ctck_label_symbols label) {
    ctck_bound term = {0};
    ctck_hotword_state state = label.apart ? HOTWORD_START : (ctck_hotword_state){0, 0};
    /* Before a word's first letter, nothing counts. */
    while (!label.in_word && label.begin < label.end && !is_letter(*label.begin))
        label.begin++;
    for (int i = 0; i < first_letters(label); i++)
        term.features |= i ? second_feature(label.begin[i]) : first_features(label.begin[i]);
    /* Punctuation counts once a letter follows it. */
    int64_t characters = 0;
    for (const ctck_symbol *at = label.begin; at < label.end; at++) {
        term.unmatched += step_hotwords(hot, &state, *at);
        characters++;
        if (*at & BOUNDARY)
            term.matched += hot->most_step[true];
        else if (is_letter(*at))
            term.matched += hot->most_step[false] * (double)characters;
        characters = *at & PUNCTUATION ? characters : 0;
    }
    term.unmatched += credit_of(hot, state);
    return term;
}

ctck_status ctck_build_hotwords(ctck_hotwords *hot, ctck_speller *speller,
                                const char *const *phrases, const double *weights, int64_t count) {
    TRY(ctck_start_phrases(&hot->trie, speller, "hotword", phrases, count));
    TRY(add_nodes(hot, speller->context));
    for (int64_t i = 0; i < count; i++) {
        ctck_text phrase = ctck_text_of(phrases[i]);
        double own = weights ? weights[i] : DEFAULT_WEIGHT;
        if (!(fabs(own) <= MAX_WEIGHT))
            return FAIL(CTCK_ERROR_VALUE,
                        "the hotword \"%.*s\" has the weight %g, and must be within %g of 0",
                        SHOWN(phrase), own, MAX_WEIGHT);
        for (int spelling = 0; spelling < SPELLINGS; spelling++) {
            ctck_phrase_end end;
            TRY(ctck_add_phrase(&hot->trie, speller, "hotword", phrase, spelling, &end));
            TRY(add_nodes(hot, speller->context));
            if (end.node != NO_NODE)
                weigh_phrase(hot, end.node, own, common_letters(count));
        }
    }
    return complete(hot, speller->context);
}

void ctck_free_hotwords(ctck_hotwords *hot, const ctck_context *context) {
    ctck_free_trie(&hot->trie, context);
    ctck_release(context, hot->nodes.items);
}
