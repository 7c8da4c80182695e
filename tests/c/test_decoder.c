/* Decoders, through the public interface, and the bounds that the search has of them. */
#include <math.h>
#include <pthread.h>
#include <string.h>

#include "ctc/search/bounds.h"
#include "failures.h"

enum { MOST_TOKENS = 12, MOST_LABELS = 14, FRAMES = 40, WIDTH = 6 };

typedef struct {
    const char *tokens[MOST_TOKENS], *words[6], *hotwords[4], *lexicon;
} language;

/* Each way to bound words, with the tokens that are hardest on a scorer's bounds. */
static const language languages[] = {
    {{"", "|", "a", "b", "'", "<unk>"},
     {"a", "ab", "ba", "a'b", "bbb"},
     {"a", "ab a", "b'a", "a a"},
     "a\nbb\na'b\nX ' a |\nY a | b\nZ b b"},
    {{"", "▁", "▁a", "▁ab", "a", "b", "ba", "."},
     {"a", "ab", "bab", "aa"},
     {"ab", "a b"},
     "a\nbab\n.."},
    {{"", "▁a", "a", "b", "ab▁", "b▁b▁a", "a.", ".b"},
     {"a", "ab", "bb", "a.b"},
     {"ab", "a a", "abb b"},
     "a\nab\nbb\nb"},
    {{"", "a", "##a", "##b", "b", "中", "文"},
     {"a", "ab", "中", "ba"},
     {"中文", "ab"},
     "中文\nab\n中"},
    {{"", "▁a", "a", "中", "中文", "，", "<0xE6>", "<0x96>", "<0x87>", "<0x20>"},
     {"a", "中", "文", "aa"},
     {"文", "中文 a"},
     "中文\n文中文\n文\naa"},
    {{"", "a", "b", "中", "文", "，", "“", "'", " "},
     {"a", "a'b", "中", "ab", "文"},
     {"a中", "中文 b", "a'b", "文"},
     "a中\n中b\n中文\na'b\nab\n文\n，"},
    {{"", "▁", "▁A", "▁AB'", "'B", "BA", "B", "▁中", "中B", "▁'A", ".▁", "A"},
     {"a", "ab'b", "aba", "中", "bb"},
     {"ab'b a", "a aba", "中b", "bab"},
     "a\nab'b\naba\n中b\nX ▁A ▁A BA\nY ▁中 ▁A\nZ ▁ 'B"},
    {{"", "N", "G", "NG", "@"},
     {"N", "NG", "G"},
     {"N G", "NG"},
     "G N G\nN NG\nNG NG\ne @ N\nn N N"},
};
#define LANGUAGES (int)(sizeof languages / sizeof *languages)

static int count_of(const char *const *strings, int most) {
    int count = 0;
    while (count < most && strings[count])
        count++;
    return count;
}

/* A bigram with random numbers, and with back-offs on both sides of 0. */
static ctck_ngram_model *random_model(const char *const *words, int count) {
    char text[8192], *at = text;
    at += sprintf(at,
                  "\\data\\\nngram 1=%d\nngram 2=%d\n\\1-grams:\n-1 <s> 0\n-1 </s> 0\n%f <unk> 0\n",
                  count + 3, count, -9 * random_unit());
    for (int i = 0; i < count; i++)
        at += sprintf(at, "%f %s %f\n", -3 * random_unit(), words[i], random_unit() - 0.7);
    at += sprintf(at, "\\2-grams:\n");
    for (int i = 0; i < count; i++)
        at += sprintf(at, "%f %s %s\n", -random_unit(), words[i], words[random_below(count)]);
    at += sprintf(at, "\\end\\\n");
    ctck_ngram_model *model;
    CHECK_OK(ctck_ngram_load_memory(NULL, text, (size_t)(at - text), &model));
    return model;
}

