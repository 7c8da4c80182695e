/* Vocabularies and decoders, made of the pieces that mean something to them. */
#include <string.h>

#include "decoding.h"
#include "operators.h"

enum { MOST_TOKENS = 14, MOST_PIECES = 8, LONGEST_PIECE = 24, WIDTH = 4, MOST_FRAMES = 24 };

static const char *const pieces[] = {
    "a",      "b",      "a",    "b",      "A",      "c",      "'",      ".",       "|",
    " ",      "▁",      "▁a",   "▁b",     "##",     "##a",    "中",     "文",      "，",
    "é",      "É",      "ß",    "𝄞",      "\t",     "\u3000", "\u00a0", "<space>", "<unk>",
    "[PAD]",  "<blk>",  "#0",   "<0xE4>", "<0xB8>", "<0xAD>", "<0x20>", "<0x00>",  "<0xF0>",
    "<0xFF>", "<s>",    "</s>", "-",      "\u0301", "e",      "I",      "ı",       "Σ",
    "ς",      "Ġ",      "Ġa",   "Ã",      "©",      "ä¸",     "ŃĠ",     "Ā",       "ƌ",
    "ŋţ",     "\ufeff", "#",    ";;;",    "(2)",    "/",      "0.5",    "1"};

typedef struct {
    const char *tokens[MOST_TOKENS + 1];
    int64_t classes;
} alphabet;

static char *exactly(const char *text) {
    return memcpy(case_memory(strlen(text) + 1), text, strlen(text) + 1);
}

/* Some of the alphabet's tokens, or without one some pieces. If spoiled, it ends in any byte. */
static char *draw_text(const alphabet *from, int64_t most, const char *between) {
    char text[MOST_PIECES * (2 * LONGEST_PIECE + 1) + 2] = "", *end = text;
    for (int64_t count = 1 + draw(most); count--;) {
        const char *piece = from && draw(16) ? from->tokens[1 + draw(from->classes - 1)]
                                             : pieces[draw(sizeof pieces / sizeof *pieces)];
        if (from && !strncmp(piece, "▁", strlen("▁")))
            piece += strlen("▁");
        end = stpcpy(stpcpy(end, piece), count && draw(2) ? between : "");
    }
    if (spoil())
        *end = (char)draw(256);
    return exactly(text);
}

static ctck_ngram_model *draw_model(const alphabet *from, int64_t most_pieces) {
    char text[8192], *words[6] = {""};
    int count = 1 + (int)draw(6), used = 0;
    used += sprintf(text, "\\data\\\nngram 1=%d\nngram 2=1\n\\1-grams:\n-1 <s> 0\n-1 </s> 0\n",
                    count + 2);
    for (int i = 0; i < count; i++)
        used += sprintf(text + used, "-%d %s 0.5\n", (int)draw(9),
                        words[i] = draw_text(from, most_pieces, ""));
    used += sprintf(text + used, "\\2-grams:\n-0.1 %s %s\n\\end\\\n", *words, *words);
    ctck_ngram_model *model = NULL;
    double scores[6];
    if (checked(ctck_ngram_load_memory(NULL, text, (size_t)used, &model)) == CTCK_OK)
        REQUIRE(ctck_ngram_score(model, (const char *const *)words, count, scores) == CTCK_OK);
    return model;
}

static char *draw_lexicon(const alphabet *from) {
    char text[4096] = "", *end = text;
    for (int64_t lines = 1 + draw(5); lines--;) {
        end = stpcpy(end, draw_text(from, 3, ""));
        for (int64_t tokens = draw(2) ? 0 : draw(4); tokens--;)
            end = stpcpy(stpcpy(end, " "), draw(8) ? from->tokens[1 + draw(from->classes - 1)]
                                                   : draw_text(NULL, 1, ""));
        end = stpcpy(end, ONE_OF(const char *, "\n", "\n", "\r\n", "\r", "\n\n"));
    }
    return exactly(text);
}

static void check_transcript(ctck_status status, ctck_transcript *t, int64_t labels) {
    REQUIRE(!t == (checked(status) != CTCK_OK));
    for (int64_t i = 0, first = 0; t && i < t->word_count; first = t->words[i++].first_label) {
        const ctck_word *word = &t->words[i];
        REQUIRE(*word->text && strstr(t->text, word->text));
        REQUIRE(first <= word->first_label && word->first_label < word->end_label &&
                word->end_label <= labels);
    }
    ctck_transcript_destroy(t);
}

