#include "decoder/shares.h"

#include <string.h>

#include "ctc/search/paths.h"
#include "ctc/search/scoring.h"

/* The frames between counts, and those that a count covers, which may be no fewer. With more, a
 * long input loses a word's rivals before its last count. Fewer take longer, and gain nothing. */
#define PERIOD 24
#define RECENT_FRAMES 28

/* How far to look back for the start of a word, where a script has no spaces. */
#define MOST_OLD_LABELS 64

#define NO_STEP (-1)

/* What has been read of a hypothesis. Texts are hashes. */
typedef struct {
    ctck_cursor cursor;
    uint64_t text, word; /* The recent words, and the open one or 0. */
    int32_t begin, end;  /* The open word's frames. */
} reading;

/* A label at its frames, which hypotheses share as they share its span. The step that ends a
 * hypothesis has no label. */
struct ctck_share_step {
    int32_t parent, span, node;
    int32_t begin, end;
    ctck_label_shares shares;
    double weight; /* Of the hypotheses that have it. */
    reading after;
};

struct ctck_share_word {
    uint64_t text;
    int32_t begin, end;
    int32_t step; /* That ends it. */
    bool earlier; /* It began before that. */
};

/* An entry of a hash table: the weight of a text, or of a word at its frames. */
struct ctck_share_sum {
    uint64_t text; /* 0 if the entry is free. */
    int32_t begin, end;
    double weight;
};

static uint64_t mix(uint64_t hash, uint64_t value) {
    return ((hash ^ hash >> 32) + value) * UINT64_C(0x9e3779b97f4a7c15) | 1;
}

/* A label that begins here or later is counted again. */
static int64_t first_recent_frame(const ctck_beam *beam) {
    return beam->watcher.next_frame - RECENT_FRAMES;
}

static ctck_label_shares *kept_shares(const ctck_beam *beam, int32_t node) {
    return (ctck_label_shares *)node_at(&beam->tree, node + 1) - 1;
}

static ctck_symbols symbols_at(const ctck_shares *s, int32_t node) {
    static const ctck_symbol last = LAST_SYMBOL;
    return node ? symbols_of(s->vocabulary, node_at(&s->beam->tree, node)->label)
                : (ctck_symbols){&last, &last + 1};
}

/* Appends a step, with the words that it ends. */
static ctck_status add_step(ctck_shares *s, const ctck_share_step *walked, int32_t parent) {
    const ctck_context *context = &s->beam->context;
    int32_t number = (int32_t)s->steps.count, begin = walked->begin;
    reading r = parent == NO_STEP ? (reading){0} : s->steps.items[parent].after;
    bool earlier = r.word;
    for (ctck_symbols token = symbols_at(s, walked->node); token.begin < token.end; token.begin++) {
        ctck_symbol symbols[MOST_SYMBOLS];
        for (int i = 0, count = read_symbol(&r.cursor, *token.begin, symbols); i < count; i++) {
            if (!(symbols[i] & BOUNDARY)) {
                r.begin = r.word ? r.begin : begin;
                r.end = walked->end;
                r.word = mix(r.word, symbols[i] & CODE);
            } else if (r.word) {
                TRY_APPEND(context, s->words,
                           (ctck_share_word){r.word, r.begin, r.end, number, earlier});
                r.text = begin >= first_recent_frame(s->beam) ? mix(r.text, r.word) : r.text;
                r.word = 0;
                earlier = false;
            }
        }
    }
    TRY_APPEND(
        context, s->steps,
        (ctck_share_step){parent, walked->span, walked->node, begin, walked->end, {1, 1}, 0, r});
    if (walked->span)
        span_at(s->beam, walked->span)->link.moved = number;
    return CTCK_OK;
}

/* Goes back past a boundary, a character and another boundary, which are the stages 0 to 2. So an
 * old word is whole, as a rival may have ended the same word later. */
static int next_stage(ctck_symbols token, int stage) {
    for (const ctck_symbol *at = token.end; at-- > token.begin && stage < 3;)
        stage += *at & ALONE ? 2 : (stage == 1) == !(*at & BOUNDARY);
    return stage;
}