typedef struct {
    int classes;
    ctck_vocabulary *vocabulary;
    ctck_ngram_model *model;
    double lm_weight, word_bonus, unknown_penalty, partial_word_penalty, weights[4];
    ctck_decoder_options options;
} setting;

enum { WORD_MODEL = 1, TOKEN_MODEL = 2, LEXICON = 4, HOTWORDS = 8, ALL_PARTS = 16, VERBATIM = 32 };

static bool is_possible(int parts) { return !(parts & WORD_MODEL && parts & TOKEN_MODEL); }

static void set_up(setting *s, const language *l, int parts) {
    *s = (setting){.classes = count_of(l->tokens, MOST_TOKENS)};
    ctck_vocabulary_options reading = {sizeof reading, .verbatim = parts & VERBATIM};
    CHECK_OK(ctck_vocabulary_create(NULL, &reading, l->tokens, s->classes, &s->vocabulary));
    if (parts & (WORD_MODEL | TOKEN_MODEL))
        s->model = parts & WORD_MODEL ? random_model(l->words, count_of(l->words, 6))
                                      : random_model(l->tokens + 1, s->classes - 2);
    for (int i = 0; i < 4; i++)
        s->weights[i] = 12 * random_unit() - 3;
    s->lm_weight = RANDOM_OF(0, 0.5, 2);
    s->word_bonus = RANDOM_OF(-2, 0, 3);
    s->unknown_penalty = RANDOM_OF(-1, 0, 0.7);
    s->partial_word_penalty = RANDOM_OF(0, 0, -4);
    s->options = (ctck_decoder_options){
        .size = sizeof s->options,
        .lm = s->model,
        .lm_unit = parts & TOKEN_MODEL ? CTCK_LM_TOKEN : CTCK_LM_WORD,
        .lm_weight = &s->lm_weight,
        .word_bonus = &s->word_bonus,
        .unknown_penalty = &s->unknown_penalty,
        .partial_word_penalty = &s->partial_word_penalty,
        .lexicon = parts & LEXICON ? l->lexicon : NULL,
        .hotwords = l->hotwords,
        .hotword_count = parts & HOTWORDS ? count_of(l->hotwords, 4) : 0,
        .hotword_weights = s->weights,
        .unigrams = parts & WORD_MODEL && random_below(2) ? l->words[random_below(3)] : NULL,
        .extra_words = random_below(2) ? l->hotwords[random_below(2)] : NULL,
        .unknown_unit = !random_below(3),
        .no_sentence_boundaries = !random_below(4)};
}

static void tear_down(setting *s) {
    ctck_ngram_destroy(s->model);
    ctck_vocabulary_destroy(s->vocabulary);
    free_guarded();
}

/* The bound that the search uses, by label as well as by prefix. */
static double bound_by_label(const ctck_scorer *scorer, const void *state, int32_t label) {
    const ctck_bounded_scorer *bounded = ctck_bounded_scorer_of(scorer);
    CHECK(bounded, "the search would not find its bounds");
    ctck_bound terms[MOST_BOUND_PARTS][2];
    bounded->bound_prefix(scorer->user, state, terms);
    double bound = 0;
    for (int part = 0; part < bounded->parts; part++) {
        ctck_bound term = bound_at(&bounded->labels[part], label);
        ctck_bound prefix = terms[part][(term.features & APART) != 0];
        CHECK(prefix.unmatched <= prefix.matched && term.unmatched <= term.matched, "part %d",
              part);
        prefix.features |= APART;
        bound += bound_between(prefix, term);
    }
    return bound;
}

/* Takes random labels. At each step, every label's bonus is within its bound; and at the end, the
 * transcript takes back exactly what the scorer gave. */
