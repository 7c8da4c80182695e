#include "find/sweep.h"

#define WORK_PER_POLL (1 << 16)

ctck_status ctck_start_sweeper(ctck_sweeper *s) {
    const ctck_query *q = s->graph.query;
    TRY(RESERVE(q->context, s->reach, q->trie.nodes.count));
    while (s->reach.count < q->trie.nodes.count)
        s->reach.items[s->reach.count++] = -1;
    return ctck_start_graph(&s->graph);
}

void ctck_free_sweeper(ctck_sweeper *s) {
    const ctck_context *context = s->graph.query->context;
    ctck_free_graph(&s->graph);
    ctck_release(context, s->reach.items);
    for (int state = 0; state < START_STATES; state++)
        ctck_release(context, s->first_cells[state].items);
    ctck_release(context, s->paths.items);
    ctck_release(context, s->next.items);
}

ctck_status ctck_count_work(ctck_sweeper *s, int64_t work) {
    if ((s->work += work) < WORK_PER_POLL)
        return CTCK_OK;
    s->work = 0;
    return ctck_team_poll(s->team) ? CTCK_ERROR_CANCELLED : CTCK_OK;
}

static void set_reach(ctck_sweeper *s, bool wanted) {
    const ctck_query *q = s->graph.query;
    double *reach = s->reach.items;
    for (int64_t i = s->phrases.begin; i < s->phrases.end; i++) {
        const ctck_phrase *phrase = &q->phrases.items[i];
        for (int spelling = 0; spelling < SPELLINGS; spelling++)
            for (int32_t at = phrase->ends[spelling]; at != NO_NODE;
                 at = at ? q->trie.nodes.items[at].parent : NO_NODE)
                reach[at] = wanted ? larger(reach[at], phrase->budget) : -1;
    }
}

ctck_status ctck_look_for(ctck_sweeper *s, ctck_range phrases) {
    set_reach(s, false);
    s->phrases = phrases;
    set_reach(s, true);
    for (int state = 0; state < START_STATES; state++) {
        const ctck_state *start = &s->graph.states.items[state];
        s->first_cells[state].count = 0;
        for (int32_t cell = start->first_label; cell < start->end_label; cell++)
            if (s->reach.items[s->graph.cells.items[cell].node] >= 0)
                TRY_APPEND(s->graph.query->context, s->first_cells[state], cell);
        s->work += start->end_label - start->first_label;
    }
    return CTCK_OK;
}

static inline bool is_better(double regret, int32_t start, double other, int32_t other_start) {
    return regret < other || (regret == other && start < other_start);
}

/* `next` has room for a path on each cell. A cell's slot is stale unless the path there is its. */
static inline void offer(ctck_sweeper *s, int32_t index, double regret, int32_t start) {
    ctck_cell *cell = &s->graph.cells.items[index];
    if (regret > s->reach.items[cell->node])
        return;
    ctck_partial_match *held = &s->next.items[cell->slot];
    if (cell->slot >= s->next.count || held->cell != index) {
        cell->slot = (int32_t)s->next.count++;
        s->next.items[cell->slot] = (ctck_partial_match){regret, index, start};
    } else if (is_better(regret, start, held->regret, held->start)) {
        *held = (ctck_partial_match){regret, index, start};
    }
}

static inline void offer_label(ctck_sweeper *s, int64_t t, int32_t index, double before,
                               int32_t start) {
    const ctck_cell *cell = &s->graph.cells.items[index];
    ctck_beside any = s->regrets->frames[t].any;
    /* On most frames only the best class is in reach, and no score need be read. */
    if (before + (cell->class == any.class ? 0 : any.other) <= s->reach.items[cell->node])
        offer(s, index, before + regret_of(s->regrets, t, cell->class), start);
}

static void extend(ctck_sweeper *s, int64_t t, ctck_partial_match path) {
    const ctck_frame_regrets *frame = &s->regrets->frames[t];
    ctck_cell cell = s->graph.cells.items[path.cell];
    if (cell.class != NO_CLASS)
        offer_label(s, t, path.cell, path.regret, path.start);
    if (cell.target < 0)
        return;
    const ctck_state *state = &s->graph.states.items[cell.target];
    for (int filler = 0; filler < FILLERS; filler++)
        if (state->after[filler] != NO_CELL)
            offer(s, state->after[filler], path.regret + frame->fillers[filler], path.start);
    if (path.regret + frame->sounding > s->reach.items[cell.node])
        return;
    for (int32_t next = state->first_label; next < state->end_label; next++)
        if (s->graph.cells.items[next].class != cell.class)
            offer_label(s, t, next, path.regret, path.start);
    s->work += state->end_label - state->first_label;
}