/* Adds the steps of a hypothesis that no earlier one has. */
static ctck_status add_hypothesis(ctck_shares *s, int64_t slot) {
    const ctck_beam *beam = s->beam;
    int32_t node = beam->now.node[slot], number = 0, parent = NO_STEP, now = (int32_t)beam->frames;
    ctck_span span = last_span(best_path(&beam->now.paths[slot]));
    s->walked.count = 0;
    TRY(RESERVE(&beam->context, s->walked,
                RECENT_FRAMES + MOST_OLD_LABELS + 1)); /* A label takes a frame. */
    ctck_share_step *walked = s->walked.items;
    walked->span = walked->node = 0;
    walked->begin = now;
    walked++->end = now + 1;
    for (int stage = 0, old = 0; node_at(&beam->tree, node)->depth; walked++) {
        int32_t known = span.link.moved;
        if (number && known < s->steps.count && s->steps.items[known].span == number) {
            parent = known;
            break;
        }
        if (stage >= 3 || old == MOST_OLD_LABELS)
            break;
        walked->span = number;
        walked->node = node;
        walked->begin = span.begin;
        walked->end = span.end;
        if (span.begin < first_recent_frame(beam)) {
            stage = next_stage(symbols_at(s, node), stage);
            old++;
        }
        node = node_at(&beam->tree, node)->parent;
        number = span.link.parent;
        span = *span_at(beam, number);
    }
    for (; walked > s->walked.items; parent = (int32_t)s->steps.count - 1)
        TRY(add_step(s, --walked, parent));
    TRY_APPEND(&beam->context, s->last_steps, parent);
    return CTCK_OK;
}

static ctck_status clear_sums(ctck_shares *s, int64_t most) {
    int64_t size = 4;
    while (size < 2 * most)
        size *= 2;
    s->sums.count = 0;
    TRY(RESERVE(&s->beam->context, s->sums, size));
    s->sums.count = size;
    memset(s->sums.items, 0, (size_t)size * sizeof *s->sums.items);
    return CTCK_OK;
}

/* The entries of a text all lie between its first and the next free one. */
static ctck_share_sum *probe(const ctck_shares *s, uint64_t text, uint64_t turn) {
    return &s->sums.items[((text >> 32) + turn) & (uint64_t)(s->sums.count - 1)];
}

static double *sum_of(const ctck_shares *s, uint64_t text, int32_t begin, int32_t end) {
    for (uint64_t turn = 0;; turn++) {
        ctck_share_sum *sum = probe(s, text, turn);
        if (!sum->text)
            *sum = (ctck_share_sum){text, begin, end, 0};
        if (sum->text == text && sum->begin == begin && sum->end == end)
            return &sum->weight;
    }
}

/* Gives each step its weight. A text's is the root of its probability, as scores are too sure of
 * themselves. Its hypotheses divide that by their own. */
static ctck_status weigh_steps(ctck_shares *s, const double *scores) {
    int64_t count = s->beam->count;
    ctck_share_step *steps = s->steps.items;
    double best = -INFINITY, total = 0;
    for (int64_t slot = 0; slot < count; slot++)
        best = scores[slot] > best ? scores[slot] : best;
    TRY(clear_sums(s, count));
    for (int64_t slot = 0; slot < count; slot++) {
        ctck_share_step *last = &steps[s->last_steps.items[slot]];
        last->weight = scores[slot] > -INFINITY ? exp(scores[slot] - best) : 0;
        *sum_of(s, last->after.text | 1, 0, 0) += last->weight;
    }
    for (int64_t slot = 0; slot < count; slot++) {
        ctck_share_step *last = &steps[s->last_steps.items[slot]];
        if (last->weight > 0)
            last->weight /= sqrt(*sum_of(s, last->after.text | 1, 0, 0));
        total += last->weight;
    }
    for (int64_t slot = 0; slot < count && total > 0; slot++)
        steps[s->last_steps.items[slot]].weight /= total;
    for (int64_t i = s->steps.count; i--;)
        if (steps[i].parent != NO_STEP)
            steps[steps[i].parent].weight += steps[i].weight;
    return CTCK_OK;
}

static float share_of(const ctck_shares *s, const ctck_share_word *word) {
    int32_t middle = word->begin + (word->end - word->begin) / 2;
    double share = 0;
    const ctck_share_sum *sum;
    for (uint64_t turn = 0; (sum = probe(s, word->text, turn))->text; turn++)
        if (sum->text == word->text && sum->begin <= middle && middle < sum->end)
            share += sum->weight;
    return (float)share;
}

/* A token may hold one word twice, which is one vote. */
static bool repeats_in_step(const ctck_share_word *first, const ctck_share_word *word) {
    for (const ctck_share_word *at = word; at-- > first && at->step == word->step;)
        if (at->text == word->text && at->begin == word->begin)
            return true;
    return false;
}

