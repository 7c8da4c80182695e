/* The alignment and the loss of a written text, through the public interface. */
#include <math.h>

#include "failures.h"

enum { CLASSES = 4, MOST_FRAMES = 16 };

static const char letters[] = "_|AB";
static const char *const tokens[] = {"<pad>", "|", "A", "B"};

/* Each frame gives 0.97 to the class with its letter. */
static ctck_array spoken(const char *path, double *values) {
    int64_t frames = (int64_t)strlen(path);
    for (int64_t i = 0; i < frames * CLASSES; i++)
        values[i] = letters[i % CLASSES] == path[i / CLASSES] ? 0.97 : 0.01;
    return ctck_array_2d(values, CTCK_FLOAT64, frames, CLASSES);
}

static const ctck_text_options probabilities = {sizeof probabilities, .kind = CTCK_PROBS};

static void check_words(const ctck_transcript *t) {
    const char *words[] = {"\"A-b,", "12", "a-b!"};
    ctck_frame_span spans[] = {{1, 4}, {5, 8}, {9, 11}};
    CHECK(!strcmp(t->text, "\"A-b, 12 a-b!") && t->word_count == 3, "%s", t->text);
    for (int i = 0; i < 3; i++)
        CHECK(!strcmp(t->words[i].text, words[i]) && t->word_spans[i].start == spans[i].start &&
                  t->word_spans[i].end == spans[i].end,
              "word %d", i);
    CHECK(t->line_count == 2, "the lines");
    const ctck_line *last = &t->lines[1];
    CHECK(!strcmp(t->lines[0].text, words[0]) && !strcmp(last->text, "12 a-b!"), "their texts");
    CHECK(last->first_word == 1 && last->end_word == 3 && last->span.start == 5 &&
              last->span.end == 11 && last->spoken && last->confidence == 1,
          "the last line");
    CHECK(fabs(t->score - 12 * log(0.97)) < 1e-12, "the score is %g", t->score);
}

static ctck_status align_and_score(const ctck_context *context, const void *unused) {
    (void)unused;
    double values[MOST_FRAMES * CLASSES], loss = NAN;
    ctck_array scores = spoken("_A|B|B_B|AB|", values);
    ctck_vocabulary *v = NULL;
    ctck_transcript *t = NULL;
    ctck_status status = ctck_vocabulary_create(context, NULL, tokens, CLASSES, &v);
    if (status == CTCK_OK)
        status = ctck_align_text(context, &probabilities, v, &scores, " \"A-b,\n12  a-b!", &t);
    if (status == CTCK_OK) {
        check_words(t);
        scores = spoken("A|", values);
        status = ctck_text_loss(context, &probabilities, v, &scores, "a.", &loss);
    }
    /* The paths are A|, A_, AA, _A and |A. */
    if (status == CTCK_OK)
        CHECK(fabs(loss + log(0.97 * 0.99 + 2 * 0.01 * 0.01)) < 1e-12, "the loss is %g", loss);
    ctck_transcript_destroy(t);
    ctck_vocabulary_destroy(v);
    return status;
}

/* The text has "ab" among words that are not spoken, and lacks the "BB" that is. */
static ctck_status align_with_gaps(const ctck_context *context, const void *limit) {
    double values[MOST_FRAMES * CLASSES];
    ctck_array scores = spoken("B_B|AB|_", values);
    for (int i = 0; i < 8 * CLASSES; i++)
        values[i] *= 100;
    ctck_text_options options = {sizeof options, *(const size_t *)limit, .gaps = 1};
    ctck_vocabulary *v = NULL;
    ctck_transcript *t = NULL;
    ctck_status status = ctck_vocabulary_create(context, NULL, tokens, CLASSES, &v);
    if (status == CTCK_OK)
        status = ctck_align_text(context, &options, v, &scores, "aaaaaa\nab", &t);
    if (status == CTCK_OK) {
        CHECK(!t->word_spoken[0] && t->word_confidences[0] == 0 && !t->lines[0].spoken, "unspoken");
        CHECK(t->word_spans[1].start == 4 && t->word_spans[1].end == 6, "the spoken word");
        CHECK(t->gap_count == 1 && !strcmp(t->gaps[0].text, "BB") && t->gaps[0].span.end == 3,
              "the gap");
    }
    ctck_transcript_destroy(t);
    ctck_vocabulary_destroy(v);
    return status;
}