static void walk(const setting *s, const ctck_decoder *decoder, void *state, void *next) {
    const ctck_scorer *scorer = ctck_decoder_scorer(decoder);
    int32_t labels[MOST_LABELS], count = 0;
    double total = 0;
    scorer->start(scorer->user, state);
    for (int64_t steps = random_below(MOST_LABELS); steps--;) {
        for (int32_t label = 1; label < s->classes; label++) {
            bool apart = scorer->is_apart(scorer->user, label);
            double bound = (apart ? scorer->bound_apart : scorer->bound)(scorer->user, state);
            double bonus = scorer->extend(scorer->user, state, label, next);
            if (scorer->look_ahead && bonus > -INFINITY)
                bonus += scorer->look_ahead(scorer->user, next);
            CHECK(bonus <= bound + 1e-10, "label %d earns %g, past %g", label, bonus, bound);
            bound = bound_by_label(scorer, state, label);
            CHECK(bonus <= bound, "%d earns %g, past its own bound of %g", label, bonus, bound);
        }
        labels[count] = 1 + (int32_t)random_below(s->classes - 1);
        double bonus = scorer->extend(scorer->user, state, labels[count], next);
        if (bonus > -INFINITY) {
            memcpy(state, next, scorer->state_bytes);
            total += bonus;
            count++;
        }
    }
    ctck_array array = ctck_array_1d(labels, CTCK_INT32, count);
    ctck_transcript *so_far, *whole;
    double ended = total + scorer->finish(scorer->user, state);
    CHECK_OK(ctck_decoder_transcribe(NULL, decoder, &array, total - 5, 0, &so_far));
    CHECK(fabs(so_far->acoustic_score + 5) < 1e-9, "%g", so_far->acoustic_score);
    if (ended > -INFINITY) {
        CHECK_OK(ctck_decoder_transcribe(NULL, decoder, &array, ended - 5, 1, &whole));
        CHECK(fabs(whole->acoustic_score + 5) + fabs(whole->score - so_far->score) < 1e-9 &&
                  !strcmp(whole->text, so_far->text),
              "\"%s\" and \"%s\"", whole->text, so_far->text);
        for (const ctck_word *w = whole->words; w < whole->words + whole->word_count; w++)
            CHECK(*w->text && strstr(whole->text, w->text) && w->first_label >= 0 &&
                      w->first_label < w->end_label && w->end_label <= count,
                  "\"%s\" in \"%s\"", w->text, whole->text);
        ctck_transcript_destroy(whole);
    }
    ctck_transcript_destroy(so_far);
}

typedef struct {
    int32_t labels[WIDTH][FRAMES], lengths[WIDTH];
    double scores[WIDTH];
} result;

static void search(ctck_search_options options, const ctck_scorer *scorer, const ctck_array *scores,
                   result *r) {
    memset(r, 0, sizeof *r);
    ctck_array labels = ctck_array_3d(r->labels, CTCK_INT32, 1, WIDTH, FRAMES),
               lengths = ctck_array_2d(r->lengths, CTCK_INT32, 1, WIDTH),
               totals = ctck_array_2d(r->scores, CTCK_FLOAT64, 1, WIDTH);
    options.scorer = scorer;
    CHECK_OK(ctck_beam_search(
        NULL, &options, scores, NULL,
        &(ctck_hypotheses){sizeof(ctck_hypotheses), &labels, &lengths, .scores = &totals}));
}

static void bounds_change_no_result(const setting *s, const ctck_decoder *decoder) {
    float logits[FRAMES * MOST_TOKENS];
    for (int i = 0; i < FRAMES * s->classes; i++)
        logits[i] = (float)(4 * random_normal());
    ctck_array scores = ctck_array_3d(logits, CTCK_FLOAT32, 1, FRAMES, s->classes);
    ctck_scorer unbounded = *ctck_decoder_scorer(decoder);
    unbounded.bound = unbounded.bound_apart = NULL;
    unbounded.is_apart = NULL;
    result with, without;
    const int64_t silence = 1;
    ctck_search_options options = {sizeof options, .beam_width = WIDTH, .beam_threshold = 6};
    options.min_log_prob = RANDOM_OF(0, 0, -5);
    options.blank_penalty = RANDOM_OF(0, 0, -2, 3);
    options.best_path = !random_below(3);
    if (!random_below(3)) {
        options.silence = &silence;
        options.silence_score = RANDOM_OF(-1, 4);
        options.merge_silences = (int32_t)random_below(2);
    }
    search(options, ctck_decoder_scorer(decoder), &scores, &with);
    search(options, &unbounded, &scores, &without);
    CHECK(!memcmp(with.labels, without.labels, sizeof with.labels), "other labels");
    for (int path = 0; path < WIDTH; path++)
        CHECK(with.scores[path] == without.scores[path], "path %d", path);
}