ctck_status ctck_count_shares(ctck_shares *s, const double *scores) {
    s->steps.count = s->words.count = s->last_steps.count = 0;
    for (int64_t slot = 0; slot < s->beam->count; slot++)
        TRY(add_hypothesis(s, slot));
    TRY(weigh_steps(s, scores));
    TRY(clear_sums(s, s->words.count));
    for (int64_t i = 0; i < s->words.count; i++) {
        const ctck_share_word *word = &s->words.items[i];
        if (!repeats_in_step(s->words.items, word))
            *sum_of(s, word->text, word->begin, word->end) += s->steps.items[word->step].weight;
    }
    for (int64_t i = 0; i < s->words.count; i++) {
        const ctck_share_word *word = &s->words.items[i];
        ctck_share_step *step = &s->steps.items[word->step];
        float *least = word->earlier ? &step->shares.earlier : &step->shares.own;
        if (step->begin >= first_recent_frame(s->beam)) {
            float share = share_of(s, word);
            *least = share < *least ? share : *least;
        }
    }
    return CTCK_OK;
}

/* A node that lives now was made since the count before, or lived then. So each has been counted
 * by the time that its label is old. */
static bool count_and_keep(void *user) {
    ctck_shares *s = user;
    const ctck_beam *beam = s->beam;
    for (int64_t slot = 0; slot < beam->count; slot++)
        beam->spare[slot] =
            beam->now.total[slot] + (has_scorer(beam) ? scoring_at(beam, slot)->bonus : 0);
    if (ctck_count_shares(s, beam->spare) != CTCK_OK)
        return false;
    /* Of a node's steps, the best hypothesis's is written last. */
    for (int64_t i = s->steps.count; i--;) {
        const ctck_share_step *step = &s->steps.items[i];
        if (step->node && step->begin >= first_recent_frame(beam))
            *kept_shares(beam, step->node) = step->shares;
    }
    return true;
}

ctck_status ctck_keep_shares(ctck_shares *s, ctck_beam *beam, const ctck_vocabulary *vocabulary) {
    *s = (ctck_shares){.vocabulary = vocabulary, .beam = beam};
    ctck_watcher watcher = {count_and_keep, s, .period = PERIOD};
    return ctck_watch_beam(beam, watcher, sizeof(ctck_label_shares)) ? CTCK_OK
                                                                     : NO_MEMORY_FOR_TEXT();
}

void ctck_free_shares(ctck_shares *s, const ctck_context *context) {
    void *lists[] = {s->steps.items, s->words.items,    s->last_steps.items, s->walked.items,
                     s->sums.items,  s->by_label.items, s->least.items};
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
        ctck_release(context, lists[i]);
}

/* Fills `by_label`, with one more for the end. */
static void gather(ctck_shares *s, int64_t slot, const ctck_labelling *labelling) {
    int32_t step = s->last_steps.items[slot];
    for (int64_t i = labelling->count; i >= 0; i--) {
        if (step != NO_STEP && s->steps.items[step].begin >= first_recent_frame(s->beam)) {
            s->by_label.items[i] = s->steps.items[step].shares;
            step = s->steps.items[step].parent;
        } else {
            s->by_label.items[i] = *kept_shares(s->beam, labelling->items[i].node);
        }
    }
}

/* Fills `least`: for each label, the least share of the words whose characters it writes. */
static void spread(ctck_shares *s, const ctck_labelling *labelling) {
    float *least = s->least.items;
    ctck_cursor cursor = {0};
    ctck_range word = {0};
    for (int64_t i = 0; i <= labelling->count; i++) {
        least[i] = 1;
        ctck_symbols token = symbols_at(s, i < labelling->count ? labelling->items[i].node : 0);
        for (; token.begin < token.end; token.begin++) {
            ctck_symbol symbols[MOST_SYMBOLS];
            for (int m = 0, count = read_symbol(&cursor, *token.begin, symbols); m < count; m++) {
                if (!(symbols[m] & BOUNDARY)) {
                    word = (ctck_range){word.end ? word.begin : i, i + 1};
                    continue;
                }
                ctck_label_shares both = s->by_label.items[i];
                float share = word.begin < i ? both.earlier : both.own;
                for (; word.begin < word.end; word.begin++)
                    least[word.begin] = share < least[word.begin] ? share : least[word.begin];
                word = (ctck_range){0};
            }
        }
    }
}

ctck_status ctck_apply_shares(ctck_shares *s, int64_t slot, const ctck_labelling *labelling,
                              ctck_transcript *t) {
    TRY(RESERVE(&s->beam->context, s->by_label, labelling->count + 1));
    TRY(RESERVE(&s->beam->context, s->least, labelling->count + 1));
    gather(s, slot, labelling);
    spread(s, labelling);
    /* A lexicon's word, or one with punctuation beside Han, may be several of those counted. */
    for (int64_t i = 0; i < t->word_count; i++) {
        float share = 1;
        for (int64_t label = t->words[i].first_label; label < t->words[i].end_label; label++)
            share = s->least.items[label] < share ? s->least.items[label] : share;
        ((double *)t->word_confidences)[i] *= share;
    }
    return CTCK_OK;
}
