/* On any run of frames, a path spells some substring of the target. Where the model mishears, no
 * substring fits the frames without regret, and a small search finds the least that any has. The
 * sum over runs that do not overlap holds for every path, wherever in the target it is. */
#include "ctc/align/substrings.h"

#include <string.h>

/* A hash shifts each label out after this many more. */
#define HASH_SHIFT 6
#define HASHED_LABELS (64 / HASH_SHIFT + 1)
#define FILTER_BITS_PER_LABEL 64

#define CONTEXT_FRAMES 32 /* A run has these on each side of its rises. */
#define LONGEST_RUN 192
#define LARGEST_PROOF 24 /* In nats, for one run. */

#define MOST_PREFIXES 128
#define MOST_CHOICES 32
#define SLOT_BITS 9

/* The cost of one step of the search, in the units of frame_cost. */
#define STEP_COST 6

#define SCRAMBLE UINT64_C(0x9E3779B97F4A7C15)

/* A bit for the hash of each substring. One that is set by chance only weakens the bound. */
typedef struct {
    uint64_t *bits;
    int shift;
} filter;

/* The paths that have spelled labels with one hash, and are in one column. */
typedef struct {
    uint64_t hash;
    int64_t column;
    double regret;
} prefix;

typedef struct {
    prefix items[MOST_PREFIXES];
    int count;
    uint8_t slots[1 << SLOT_BITS]; /* One more than an item's index, or 0. */
} prefix_set;

typedef struct {
    int64_t column;
    double regret;
} choice;

typedef struct {
    const ctck_align_item *item;
    filter filter;
    double limit; /* The search leaves out the paths with this much regret. */
    double spent;
} search;

static uint64_t extended(uint64_t hash, int64_t column) {
    uint64_t key = (uint64_t)(column + 1) * SCRAMBLE;
    return (hash << HASH_SHIFT) + (key ^ key >> 32);
}

static uint64_t bit_of(filter f, uint64_t hash) {
    return (hash ^ hash >> 29) * SCRAMBLE >> f.shift;
}

static bool may_hold(filter f, uint64_t hash) {
    uint64_t bit = bit_of(f, hash);
    return f.bits[bit / 64] >> bit % 64 & 1;
}

static filter filter_of(const ctck_target *target, void *memory, size_t bytes) {
    uint64_t most = (uint64_t)min64(8 * (int64_t)bytes, 2 * FILTER_BITS_PER_LABEL * target->labels);
    filter f = {memory, __builtin_clzll(most) + 1};
    memset(memory, 0, (size_t)1 << (64 - f.shift - 3));
    for (int64_t first = 0; first < target->labels; first++) {
        uint64_t hash = 0;
        for (int64_t i = first; i < min64(first + HASHED_LABELS, target->labels); i++) {
            hash = extended(hash, target->label_columns[i]);
            uint64_t bit = bit_of(f, hash);
            f.bits[bit / 64] |= UINT64_C(1) << bit % 64;
        }
    }
    return f;
}

/* False if the set is full. */
static bool add(prefix_set *set, prefix p) {
    size_t slot = (p.hash + (uint64_t)p.column) * SCRAMBLE >> (64 - SLOT_BITS);
    for (; set->slots[slot]; slot = (slot + 1) % sizeof set->slots) {
        prefix *same = &set->items[set->slots[slot] - 1];
        if (same->hash == p.hash && same->column == p.column) {
            same->regret = p.regret < same->regret ? p.regret : same->regret;
            return true;
        }
    }
    if (set->count == MOST_PREFIXES)
        return false;
    set->items[set->count++] = p;
    set->slots[slot] = (uint8_t)set->count;
    return true;
}