static void bounds_hold(const setting *s, const ctck_decoder *decoder) {
    int64_t bytes = (int64_t)ctck_decoder_scorer(decoder)->state_bytes;
    void *state = guarded(bytes), *next = guarded(bytes);
    for (int i = 0; i < 30; i++)
        walk(s, decoder, state, next);
    bounds_change_no_result(s, decoder);
}

static bool same_transcript(const ctck_transcript *a, const ctck_transcript *b) {
    size_t words = (size_t)a->word_count;
    return !strcmp(a->text, b->text) && a->score == b->score && a->word_count == b->word_count &&
           !memcmp(a->word_spans, b->word_spans, words * sizeof *a->word_spans) &&
           !memcmp(a->word_confidences, b->word_confidences, words * sizeof(double));
}

/* It comes from a decoder with the default weights and another hotword, in two steps. */
static void a_derived_decoder_gives_the_same(const setting *s, const ctck_decoder *afresh) {
    ctck_decoder_options other = s->options;
    other.lm_weight = other.word_bonus = other.unknown_penalty = other.hotword_weights = NULL;
    other.hotword_count = 1;
    ctck_decoder_options hotwords = {sizeof hotwords, .hotwords = s->options.hotwords,
                                     .hotword_count = s->options.hotword_count,
                                     .hotword_weights = s->weights, .lm_weight = &s->lm_weight};
    ctck_decoder_options weights = {sizeof weights, .word_bonus = &s->word_bonus,
                                    .unknown_penalty = &s->unknown_penalty};
    ctck_decoder *first, *second, *third;
    CHECK_OK(ctck_decoder_create(NULL, &other, s->vocabulary, &first));
    CHECK_OK(ctck_decoder_derive(NULL, &hotwords, first, &second));
    CHECK_OK(ctck_decoder_derive(NULL, &weights, second, &third));
    ctck_decoder_destroy(second);
    ctck_decoder_destroy(first);

    float logits[FRAMES * MOST_TOKENS];
    for (int i = 0; i < FRAMES * s->classes; i++)
        logits[i] = (float)(4 * random_normal());
    ctck_array scores = ctck_array_2d(logits, CTCK_FLOAT32, FRAMES, s->classes);
    ctck_search_options narrow = {sizeof narrow, .beam_width = WIDTH};
    ctck_transcript *a, *b;
    CHECK_OK(ctck_decoder_decode(NULL, &narrow, afresh, &scores, &a));
    CHECK_OK(ctck_decoder_decode(NULL, &narrow, third, &scores, &b));
    CHECK(same_transcript(a, b), "\"%s\" and \"%s\"", a->text, b->text);
    ctck_transcript_destroy(a);
    ctck_transcript_destroy(b);
    ctck_decoder_destroy(third);
}

static void the_scorer_keeps_its_contract(const language *l, int parts) {
    setting s;
    ctck_decoder *decoder;
    set_up(&s, l, parts);
    ctck_status status = ctck_decoder_create(NULL, &s.options, s.vocabulary, &decoder);
    CHECK(status == CTCK_OK, "%s: %s", l->tokens[2], ctck_error_message());
    bounds_hold(&s, decoder);
    a_derived_decoder_gives_the_same(&s, decoder);
    ctck_decoder_destroy(decoder);
    tear_down(&s);
}

