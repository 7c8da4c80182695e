#include "find/regrets.h"

#define PIECES_PER_TASK 16

static const ctck_beside no_path = {INFINITY, INFINITY, NO_CLASS};

typedef struct {
    const ctck_regrets *regrets;
    const ctck_query *query;
    const ctck_beam_kernels *kernels;
    ctck_team *team;
    char *scratch;
    ctck_first_bad *bad;
} job;

static void offer(ctck_beside *paths, double regret, int32_t class) {
    if (class == paths->class)
        paths->least = smaller(paths->least, regret);
    else if (regret < paths->least)
        *paths = (ctck_beside){regret, paths->least, class};
    else
        paths->other = smaller(paths->other, regret);
}

size_t ctck_regret_scratch_bytes(int64_t classes) {
    return size_aligned(size_times(sizeof(double) + sizeof(int32_t), round_up(classes, MAX_LANES)));
}

/* So far the bounds count only the frame's own class. */
static void measure_frame(const job *j, int64_t t, const ctck_summary *summary, double *logs) {
    const ctck_frames *whole = &j->regrets->reader.whole;
    int32_t *listed = (int32_t *)(logs + round_up(whole->classes, MAX_LANES));
    int32_t best = summary->best;
    int64_t count = 1;
    if (summary->max > -INFINITY) {
        j->kernels->take_logs(rows_from(whole->scores, t), whole->classes, whole->kind,
                              summary->max, logs);
        /* The nat to spare is far more than the kernel's rounding. */
        count = j->kernels->classes_above(logs, whole->classes, -j->query->most_budget - 1, listed);
    } else { /* No class is possible, which is taken for silence. */
        best = listed[0] = (int32_t)j->query->vocabulary->blank;
    }
    ctck_frame_regrets *frame = &j->regrets->frames[t];
    *frame = (ctck_frame_regrets){summary->max,       {INFINITY, INFINITY, INFINITY},
                                  INFINITY,           {0, INFINITY, best},
                                  .opening = no_path, .closing = no_path};
    for (int64_t i = 0; i < count; i++) {
        ctck_class_effect effect = j->query->classes.items[listed[i]];
        double regret = regret_of(j->regrets, t, listed[i]);
        offer(&frame->any, regret, listed[i]);
        if (effect.filler != NO_FILLER)
            frame->fillers[effect.filler] = smaller(frame->fillers[effect.filler], regret);
        if (effect.filler != SILENT)
            frame->sounding = smaller(frame->sounding, regret);
        if (effect.opens)
            offer(&frame->opening, regret, listed[i]);
        if (effect.closes)
            offer(&frame->closing, regret, listed[i]);
    }
}

static void measure_pieces(void *argument, int64_t index, int64_t worker) {
    const job *j = argument;
    const ctck_reader *reader = &j->regrets->reader;
    void *scratch = j->scratch + (size_t)worker * ctck_regret_scratch_bytes(reader->whole.classes);
    ctck_summary summaries[PIECE_FRAMES];
    int64_t end = min64((index + 1) * PIECES_PER_TASK * reader->piece, reader->frames);
    for (int64_t first = index * PIECES_PER_TASK * reader->piece;
         first < end && !ctck_team_poll(j->team); first += reader->piece) {
        int64_t count = ctck_read_piece(reader, first, summaries);
        if (count < 0) {
            ctck_note_bad_number(j->bad, 0, first - 1 - count);
            return;
        }
        for (int64_t i = 0; i < count; i++)
            measure_frame(j, first + i, &summaries[i], scratch);
    }
}

static void close_by_best_classes(ctck_frame_regrets *frames, ctck_range which) {
    for (int64_t t = which.begin; t < which.end; t++)
        if (frames[t].starts_afresh)
            offer(&frames[t].closing, 0, frames[t].any.class);
}

/* Han, a space or punctuation may be split over several tokens, of which none is a bound by itself.
 * This finds such bounds where the best classes write them. */
static void follow_best_classes(ctck_frame_regrets *frames, int64_t count,
                                const ctck_vocabulary *vocabulary) {
    ctck_cursor cursor = {0};
    bool in_word = false;
    int64_t since = 0; /* No label from this frame on has given a letter or a boundary yet. */
    for (int64_t t = 0; t < count; t++) {
        int32_t best = frames[t].any.class;
        ctck_symbols token = symbols_of(vocabulary, best);
        for (; best != frames[t - 1].any.class && token.begin < token.end; token.begin++) {
            ctck_symbol symbols[MOST_SYMBOLS];
            cursor.after = IN_WORD;
            for (int i = 0, n = read_symbol(&cursor, *token.begin, symbols); i < n; i++) {
                if (symbols[i] & PUNCTUATION)
                    continue;
                in_word = !(symbols[i] & BOUNDARY);
                if (!in_word)
                    close_by_best_classes(frames, (ctck_range){since, t + 1});
                since = t + 1;
            }
        }
        frames[t + 1].starts_afresh = !cursor.count && frames[t + 1].any.class != best;
        if (!in_word && !cursor.count)
            offer(&frames[t].opening, 0, best);
    }
    if (!cursor.count)
        close_by_best_classes(frames, (ctck_range){since, count});
}

/* Silence and punctuation may lie between a word and its bound. */
static double regret_between(const ctck_frame_regrets *frame) {
    return smaller(frame->fillers[SILENT], frame->fillers[PUNCTUATES]);
}

void ctck_measure_regrets(const ctck_regrets *regrets, const ctck_query *query, ctck_isa isa,
                          ctck_team *team, int64_t workers, char *scratch, ctck_first_bad *bad) {
    job j = {regrets, query, ctck_kernels_for(isa, sizeof(double))->beam, team, scratch, bad};
    int64_t count = regrets->reader.frames;
    ctck_team_for(team, ceil_div(count, PIECES_PER_TASK * regrets->reader.piece), workers,
                  measure_pieces, &j);
    if (ctck_team_cancelled(team) || bad->inverted_place)
        return;
    ctck_frame_regrets *frames = regrets->frames;
    ctck_beside end = {0, 0, NO_CLASS};
    frames[-1] = frames[count] = (ctck_frame_regrets){.any = end, .opening = end, .closing = end};
    if (query->splits_characters)
        follow_best_classes(frames, count, query->vocabulary);
    for (int64_t t = 0; t < count; t++)
        offer(&frames[t].opening, frames[t - 1].opening.least + regret_between(&frames[t]),
              NO_CLASS);
    for (int64_t t = count - 1; t >= 0; t--)
        offer(&frames[t].closing, frames[t + 1].closing.least + regret_between(&frames[t]),
              NO_CLASS);
}
