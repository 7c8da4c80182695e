#include "decoder/hotwords.h"

#include <inttypes.h>
#include <string.h>

#include "decoder/matching.h"

#define DEFAULT_WEIGHT 10.0

/* With longer tokens than this, the search goes without a bound. */
#define MOST_BOUNDED_SYMBOLS 64

/* Credit grows in even steps, and in small ones: each loosens the bound of the node before. */
#define LEAST_STEPS 8

/* In a long list nearly any few letters begin some phrase, so that many earn no credit: none
 * with 100 phrases, and about three with 10,000. */
static double common_letters(int64_t phrases) { return 0.7 * gain(log((double)phrases / 100)); }

static ctck_status descend(ctck_hotwords *hot, const ctck_context *context, int32_t *node,
                           uint32_t key) {
    int32_t depth = hot->nodes.items[*node].depth + 1;
    TRY(ctck_descend(&hot->trie, context, node, key));
    if (*node == hot->nodes.count)
        TRY_APPEND(context, hot->nodes, (ctck_hotword_node){.depth = depth});
    return CTCK_OK;
}

static ctck_status add_words(ctck_hotwords *hot, const ctck_speller *speller, int32_t *node) {
    for (ctck_passage rest = passage_of(speller), word; ctck_take_word(&rest, &word);) {
        for (; word.begin < word.end; word.begin++)
            TRY(descend(hot, speller->context, node, word.begin->symbol & CODE));
        TRY(descend(hot, speller->context, node, ' '));
    }
    return CTCK_OK;
}

/* A phrase that is given twice keeps its first weight. */
static ctck_status add_phrase(ctck_hotwords *hot, ctck_speller *speller, ctck_text phrase,
                              int spelling, double weight, double common) {
    int32_t node = HOTWORD_START.word;
    for (ctck_text rest = phrase; !is_empty(rest);) {
        TRY(ctck_symbols_of_entry(speller, ctck_without_outer_punctuation(ctck_take_field(&rest)),
                                  spelling));
        if (speller->stuck)
            return spelling ? CTCK_OK : ctck_report_stuck(speller, "the hotword", phrase);
        TRY(add_words(hot, speller, &node));
    }
    if (node == HOTWORD_START.word)
        return FAIL(CTCK_ERROR_VALUE, "the hotword \"%.*s\" has no word in it", SHOWN(phrase));
    ctck_trie_node *links = hot->trie.nodes.items;
    ctck_hotword_node *nodes = hot->nodes.items;
    if (links[node].value != NO_VALUE)
        return CTCK_OK;
    links[node].value = 0;
    nodes[node].reward = weight;
    double step = weight / larger(nodes[node].depth - 1 - common, LEAST_STEPS);
    for (int32_t at = links[node].parent; at; at = links[at].parent)
        nodes[at].credit = larger(nodes[at].credit, step * gain(nodes[at].depth - 1 - common));
    return CTCK_OK;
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
        node->bound[0] = node->bound[1] = node->credit =
            larger(node->credit, nodes[node->fallback].credit);
    }
}

/* Widens each node's `bound` by one symbol, which leads to a child of it or of a fallback. */
static void widen_bounds(ctck_hotwords *hot, const int32_t *order, double *stepped, bool can_end) {
    ctck_hotword_node *nodes = hot->nodes.items;
    for (int64_t node = 0; node < hot->nodes.count; node++)
        stepped[node] = nodes[0].bound[can_end];
    for (int64_t node = 1; node < hot->nodes.count; node++) {
        double *parent = &stepped[hot->trie.nodes.items[node].parent];
        if (can_end || hot->trie.nodes.items[node].key != ' ')
            *parent = larger(*parent, nodes[node].reward + nodes[node].bound[can_end]);
    }
    for (int64_t i = 0; i < hot->nodes.count; i++) {
        int32_t node = order[i];
        stepped[node] = larger(stepped[node], stepped[nodes[node].fallback]);
        nodes[node].bound[can_end] = larger(nodes[node].bound[can_end], stepped[node]);
    }
}

static ctck_status complete(ctck_hotwords *hot, const ctck_context *context,
                            const ctck_label_limits *limits) {
    int64_t places = hot->nodes.count + 1;
    double *stepped =
        ctck_allocate(context, size_times(sizeof(double) + 2 * sizeof(int32_t), places));
    if (!stepped)
        return NO_MEMORY_FOR_TEXT();
    int32_t *order = (int32_t *)(stepped + places);
    order_by_depth(hot, order, order + places);
    link_fallbacks(hot, order);
    for (int can_end = 0; can_end < 2; can_end++) {
        if (limits->symbols > MOST_BOUNDED_SYMBOLS)
            hot->nodes.items[0].bound[can_end] = INFINITY;
        for (int64_t symbol = 0; symbol < min64(limits->symbols, MOST_BOUNDED_SYMBOLS); symbol++)
            widen_bounds(hot, order, stepped, can_end);
    }
    ctck_release(context, stepped);
    return CTCK_OK;
}

ctck_status ctck_build_hotwords(ctck_hotwords *hot, ctck_speller *speller,
                                const ctck_label_limits *limits, const char *const *phrases,
                                const double *weights, int64_t count) {
    TRY(ctck_start_trie(&hot->trie, speller->context));
    TRY_APPEND(speller->context, hot->nodes, (ctck_hotword_node){0});
    TRY(descend(hot, speller->context, &(int32_t){0}, ' '));
    int64_t turkish = 0;
    for (int64_t i = 0; i < count; i++)
        turkish += phrases[i] && ctck_is_turkish(ctck_text_of(phrases[i]));
    speller->turkish = is_turkish_list(turkish, count);
    for (int64_t i = 0; i < count; i++) {
        if (!phrases[i] || !ctck_is_utf8(ctck_text_of(phrases[i])))
            return FAIL(CTCK_ERROR_VALUE, "hotword %" PRId64 " is not UTF-8 text", i);
        ctck_text phrase = ctck_text_of(phrases[i]);
        double own = weights ? weights[i] : DEFAULT_WEIGHT;
        if (!(fabs(own) <= MAX_WEIGHT))
            return FAIL(CTCK_ERROR_VALUE,
                        "the hotword \"%.*s\" has the weight %g, and must be within %g of 0",
                        SHOWN(phrase), own, MAX_WEIGHT);
        for (int spelling = 0; spelling < SPELLINGS; spelling++)
            if (ctck_has_spelling(speller->vocabulary, phrase, spelling))
                TRY(add_phrase(hot, speller, phrase, spelling, own, common_letters(count)));
    }
    return complete(hot, speller->context, limits);
}

void ctck_free_hotwords(ctck_hotwords *hot, const ctck_context *context) {
    ctck_free_trie(&hot->trie, context);
    ctck_release(context, hot->nodes.items);
}