/* Spellings that all end in the delimiter can mostly be read in one way, and others in many. */
static void write_literal_lexicon(const language *l, char *at) {
    bool delimited = random_below(2);
    for (int64_t lines = 1 + random_below(8); lines--;) {
        at += sprintf(at, "%s", random_below(4) ? l->words[random_below(5)] : "unknown");
        for (int64_t tokens = 1 + random_below(3); tokens--;)
            at += sprintf(at, " %s", l->tokens[1 + delimited + random_below(4)]);
        at += sprintf(at, delimited ? " |\n" : "\n");
    }
}

static void a_literal_scorer_keeps_its_contract(int parts) {
    setting s;
    char lexicon[512];
    double fragment_bonus = RANDOM_OF(-3, 0, 5);
    set_up(&s, &languages[0], parts);
    s.options.literal = 1;
    s.options.unigrams = s.options.extra_words = NULL;
    if (parts & LEXICON) {
        write_literal_lexicon(&languages[0], lexicon);
        s.options.lexicon = lexicon;
        s.options.optional_delimiter = (int32_t)random_below(2);
        s.options.fragment_word = random_below(3) ? NULL : random_below(2) ? "ab" : "unknown";
        s.options.fragment_bonus = &fragment_bonus;
    }
    ctck_decoder *decoder;
    CHECK_OK(ctck_decoder_create(NULL, &s.options, s.vocabulary, &decoder));
    bounds_hold(&s, decoder);
    ctck_decoder_destroy(decoder);
    tear_down(&s);
}

/* No other label may be tried for a hotword's sake: one loose bound costs thousands of tries. */
static void hotwords_bound_each_label(void) {
    const char *tokens[] = {"", "▁ca", "▁cattle", "▁dog", "t", "ttle", "s"}, *hotword = "cattle";
    ctck_vocabulary *vocabulary;
    ctck_decoder *decoder;
    CHECK_OK(ctck_vocabulary_create(NULL, NULL, tokens, 7, &vocabulary));
    ctck_decoder_options options = {sizeof options, .hotwords = &hotword, .hotword_count = 1};
    CHECK_OK(ctck_decoder_create(NULL, &options, vocabulary, &decoder));
    const ctck_scorer *scorer = ctck_decoder_scorer(decoder);
    int64_t bytes = (int64_t)scorer->state_bytes;
    void *start = guarded(bytes), *state = guarded(bytes), *next = guarded(bytes);
    scorer->start(scorer->user, start);
    for (int32_t first = 1; first <= 3; first++) {
        scorer->extend(scorer->user, start, first, state);
        for (int32_t label = 1; label < 7; label++) {
            double bonus = scorer->extend(scorer->user, state, label, next);
            double bound = bound_by_label(scorer, state, label);
            CHECK(fabs(bound - bonus) < 1e-5, "%d, %d: %g for %g", first, label, bound, bonus);
        }
    }
    ctck_decoder_destroy(decoder);
    ctck_vocabulary_destroy(vocabulary);
    free_guarded();
}

static ctck_status use_everything(const ctck_context *context, const void *argument) {
    const setting *s = argument;
    ctck_decoder *decoder = NULL, *derived = NULL;
    ctck_transcript *scored = NULL, *decoded = NULL;
    ctck_decoder_options changes = {sizeof changes, .hotwords = languages[0].hotwords,
                                    .hotword_count = 2};
    ctck_array scores = ctck_array_2d((float[3 *MOST_TOKENS]){0}, CTCK_FLOAT32, 3, s->classes);
    int32_t labels[40];
    int64_t count = 0;
    CHECK_OK(ctck_vocabulary_encode(NULL, s->vocabulary, "A'B a'b a'b a'b a'b 'a a'b", labels, 40,
                                    &count));
    ctck_array array = ctck_array_1d(labels, CTCK_INT32, count);
    ctck_status status = ctck_decoder_create(context, &s->options, s->vocabulary, &decoder);
    if (status == CTCK_OK)
        status = ctck_decoder_transcribe(context, decoder, &array, 0, 1, &scored);
    if (status == CTCK_OK)
        CHECK(scored->word_count == 7, "%s", scored->text);
    if (status == CTCK_OK)
        status = ctck_decoder_derive(context, &changes, decoder, &derived);
    ctck_decoder_destroy(decoder);
    if (status == CTCK_OK)
        status = ctck_decoder_decode(context, NULL, derived, &scores, &decoded);
    ctck_transcript_destroy(scored);
    ctck_transcript_destroy(decoded);
    ctck_decoder_destroy(derived);
    return status;
}

