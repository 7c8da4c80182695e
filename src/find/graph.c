#include "find/graph.h"

static const ctck_trie_place starts[START_STATES] = {{0}, {.word = PHRASE_START, .node = NO_NODE}};

static bool in_word(ctck_trie_place place) { return place.node != NO_NODE; }

/* The node that a letter of the same word would be a child of. */
static int32_t within(ctck_trie_place place) { return in_word(place) ? place.node : place.word; }

/* And the first letter of the next word. */
static int32_t apart(const ctck_trie *trie, ctck_trie_place place) {
    return in_word(place) ? trie_child(trie, place.word, ' ') : place.word;
}

/* `word` becomes NO_NODE if no phrase goes on this way. */
static void step(const ctck_trie *trie, ctck_trie_place *place, ctck_symbol symbol) {
    if (symbol & BOUNDARY) {
        place->word = apart(trie, *place);
        place->node = NO_NODE;
    } else if (!(symbol & PUNCTUATION)) {
        place->word = place->node = trie_child(trie, within(*place), symbol & CODE);
    } else if (in_word(*place)) {
        place->node = (int32_t)max64(trie_child(trie, place->node, symbol & CODE), 0);
    }
}

static bool has_children(const ctck_trie *trie, int32_t node) {
    return node != NO_NODE && trie->nodes.items[node].children;
}

/* Whether the place holds the start of some match, and that has letters still to come. */
static bool leads_on(const ctck_query *q, ctck_trie_place place) {
    int32_t next = apart(&q->trie, place);
    bool begun = place.word > PHRASE_START;
    if (place.cursor.count)
        return ctck_may_become_child(q, within(place), &place.cursor) ||
               (has_children(&q->trie, next) &&
                (ctck_may_become_child(q, next, &place.cursor) ||
                 (begun && ctck_may_become_child(q, NO_NODE, &place.cursor))));
    return begun && (has_children(&q->trie, next) ||
                     (within(place) && has_children(&q->trie, within(place))));
}

static ctck_status find_state(ctck_graph *g, ctck_trie_place place, int32_t *state) {
    const ctck_context *context = g->query->context;
    int32_t at = 0;
    TRY(ctck_descend(&g->index, context, &at, (uint32_t)place.word));
    TRY(ctck_descend(&g->index, context, &at, (uint32_t)place.node));
    for (int i = 0; i < place.cursor.count; i++)
        TRY(ctck_descend(&g->index, context, &at, (uint8_t)place.cursor.bytes[i]));
    if ((*state = trie_value(&g->index, at)) != NO_VALUE)
        return CTCK_OK;
    *state = g->index.nodes.items[at].value = (int32_t)g->states.count;
    TRY_APPEND(context, g->states, (ctck_state){place, .waiting = (int32_t)g->cells.count});
    TRY_APPEND(context, g->cells, (ctck_cell){NO_CLASS, *state, .node = place.word});
    return CTCK_OK;
}

static ctck_status add_ending(ctck_graph *g, int32_t class, int32_t ending, int32_t node) {
    if (trie_value(&g->query->trie, node) != NO_VALUE)
        TRY_APPEND(g->query->context, g->labels, (ctck_cell){class, ending, .node = node});
    return CTCK_OK;
}