static void gaps_keep_to_the_memory_limit(void) {
    size_t limit = 1;
    CHECK_REFUSED(align_with_gaps(NULL, &limit), "least workspace is ");
    limit = least_workspace();
    fail_each_allocation(align_with_gaps, &limit);
    limit--;
    CHECK_REFUSED(align_with_gaps(NULL, &limit), "memory limit");
}

/* The speech has a part of the text, random labels, and a part from much later. */
static void less_memory_finds_the_same_gaps(void) {
    enum { LETTERS = 3000, PART = 250, FRAMES = 6 * PART };
    static char text[LETTERS + 1];
    static double values[FRAMES][CLASSES];
    for (int i = 0; i < LETTERS; i++)
        text[i] = i % 5 == 4 ? ' ' : letters[2 + random_below(2)];
    for (int i = 0; i < 3 * PART; i++) {
        char letter = text[i + (i < PART ? 500 : 600)];
        int64_t class = i / PART == 1 ? 1 + random_below(3) : letter == ' ' ? 1 : 2 + letter - 'A';
        values[2 * i][class] = values[2 * i + 1][0] = 20 + random_normal();
    }
    ctck_array scores = ctck_array_2d(values, CTCK_FLOAT64, FRAMES, CLASSES);
    ctck_vocabulary *v;
    ctck_transcript *ample, *tight;
    ctck_text_options options = {sizeof options, .gaps = 1};
    CHECK_OK(ctck_vocabulary_create(NULL, NULL, tokens, CLASSES, &v));
    CHECK_OK(ctck_align_text(NULL, &options, v, &scores, text, &ample));
    options.memory_limit = 1;
    CHECK_REFUSED(ctck_align_text(NULL, &options, v, &scores, text, &tight), "least workspace");
    options.memory_limit = least_workspace();
    CHECK_OK(ctck_align_text(NULL, &options, v, &scores, text, &tight));
    CHECK(ample->gap_count == 1 && ample->word_spoken[100] && ample->word_spoken[269] &&
              !ample->word_spoken[200],
          "the passages");
    CHECK(ample->score == tight->score &&
              !memcmp(ample->word_spans, tight->word_spans, LETTERS / 5 * sizeof(ctck_frame_span)),
          "the limit changed the result");
    ctck_transcript_destroy(ample);
    ctck_transcript_destroy(tight);
    ctck_vocabulary_destroy(v);
}

static void arguments_are_checked(void) {
    double values[MOST_FRAMES * CLASSES], loss;
    ctck_array scores = spoken("AB", values), narrow = ctck_array_2d(values, CTCK_FLOAT64, 2, 3);
    ctck_vocabulary *v;
    ctck_transcript *t = NULL;
    CHECK_OK(ctck_vocabulary_create(NULL, NULL, tokens, CLASSES, &v));
    CHECK_REFUSED(ctck_align_text(NULL, NULL, v, &scores, NULL, &t), "null");
    CHECK_REFUSED(ctck_align_text(NULL, NULL, v, &scores, "a\xc3", &t), "UTF-8");
    CHECK_REFUSED(ctck_align_text(NULL, NULL, v, &narrow, "a", &t), "3 classes");
    CHECK_REFUSED(ctck_align_text(NULL, NULL, v, &scores, "aa", &t), "needs 3 frames");
    CHECK_REFUSED(ctck_text_loss(NULL, NULL, v, &scores, "a 7th", &loss), "'7th'");
    CHECK_OK(ctck_text_loss(NULL, NULL, v, &scores, "aa", &loss));
    CHECK(loss == INFINITY && !t, "a text that cannot fit");
    ctck_vocabulary_destroy(v);
}

int main(void) {
    start_test();
    fail_each_allocation(align_and_score, NULL);
    arguments_are_checked();
    gaps_keep_to_the_memory_limit();
    less_memory_finds_the_same_gaps();
    return 0;
}