static void each_allocation_fails_in_turn(int parts) {
    setting s;
    set_up(&s, &languages[0], parts);
    fail_each_allocation(use_everything, &s);
    tear_down(&s);
}

/* The bonus for "a", a word that the model lacks, and whose lm term is therefore log10 -7. */
static double bonus_with(ctck_decoder_options options) {
    ctck_vocabulary *vocabulary;
    ctck_ngram_model *model;
    ctck_decoder *decoder;
    static const char arpa[] = "\\data\\\nngram 1=1\n\\1-grams:\n-1 bb\n\\end\\\n";
    CHECK_OK(
        ctck_vocabulary_create(NULL, NULL, (const char *[]){"", "|", "a", "b"}, 4, &vocabulary));
    CHECK_OK(ctck_ngram_load_memory(NULL, arpa, sizeof arpa - 1, &model));
    options.size = sizeof options;
    options.lm = model;
    CHECK_OK(ctck_decoder_create(NULL, &options, vocabulary, &decoder));
    const ctck_scorer *scorer = ctck_decoder_scorer(decoder);
    void *state = guarded((int64_t)scorer->state_bytes),
         *next = guarded((int64_t)scorer->state_bytes);
    scorer->start(scorer->user, state);
    double bonus = scorer->extend(scorer->user, state, 2, next);
    ctck_decoder_destroy(decoder);
    ctck_ngram_destroy(model);
    ctck_vocabulary_destroy(vocabulary);
    return bonus;
}

static void a_weight_of_zero_is_not_the_default(void) {
    double zero = 0, by_default = bonus_with((ctck_decoder_options){0});
    CHECK(fabs(by_default - (0.4 * -7 * M_LN10 + 1 - 0.75)) < 1e-9, "the defaults give %g",
          by_default);
    CHECK(bonus_with((ctck_decoder_options){
              .lm_weight = &zero, .word_bonus = &zero, .unknown_penalty = &zero}) == 0,
          "zeros give a bonus");
}

static void lexicons_are_checked(void) {
    setting s;
    ctck_decoder *decoder;
    set_up(&s, &languages[0], 0);
    s.options.lexicon = "a\r\n\r\nb\xff\n";
    CHECK_REFUSED(ctck_decoder_create(NULL, &s.options, s.vocabulary, &decoder),
                  "line 3 is not UTF");
    s.options.lexicon_bytes = (1 << 20) + 1;
    s.options.lexicon = memset(guarded((1 << 20) + 1), 'a', s.options.lexicon_bytes);
    CHECK_REFUSED(ctck_decoder_create(NULL, &s.options, s.vocabulary, &decoder), "limit of 1 MiB");

    /* It need not end in a zero, or in a line end. */
    s.options.lexicon_bytes = 10;
    s.options.lexicon = memcpy(guarded(10), "\xef\xbb\xbfX a\rab\r", 10);
    CHECK_OK(ctck_decoder_create(NULL, &s.options, s.vocabulary, &decoder));
    ctck_transcript *t;
    ctck_array labels = ctck_array_1d((int8_t[]){2, 1, 2, 3, 3}, CTCK_INT8, 5);
    CHECK_REFUSED(ctck_decoder_transcribe(NULL, decoder, &labels, 0, 1, &t), "forbids position 4");
    labels.shape[0] = 4;
    CHECK_OK(ctck_decoder_transcribe(NULL, decoder, &labels, 0, 1, &t));
    CHECK(!strcmp(t->text, "X ab") && !t->cut_short, "%s", t->text);
    ctck_transcript_destroy(t);
    ctck_decoder_destroy(decoder);
    tear_down(&s);
}