static ctck_array *draw_labels(int64_t classes) {
    begin_call();
    int type = integer_type();
    int64_t count = draw_size(20);
    ctck_array *labels = ARRAY(INPUT, type, count);
    for (int64_t i = 0; i < count; i++)
        set_integer(labels, i, 1 + draw(classes - 1));
    if (spoil())
        set_integer(labels, draw(count), odd_integer());
    return labels;
}

static void use_vocabulary(const ctck_vocabulary *vocabulary, const alphabet *a) {
    int64_t capacity = draw_size(20), count = -1;
    int32_t *spelled = case_memory((size_t)capacity * sizeof *spelled);
    const char *text = spoil() ? NULL : draw_text(a, MOST_PIECES, " ");
    if (checked(ctck_vocabulary_encode(draw_context(), vocabulary, text, spelled,
                                       spoil() ? -1 : capacity, &count)) == CTCK_OK)
        for (int64_t i = 0; i < min64(count, capacity); i++)
            REQUIRE(spelled[i] >= 0 && spelled[i] < a->classes);
    ctck_array *labels = draw_labels(a->classes);
    ctck_transcript *t = NULL;
    ctck_status status = ctck_vocabulary_decode(draw_context(), vocabulary, labels, &t);
    check_transcript(status, t, labels ? labels->shape[0] : 0);
}

static void use_written_text(const ctck_vocabulary *vocabulary, const alphabet *a) {
    enum { MOST_WRITTEN_FRAMES = 100 };
    float logits[MOST_WRITTEN_FRAMES * MOST_TOKENS];
    int64_t frames = draw(MOST_WRITTEN_FRAMES);
    float scale = ONE_OF(float, 0.02F, 0.5F);
    for (int64_t i = 0; i < frames * a->classes; i++)
        logits[i] = (float)(noise() % 1000) * scale;
    ctck_array scores = ctck_array_2d(logits, CTCK_FLOAT32, frames, a->classes);
    const char *text = spoil() ? NULL : draw_text(a, MOST_PIECES, ONE_OF(const char *, " ", "-"));
    ctck_transcript *t = NULL;
    ctck_text_options options = {sizeof options, draw(4) ? 0 : (size_t)draw(100000),
                                 .gaps = draw(2)};
    ctck_status status = ctck_align_text(draw_context(), &options, vocabulary, &scores, text, &t);
    REQUIRE(!t == (checked(status) != CTCK_OK));
    for (int64_t i = 0, end = 0; t && i < t->word_count; end = t->word_spans[i++].end) {
        REQUIRE(text && *t->words[i].text && strstr(text, t->words[i].text));
        REQUIRE(end <= t->word_spans[i].start && t->word_spans[i].start <= t->word_spans[i].end &&
                t->word_spans[i].end <= frames);
        REQUIRE(t->word_spoken[i] ||
                (options.gaps && t->word_spans[i].start == t->word_spans[i].end));
    }
    for (int64_t i = 0, end = 0; t && i < t->gap_count; end = t->gaps[i++].span.end)
        REQUIRE(*t->gaps[i].text && end <= t->gaps[i].span.start &&
                t->gaps[i].span.start < t->gaps[i].span.end && t->gaps[i].span.end <= frames);
    ctck_transcript_destroy(t);
    double loss;
    if (checked(ctck_text_loss(draw_context(), NULL, vocabulary, &scores, text, &loss)) == CTCK_OK)
        REQUIRE(loss >= 0);
}

static void use_phrases(const ctck_vocabulary *vocabulary, const alphabet *a) {
    float logits[MOST_FRAMES * MOST_TOKENS];
    int64_t frames = draw(MOST_FRAMES), count = draw(4), ends[3] = {0}, start = 0;
    for (int64_t i = 0, levels = ONE_OF(int64_t, 1, 3, 20); i < frames * a->classes; i++)
        logits[i] = (float)(noise() % (uint64_t)levels);
    if (frames && !draw(4))
        logits[draw(frames * a->classes)] = ONE_OF(float, -INFINITY, INFINITY, NAN, -3e38f, 3e38f);
    ctck_array scores = ctck_array_2d(logits, CTCK_FLOAT32, frames, a->classes);
    const char *phrases[3];
    for (int64_t i = 0; i < count; i++)
        phrases[i] = spoil() ? NULL : draw_text(a, 3, " ");
    ctck_find_options options = {sizeof options, integer_or_odd(draw(3)),
                                 real_or_odd(ONE_OF(double, 0, 1e-300, 0.01, 1))};
    ctck_matches *found = NULL;
    const ctck_context *context = draw_context();
    ctck_status status = ctck_find(context, SIZED(options), vocabulary, &scores,
                                   spoil() ? NULL : phrases, spoil() ? -1 : count, &found);
    REQUIRE(!found == (checked(status) != CTCK_OK));
    for (int64_t i = 0; found && i < found->count; i++) {
        ctck_match match = found->items[i];
        REQUIRE(0 <= match.phrase && match.phrase < count &&
                ends[match.phrase] <= match.span.start);
        REQUIRE(start <= match.span.start && match.span.start < match.span.end &&
                match.span.end <= frames);
        REQUIRE(match.confidence > 0 && match.confidence <= 1);
        start = match.span.start;
        ends[match.phrase] = match.span.end;
    }
    ctck_matches_destroy(found);
}