/* Adds the cells of a label whose symbols are read from a place. */
static ctck_status add_label(ctck_graph *g, ctck_trie_place place, int32_t class,
                             ctck_symbols token) {
    const ctck_query *q = g->query;
    bool lettered = false, waited = place.cursor.count;
    for (; token.begin < token.end; token.begin++) {
        ctck_symbol symbols[MOST_SYMBOLS];
        place.cursor.after = IN_WORD; /* `step` passes over boundaries that are not needed. */
        for (int i = 0, count = read_symbol(&place.cursor, *token.begin, symbols); i < count; i++) {
            bool letter = is_letter(symbols[i]), was_in_word = in_word(place);
            /* Bytes that began a match were no part of it after all. */
            if (!letter && symbols[i] & JOINED && place.word <= PHRASE_START)
                return CTCK_OK;
            step(&q->trie, &place, symbols[i]);
            if (place.word == NO_NODE)
                return CTCK_OK;
            if (lettered && was_in_word && !in_word(place))
                TRY(add_ending(g, class, ENDS_CLOSED, place.word));
            lettered |= letter;
        }
    }
    if (lettered && in_word(place) && !place.cursor.count)
        TRY(add_ending(g, class, ENDS_OPEN, apart(&q->trie, place)));
    /* Fillers are taken by kind, unless a phrase has this very punctuation. */
    bool by_kind = q->classes.items[class].filler != NO_FILLER && !waited && place.node <= 0;
    if (by_kind || !leads_on(q, place))
        return CTCK_OK;
    int32_t target;
    TRY(find_state(g, place, &target));
    TRY_APPEND(q->context, g->labels, (ctck_cell){class, target, .node = place.word});
    return CTCK_OK;
}

static ctck_status add_labels(ctck_graph *g, int32_t state) {
    const ctck_query *q = g->query;
    ctck_trie_place place = g->states.items[state].place;
    int32_t parents[2] = {within(place), apart(&q->trie, place)};
    for (int32_t class = 0; class < q->classes.count; class++) {
        ctck_class_effect effect = q->classes.items[class];
        if (effect.filler == SILENT || (state == AFTER_BOUND && effect.closes))
            continue;
        ctck_symbols token = symbols_of(q->vocabulary, class);
        if (state == ANYWHERE) { /* A word may also start inside a token. */
            for (; token.begin < token.end; token.begin++)
                if (*token.begin & (BOUNDARY | ALONE | BYTE))
                    TRY(add_label(g, place, class, token));
        } else if (!effect.first ||
                   trie_child(&q->trie, parents[effect.closes], effect.first) != NO_NODE) {
            TRY(add_label(g, place, class, token));
        }
    }
    return CTCK_OK;
}

static ctck_status add_fillers(ctck_graph *g, int32_t state) {
    for (int filler = 0; filler < FILLERS; filler++) {
        ctck_trie_place place = g->states.items[state].place;
        int32_t target = filler == SILENT ? state : NO_VALUE;
        if (filler != SILENT && !place.cursor.count) {
            step(&g->query->trie, &place, filler == PARTS ? SPACE : PUNCTUATION);
            if (leads_on(g->query, place))
                TRY(find_state(g, place, &target));
        }
        g->states.items[state].after[filler] =
            target == NO_VALUE ? NO_CELL : g->states.items[target].waiting;
    }
    return CTCK_OK;
}

ctck_status ctck_expand_state(ctck_graph *g, int32_t state) {
    g->labels.count = 0;
    TRY(add_labels(g, state));
    TRY(add_fillers(g, state));
    TRY(RESERVE(g->query->context, g->cells, g->labels.count));
    ctck_state *own = &g->states.items[state];
    own->first_label = (int32_t)g->cells.count;
    for (int64_t i = 0; i < g->labels.count; i++)
        g->cells.items[g->cells.count++] = g->labels.items[i];
    own->end_label = (int32_t)g->cells.count;
    own->expanded = true;
    return CTCK_OK;
}

ctck_status ctck_start_graph(ctck_graph *g) {
    TRY(ctck_start_trie(&g->index, g->query->context));
    for (int i = 0; i < START_STATES; i++)
        TRY(find_state(g, starts[i], &(int32_t){0}));
    for (int32_t state = 0; state < START_STATES; state++)
        TRY(ctck_expand_state(g, state));
    return CTCK_OK;
}

void ctck_free_graph(ctck_graph *g) {
    ctck_free_trie(&g->index, g->query->context);
    ctck_release(g->query->context, g->states.items);
    ctck_release(g->query->context, g->cells.items);
    ctck_release(g->query->context, g->labels.items);
}