static void skipped_entries_are_counted(void) {
    setting s;
    ctck_decoder *decoder;
    ctck_decoder_info info = CTCK_INIT(ctck_decoder_info);
    set_up(&s, &languages[0], 0);
    s.options.lexicon = ";;; Notes\na-b\nc\nab bab aba\n";
    CHECK_OK(ctck_decoder_create(NULL, &s.options, s.vocabulary, &decoder));
    CHECK_OK(ctck_decoder_get_info(decoder, &info));
    CHECK(info.lexicon_entries == 5 && info.skipped_entries == 3 && info.first_skipped_line == 3,
          "%d of %d", (int)info.skipped_entries, (int)info.lexicon_entries);
    CHECK_REFUSED(ctck_decoder_get_info(decoder, NULL), "null");
    ctck_decoder_destroy(decoder);
    tear_down(&s);
}

static void one_call_gives_timed_words(void) {
    setting s;
    ctck_decoder *decoder;
    ctck_transcript *t;
    set_up(&s, &languages[0], 0);
    s.options.lexicon = "ab\nb";
    CHECK_OK(ctck_decoder_create(NULL, &s.options, s.vocabulary, &decoder));
    double p[6][6] = {{1}, {[2] = 0.5, [5] = 0.25}, {[3] = 1}, {[3] = 1}, {[1] = 1}, {[3] = 0.25}};
    ctck_array scores = ctck_array_2d(p, CTCK_FLOAT64, 6, 6);
    ctck_search_options options = {sizeof options, .kind = CTCK_PROBS};
    CHECK_OK(ctck_decoder_decode(NULL, &options, decoder, &scores, &t));
    const ctck_frame_span spans[] = {{1, 4}, {5, 6}};
    CHECK(!strcmp(t->text, "ab b") && t->label_count == 4 && t->labels[2] == 1 &&
              t->spans[1].start == 2 && !memcmp(t->word_spans, spans, sizeof spans) &&
              fabs(t->word_confidences[0] - 0.75) + fabs(t->score - log(0.125)) < 1e-6,
          "%s", t->text);
    CHECK_REFUSED(ctck_transcript_set_times(t, (int64_t[2]){0}, p[0], 1), "has 4 labels");
    ctck_transcript_destroy(t);

    p[0][0] = 0;
    CHECK_OK(ctck_decoder_decode(NULL, &options, decoder, &scores, &t));
    CHECK(!*t->text && !t->word_count && t->score == -INFINITY, "%s", t->text);
    ctck_transcript_destroy(t);
    scores.shape[0] = 0;
    CHECK_OK(ctck_decoder_decode(NULL, &options, decoder, &scores, &t));
    CHECK(!*t->text && t->score == 0, "%s", t->text);
    ctck_transcript_destroy(t);
    scores.shape[1] = 5;
    CHECK_REFUSED(ctck_decoder_decode(NULL, NULL, decoder, &scores, &t), "5 classes");
    CHECK_REFUSED(ctck_decoder_derive(NULL, &s.options, decoder, &decoder), "can change only");
    ctck_decoder_destroy(decoder);
    tear_down(&s);
}

static double bonus_of_ab(const setting *s) {
    ctck_decoder *decoder;
    ctck_transcript *t;
    ctck_array labels = ctck_array_1d((int32_t[]){2, 3}, CTCK_INT32, 2);
    CHECK_OK(ctck_decoder_create(NULL, &s->options, s->vocabulary, &decoder));
    CHECK_OK(ctck_decoder_transcribe(NULL, decoder, &labels, 0, 1, &t));
    CHECK(!strcmp(t->text, "ab"), "%s", t->text);
    double bonus = -t->acoustic_score;
    ctck_transcript_destroy(t);
    ctck_decoder_destroy(decoder);
    return bonus;
}