/* Lists a frame's columns below the limit, the best first. It lowers the limit if they are many. */
static int list_choices(search *s, const double *regrets, choice choices[MOST_CHOICES + 1]) {
    int count = 0;
    for (int64_t column = 0; column < s->item->target.columns.count; column++) {
        double regret = -regrets[column * s->item->kernels->group];
        if (regret >= s->limit)
            continue;
        int place = count++;
        for (; place && choices[place - 1].regret > regret; place--)
            choices[place] = choices[place - 1];
        choices[place] = (choice){column, regret};
        if (count > MOST_CHOICES)
            s->limit = choices[--count].regret;
    }
    s->spent += (double)s->item->target.columns.count + STEP_COST * count;
    return count;
}

/* Moves the prefixes over one frame. False if they become too many. */
static bool advance(search *s, const prefix_set *from, const choice *choices, int count,
                    prefix_set *to) {
    to->count = 0;
    memset(to->slots, 0, sizeof to->slots);
    for (const prefix *p = from->items; p < from->items + from->count; p++) {
        for (const choice *c = choices; c < choices + count && p->regret + c->regret < s->limit;
             c++) {
            bool starts = (s->item->keeps_repeats || c->column != p->column) &&
                          c->column != s->item->target.blank_column;
            prefix next = {starts ? extended(p->hash, c->column) : p->hash, c->column,
                           p->regret + c->regret};
            s->spent += STEP_COST;
            if ((!starts || may_hold(s->filter, next.hash)) && !add(to, next))
                return false;
        }
    }
    return true;
}

/* No more than the regret of any substring on these frames, nor than the limit. */
static double least_regret_on(search *s, ctck_range run) {
    const ctck_align_item *a = s->item;
    prefix_set sets[2], *from = sets, *to = sets + 1;
    from->items[0] = (prefix){0, a->target.blank_column, 0};
    from->count = 1;
    for (int64_t first = run.begin; first < run.end && from->count; first += a->kernels->group) {
        ctck_range frames = {first, min64(first + a->kernels->group, run.end)};
        const double *regrets = ctck_regrets_of(a, a->target.columns, frames);
        for (int64_t frame = 0; frame < length_of(frames); frame++) {
            choice choices[MOST_CHOICES + 1];
            int count = list_choices(s, regrets + frame, choices);
            while (!advance(s, from, choices, count, to))
                s->limit = larger(0.8 * s->limit - 0.5, 0);
            to = from;
            from = sets + (from == sets);
        }
    }
    double least = s->limit;
    for (int i = 0; i < from->count; i++)
        least = fmin(least, from->items[i].regret);
    return least;
}

/* The last run of frames before `end` in which the beam's regret rose, and by how much it did. */
static ctck_range run_before(const ctck_align_item *a, const float *rises, int64_t end,
                             double *rise) {
    int64_t group = a->kernels->group, begin = round_up(end, group);
    while (begin > 0 && rises[begin / group - 1] < 0.1F)
        begin -= group;
    end = min64(end, begin + CONTEXT_FRAMES);
    *rise = 0;
    for (int64_t calm = 0; begin > 0 && calm < CONTEXT_FRAMES && end - begin < LONGEST_RUN;) {
        begin -= group;
        *rise += rises[begin / group];
        calm = rises[begin / group] < 0.1F ? calm + group : 0;
    }
    return (ctck_range){begin, end};
}

void ctck_bound_by_substrings(const ctck_align_item *a, const float *rises, double allowed,
                              void *memory, size_t bytes, ctck_align_bounds *bounds) {
    if ((int64_t)bytes < a->target.labels)
        return;
    search s = {a, .filter = filter_of(&a->target, memory, bytes)};
    int64_t step = a->reader.frames / bounds->step_frames;
    double to_come = 0;
    /* The later a run is, the more rows it helps. */
    for (ctck_range run = {a->reader.frames, 0};
         run.begin > 0 && s.spent < allowed && !ctck_team_poll(a->team);) {
        run = run_before(a, rises, run.begin, &s.limit);
        for (; step >= 0 && (step + 1) * bounds->step_frames > run.begin; step--)
            bounds->most_regret[step] -= to_come;
        s.limit = fmin(s.limit, LARGEST_PROOF);
        to_come += least_regret_on(&s, run);
    }
    for (; step >= 0; step--)
        bounds->most_regret[step] -= to_come;
}