static void start_paths(ctck_sweeper *s, int64_t t) {
    const ctck_frame_regrets *frame = &s->regrets->frames[t];
    for (int state = 0; state < START_STATES; state++) {
        ctck_beside before = state == ANYWHERE ? frame[-1].any : frame[-1].opening;
        if (before.least + frame->sounding > s->reach.items[0])
            continue;
        for (int64_t i = 0; i < s->first_cells[state].count; i++) {
            int32_t cell = s->first_cells[state].items[i];
            offer_label(s, t, cell, regret_beside(before, s->graph.cells.items[cell].class),
                        (int32_t)t);
        }
        s->work += s->first_cells[state].count;
    }
}

/* For each phrase that ends at the node. */
static ctck_status note_hits(ctck_sweeper *s, int32_t node, ctck_hit hit, ctck_hits *hits,
                             int32_t *latest) {
    const ctck_query *q = s->graph.query;
    for (int32_t place = trie_value(&q->trie, node); place != NO_VALUE; s->work++) {
        int64_t index = place / SPELLINGS;
        const ctck_phrase *phrase = &q->phrases.items[index];
        place = phrase->next[place % SPELLINGS];
        if (index < s->phrases.begin || index >= s->phrases.end || hit.regret > phrase->budget ||
            confidence_of(phrase, hit.regret) < q->threshold)
            continue;
        int32_t *last = &latest[index - s->phrases.begin];
        if (*last == NO_VALUE || hits->items[*last].end < hit.end) {
            hit.earlier = *last;
            *last = (int32_t)hits->count;
            TRY_APPEND(q->context, *hits, hit);
        } else if (is_better(hit.regret, hit.start, hits->items[*last].regret,
                             hits->items[*last].start)) {
            hit.earlier = hits->items[*last].earlier;
            hits->items[*last] = hit;
        }
    }
    return CTCK_OK;
}

/* Notes the paths that may end before frame `end`, and expands the states of the others. */
static ctck_status settle(ctck_sweeper *s, int64_t end, ctck_hits *hits, int32_t *latest) {
    const ctck_frame_regrets *after = &s->regrets->frames[end];
    for (int64_t i = 0; i < s->paths.count; i++) {
        ctck_partial_match path = s->paths.items[i];
        ctck_cell cell = s->graph.cells.items[path.cell];
        if (cell.target < 0) {
            ctck_beside rest = cell.target == ENDS_CLOSED ? after->any : after->closing;
            ctck_hit hit = {path.regret + regret_beside(rest, cell.class), path.start,
                            .end = (int32_t)end};
            TRY(note_hits(s, cell.node, hit, hits, latest));
        } else if (!s->graph.states.items[cell.target].expanded) {
            TRY(ctck_expand_state(&s->graph, cell.target));
            TRY(ctck_count_work(s, s->graph.query->classes.count));
        }
    }
    return ctck_count_work(s, 1 + s->paths.count);
}

ctck_status ctck_sweep_frames(ctck_sweeper *s, ctck_range *frames, int64_t most_hits,
                              ctck_hits *hits, int32_t *latest) {
    for (int64_t i = 0; i < length_of(s->phrases); i++)
        latest[i] = NO_VALUE;
    s->paths.count = 0;
    for (int64_t t = frames->begin; t < frames->end; t++) {
        s->next.count = 0;
        TRY(RESERVE(s->graph.query->context, s->next, s->graph.cells.count));
        for (int64_t i = 0; i < s->paths.count; i++)
            extend(s, t, s->paths.items[i]);
        start_paths(s, t);
        ctck_partial_matches spare = s->paths;
        s->paths = s->next;
        s->next = spare;
        TRY(settle(s, t + 1, hits, latest));
        if (hits->count > most_hits)
            frames->end = t + 1;
    }
    return CTCK_OK;
}