/* Whatever the decoder's own search finds has a transcript. */
static void use_decoder(const ctck_decoder *decoder, const ctck_vocabulary_info *info) {
    ctck_array *any = draw_labels(info->classes);
    ctck_transcript *t = NULL;
    ctck_status status = ctck_decoder_transcribe(draw_context(), decoder, any, real_or_odd(-1),
                                                 (int32_t)draw(2), &t);
    check_transcript(status, t, any ? any->shape[0] : 0);

    float logits[MOST_FRAMES * MOST_TOKENS];
    int32_t found[WIDTH][MOST_FRAMES], lengths[WIDTH] = {0};
    double totals[WIDTH] = {0};
    int64_t frames = draw(MOST_FRAMES), classes = draw(2) ? info->classes : info->least_classes;
    for (int64_t i = 0; i < frames * classes; i++)
        logits[i] = (float)(noise() % 1000) / 50;
    ctck_array scores = ctck_array_3d(logits, CTCK_FLOAT32, 1, frames, classes),
               out[] = {ctck_array_3d(found, CTCK_INT32, 1, WIDTH, MOST_FRAMES),
                        ctck_array_2d(lengths, CTCK_INT32, 1, WIDTH),
                        ctck_array_2d(totals, CTCK_FLOAT64, 1, WIDTH)};
    ctck_search_options options = {sizeof options, info->blank, .beam_width = WIDTH,
                                   .scorer = ctck_decoder_scorer(decoder)};
    ctck_hypotheses hypotheses = {sizeof hypotheses, out, out + 1, .scores = out + 2};
    REQUIRE(ctck_beam_search(plain_context(), &options, &scores, NULL, &hypotheses) == CTCK_OK);
    for (int path = 0; path < WIDTH && lengths[path] >= 0; path++) {
        ctck_array labels = ctck_array_1d(found[path], CTCK_INT32, lengths[path]);
        REQUIRE(ctck_decoder_transcribe(plain_context(), decoder, &labels, totals[path], 1, &t) ==
                CTCK_OK);
        REQUIRE(isfinite(t->score) && t->acoustic_score < 1e-3 && isfinite(t->lm_score));
        check_transcript(CTCK_OK, t, lengths[path]);
    }
}