static void a_byte_order_mark_is_no_part_of_the_first_word(void) {
    for (int option = 0; option < 3; option++) {
        setting s;
        set_up(&s, &languages[0], WORD_MODEL);
        s.unknown_penalty = -1;
        s.options.unigrams = option == 1 ? "a" : NULL;
        s.options.extra_words = NULL;
        s.options.literal = option == 2;
        const char **text = (const char **[]){&s.options.unigrams, &s.options.extra_words,
                                              &s.options.lexicon}[option];
        *text = "\xef\xbb\xbf"
                "ab a b";
        double marked = bonus_of_ab(&s);
        *text += 3;
        CHECK(marked == bonus_of_ab(&s), "option %d", option);
        tear_down(&s);
    }
}

static void *derive_and_destroy(void *decoder) {
    for (int i = 0; i < 1000; i++) {
        ctck_decoder *next;
        CHECK_OK(ctck_decoder_derive(NULL, NULL, decoder, &next));
        ctck_decoder_destroy(decoder);
        decoder = next;
    }
    ctck_decoder_destroy(decoder);
    return NULL;
}

static void threads_share_the_parts(void) {
    setting s;
    set_up(&s, &languages[0], WORD_MODEL | HOTWORDS);
    ledger l = {0};
    ctck_context context = context_of(&l);
    ctck_decoder *first, *second, *third;
    CHECK_OK(ctck_decoder_create(&context, &s.options, s.vocabulary, &first));
    CHECK_OK(ctck_decoder_derive(NULL, NULL, first, &second));
    CHECK_OK(ctck_decoder_derive(NULL, NULL, first, &third));
    ctck_decoder_destroy(first);
    pthread_t thread;
    CHECK(l.live && !pthread_create(&thread, NULL, derive_and_destroy, second), "no thread");
    derive_and_destroy(third);
    pthread_join(thread, NULL);
    CHECK(!l.live, "a leak");
    tear_down(&s);
}

static void a_plain_decoder_has_no_scorer(void) {
    setting s;
    ctck_decoder *decoder;
    set_up(&s, &languages[0], 0);
    CHECK_OK(ctck_decoder_create(NULL, NULL, s.vocabulary, &decoder));
    CHECK(!ctck_decoder_scorer(decoder), "it has nothing to add");
    ctck_decoder_destroy(decoder);
    tear_down(&s);
}

int main(void) {
    start_test();
    hotwords_bound_each_label();
    for (int parts = 1; parts < ALL_PARTS; parts++) {
        for (int i = 0; is_possible(parts) && i < 8 * LANGUAGES; i++)
            the_scorer_keeps_its_contract(&languages[i % LANGUAGES], parts);
        if (is_possible(parts))
            each_allocation_fails_in_turn(parts);
        /* The others' tokens cannot spell their words verbatim. */
        for (int i = 0; is_possible(parts) && i < LANGUAGES; i++)
            the_scorer_keeps_its_contract(&languages[(int)RANDOM_OF(0, 1, 2, 5, 6, 7)],
                                          parts | VERBATIM);
    }
    for (int i = 0; i < 100; i++) {
        a_literal_scorer_keeps_its_contract(LEXICON | WORD_MODEL);
        a_literal_scorer_keeps_its_contract(i % 2 ? LEXICON : TOKEN_MODEL);
    }
    a_weight_of_zero_is_not_the_default();
    lexicons_are_checked();
    skipped_entries_are_counted();
    one_call_gives_timed_words();
    a_byte_order_mark_is_no_part_of_the_first_word();
    threads_share_the_parts();
    a_plain_decoder_has_no_scorer();
    return 0;
}