static void fuzz_decoder(const ctck_vocabulary *vocabulary, const alphabet *a) {
    ctck_vocabulary_info info = CTCK_INIT(ctck_vocabulary_info);
    REQUIRE(ctck_vocabulary_get_info(vocabulary, &info) == CTCK_OK && info.classes == a->classes);
    ctck_decoder_options options = {sizeof options,
                                    .lm_unit = integer_or_odd(draw(3) ? 0 : draw(3)),
                                    .unknown_unit = integer_or_odd(draw(2)),
                                    .skip_lm_check = draw(2), .no_sentence_boundaries = draw(2)};
    ctck_ngram_model *model = draw(3) ? draw_model(a, options.lm_unit ? 1 : 3) : NULL;
    options.lm = model;
    double lm_weight = real_or_odd(ONE_OF(double, 0, 0.5)),
           word_bonus = real_or_odd(ONE_OF(double, 0, -2, 9)),
           unknown_penalty = real_or_odd(ONE_OF(double, 0, -1, 2));
    options.lm_weight = draw(2) ? &lm_weight : NULL;
    options.word_bonus = draw(2) ? &word_bonus : NULL;
    options.unknown_penalty = draw(2) ? &unknown_penalty : NULL;
    double partial_word_penalty = real_or_odd(-3);
    options.partial_word_penalty = draw(3) ? NULL : &partial_word_penalty;
    options.unigrams = draw(4) ? NULL : draw_text(a, MOST_PIECES, "\n");
    options.extra_words = draw(3) ? NULL : draw_text(a, MOST_PIECES, " ");
    options.lexicon = draw(2) ? draw_lexicon(a) : NULL;
    if (options.lexicon && draw(2))
        options.lexicon_bytes = (size_t)draw((int64_t)strlen(options.lexicon) + 2);
    const char *hotwords[3];
    double weights[3];
    options.hotword_count = draw(2) ? 0 : draw(4);
    for (int64_t i = 0; i < options.hotword_count; i++) {
        hotwords[i] = spoil() ? NULL : draw_text(a, 4, " ");
        weights[i] = real_or_odd((double)draw(20) - 5);
    }
    options.literal = !draw(4);
    if (options.literal && !spoil()) {
        options.unigrams = options.extra_words = NULL;
        options.hotword_count = 0;
        options.optional_delimiter = options.lexicon && draw(2);
        options.fragment_word = options.lexicon && draw(2) ? "?" : NULL;
        options.fragment_bonus = draw(2) ? &unknown_penalty : NULL;
    }
    options.hotwords = spoil() ? NULL : hotwords;
    options.hotword_weights = draw(2) ? weights : NULL;
    ctck_decoder *decoder = NULL;
    const ctck_context *context = draw_context();
    ctck_status status =
        checked(ctck_decoder_create(context, SIZED(options), vocabulary, &decoder));
    REQUIRE(!decoder == (status != CTCK_OK));
    if (decoder) {
        ctck_decoder_info about = CTCK_INIT(ctck_decoder_info);
        REQUIRE(ctck_decoder_get_info(decoder, &about) == CTCK_OK &&
                !about.skipped_entries == !about.first_skipped_line);
        use_decoder(decoder, &info);
        fuzz_decoding(decoder, draw(2) ? info.classes : info.least_classes);
    }
    ctck_decoder_destroy(decoder);
    ctck_ngram_destroy(model);
}

static char *draw_replacements(const alphabet *from) {
    char text[4096] = "", *end = text;
    for (int64_t fields = draw(9); fields--;)
        end = stpcpy(stpcpy(end, draw_text(draw(2) ? from : NULL, 2, "")), draw(3) ? " " : "\n");
    return exactly(text);
}

void fuzz_text(void) {
    alphabet a = {{""}, 2 + draw(MOST_TOKENS - 1)};
    for (int64_t i = 1; i < a.classes; i++)
        a.tokens[i] = draw_text(NULL, draw(4) ? 1 : 3, "");
    int64_t blank = integer_or_odd(0);
    ctck_vocabulary_options options = {sizeof options, .blank = blank || draw(2) ? &blank : NULL};
    options.word_delimiter = draw(4) ? NULL : a.tokens[draw(a.classes)];
    options.bar_is_text = !draw(4);
    options.verbatim = !draw(4);
    options.optional_last = !draw(4);
    options.separator = draw(4) ? NULL : draw_text(NULL, 2, "");
    options.byte_level = integer_or_odd(draw(4) ? CTCK_BYTES_NONE : 1 + draw(2));
    options.other_spellings = draw(2) ? NULL : draw_replacements(&a);
    options.substitutes = draw(2) ? NULL : draw_replacements(&a);
    uint8_t *special = case_memory((size_t)a.classes);
    for (int64_t i = 0; i < a.classes; i++)
        special[i] = !draw(8);
    options.special = draw(2) ? NULL : special;
    const char **tokens = case_memory((size_t)a.classes * sizeof *tokens);
    memcpy(tokens, a.tokens, (size_t)a.classes * sizeof *tokens);
    if (spoil())
        tokens[draw(a.classes)] = NULL;
    int64_t count = spoil() ? ONE_OF(int64_t, 0, -1, MAX_CLASSES + 1) : a.classes;
    ctck_vocabulary *vocabulary = NULL;
    const ctck_context *context = draw_context();
    ctck_status status =
        ctck_vocabulary_create(context, SIZED(options), tokens, count, &vocabulary);
    REQUIRE(!vocabulary == (checked(status) != CTCK_OK));
    if (vocabulary) {
        use_vocabulary(vocabulary, &a);
        fuzz_decoder(vocabulary, &a);
        use_written_text(vocabulary, &a);
        use_phrases(vocabulary, &a);
    }
    ctck_vocabulary_destroy(vocabulary);
}
