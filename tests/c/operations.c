#include "operations.h"

#include <string.h>

/* Each operator finds this worth several threads. */
enum { ITEMS = 4, FRAMES = 400, CLASSES = 224, LABELS = 40, ROWS = ITEMS * FRAMES, K = 3 };

static float logits[ROWS * CLASSES];
static int32_t labels[ROWS];
static ctck_array scores, targets, rows, row_labels;

static const char *const tokens[] = {"<blank>", "|", "a", "b", "c"};
enum { TOKENS = sizeof tokens / sizeof *tokens };
static const char arpa[] = "\\data\\\nngram 1=5\nngram 2=2\n\\1-grams:\n-1 <s> 0\n-1 </s> 0\n"
                           "-1 a -0.5\n-2 ab -0.5\n-2 cab 0\n\\2-grams:\n-0.1 a ab\n-0.2 <s> a\n"
                           "\\end\\\n";
static ctck_vocabulary *shared_vocabulary;
static ctck_ngram_model *shared_model;
static ctck_decoder *shared_decoder;

static void add(uint64_t *digest, const void *data, size_t bytes) {
    for (size_t i = 0; i < bytes; i += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, (const char *)data + i, bytes - i < sizeof word ? bytes - i : sizeof word);
        *digest = (*digest ^ word ^ *digest >> 29) * UINT64_C(0x100000001b3);
    }
}

/* Adds results from calloc to the digest, and frees them. */
static ctck_status conclude(ctck_status status, uint64_t *digest, void *results, size_t bytes) {
    add(digest, results, status == CTCK_OK ? bytes : 0);
    free(results);
    return status;
}

#define CONCLUDE(call) conclude(call, digest, out, sizeof *out)

static ctck_status loss_by(const ctck_loss_plan *plan, const ctck_context *context,
                           uint64_t *digest) {
    struct {
        float loss[ITEMS];
        uint16_t grad[ROWS * CLASSES];
    } *out = calloc(1, sizeof *out);
    ctck_array loss = ctck_array_1d(out->loss, CTCK_FLOAT32, ITEMS),
               grad = ctck_array_3d(out->grad, CTCK_FLOAT16, ITEMS, FRAMES, CLASSES);
    ctck_loss_options options = {sizeof options, .plan = plan};
    return CONCLUDE(
        ctck_ctc_loss(context, &options, &scores, &targets, NULL, NULL, &loss, &grad, NULL));
}

static ctck_status loss(const ctck_context *context, uint64_t *digest) {
    return loss_by(NULL, context, digest);
}

static ctck_status split_loss(const ctck_context *context, uint64_t *digest) {
    ctck_loss_plan plan = {sizeof plan,
                           ITEMS,
                           FRAMES,
                           LABELS,
                           CLASSES,
                           CTCK_FLOAT32,
                           CTCK_FLOAT16,
                           .parallel_batch = 1,
                           .parallel_time = 2,
                           .parallel_label = 2,
                           .serial_time = 3};
    CHECK_OK(ctck_plan_ctc_loss(&(ctck_context){sizeof *context, .threads = 4}, NULL, &plan));
    return loss_by(&plan, context, digest);
}

static ctck_status hessian_product(const ctck_context *context, uint64_t *digest) {
    enum { SHORT = 40 };
    struct {
        double direction[ITEMS * SHORT * CLASSES], product[ITEMS * SHORT * CLASSES];
    } *out = calloc(1, sizeof *out);
    out->direction[0] = 1;
    ctck_array few = ctck_array_3d(logits, CTCK_FLOAT32, ITEMS, SHORT, CLASSES),
               spoken = ctck_array_2d(labels, CTCK_INT32, ITEMS, SHORT / 4),
               direction = ctck_array_3d(out->direction, CTCK_FLOAT64, ITEMS, SHORT, CLASSES),
               product = ctck_array_3d(out->product, CTCK_FLOAT64, ITEMS, SHORT, CLASSES);
    return CONCLUDE(
        ctck_ctc_hessian_product(context, NULL, &few, &spoken, NULL, NULL, &direction, &product));
}

static ctck_status measured_plan(const ctck_context *context, uint64_t *digest) {
    ctck_loss_plan plan = {sizeof plan, 1, 9, 2, 3, .type = CTCK_FLOAT32};
    ctck_status status = ctck_plan_ctc_loss(
        context, &(ctck_plan_options){sizeof(ctck_plan_options), .measure = 1}, &plan);
    *digest = plan.workspace_bytes > 0;
    CHECK(*digest == (status == CTCK_OK), "a plan that failed was changed");
    return status;
}

typedef struct {
    int32_t labels[ITEMS * FRAMES], lengths[ITEMS];
    int64_t spans[ITEMS * FRAMES * 2];
    double scores[ITEMS];
} found;

static ctck_hypotheses hypotheses_in(found *out, int64_t items, ctck_array arrays[4]) {
    arrays[0] = ctck_array_3d(out->labels, CTCK_INT32, items, 1, FRAMES);
    arrays[1] = ctck_array_2d(out->lengths, CTCK_INT32, items, 1);
    arrays[2] = ctck_array_2d(out->scores, CTCK_FLOAT64, items, 1);
    arrays[3] = ctck_array_4d(out->spans, CTCK_INT64, items, 1, FRAMES, 2);
    return (ctck_hypotheses){sizeof(ctck_hypotheses), arrays, arrays + 1, arrays + 2,
                             .spans = arrays + 3};
}

static const ctck_search_options timed = {sizeof timed, .beam_width = 3, .timestamps = 1};

static ctck_status greedy(const ctck_context *context, uint64_t *digest) {
    found *out = calloc(1, sizeof *out);
    ctck_array arrays[4];
    ctck_hypotheses hypotheses = hypotheses_in(out, ITEMS, arrays);
    return CONCLUDE(ctck_greedy(context, NULL, &scores, NULL, &hypotheses));
}

static ctck_status beam_search(const ctck_context *context, uint64_t *digest) {
    found *out = calloc(1, sizeof *out);
    ctck_array arrays[4];
    ctck_hypotheses hypotheses = hypotheses_in(out, ITEMS, arrays);
    return CONCLUDE(ctck_beam_search(context, &timed, &scores, NULL, &hypotheses));
}

static ctck_status stream(const ctck_context *context, uint64_t *digest) {
    found *out = calloc(1, sizeof *out);
    ctck_array arrays[4], frames = ctck_array_2d(logits, CTCK_FLOAT32, FRAMES, CLASSES);
    ctck_hypotheses hypotheses = hypotheses_in(out, 1, arrays);
    ctck_beam_stream *made = NULL;
    ctck_status status = ctck_beam_stream_create(context, &timed, CLASSES, &made);
    if (status == CTCK_OK)
        status = ctck_beam_stream_push(context, made, &frames);
    if (status == CTCK_OK)
        status = ctck_beam_stream_finish(made, &hypotheses);
    ctck_beam_stream_destroy(made);
    return CONCLUDE(status);
}

static ctck_status prefixes(const ctck_context *context, uint64_t *digest) {
    struct {
        double longer[LABELS * CLASSES], whole[LABELS];
        int32_t parents[LABELS];
    } *out = calloc(1, sizeof *out);
    ctck_array frames = ctck_array_2d(logits, CTCK_FLOAT32, FRAMES, CLASSES),
               parents = ctck_array_1d(out->parents, CTCK_INT32, LABELS),
               first = ctck_array_1d(labels, CTCK_INT32, LABELS),
               longer = ctck_array_2d(out->longer, CTCK_FLOAT64, LABELS, CLASSES),
               whole = ctck_array_1d(out->whole, CTCK_FLOAT64, LABELS);
    ctck_prefix_scorer *scorer = NULL;
    ctck_prefix_state *root = NULL, *state = NULL;
    ctck_status status = ctck_prefix_scorer_create(context, NULL, &frames, &scorer);
    if (status == CTCK_OK)
        status = ctck_prefix_root(context, scorer, &root);
    if (status == CTCK_OK)
        status = ctck_prefix_extend(context, scorer, root, &parents, &first, &state);
    ctck_prefix_state_destroy(root);
    if (status == CTCK_OK)
        status = ctck_prefix_score(context, scorer, state, NULL, &longer);
    if (status == CTCK_OK)
        status = ctck_prefix_final(scorer, state, &whole);
    ctck_prefix_scorer_destroy(scorer);
    ctck_prefix_state_destroy(state);
    return CONCLUDE(status);
}

static ctck_status align(const ctck_context *context, uint64_t *digest) {
    found *out = calloc(1, sizeof *out);
    ctck_array totals = ctck_array_1d(out->scores, CTCK_FLOAT64, ITEMS),
               spans = ctck_array_3d(out->spans, CTCK_INT64, ITEMS, LABELS, 2);
    ctck_alignments alignments = {sizeof alignments, &totals, .spans = &spans};
    return CONCLUDE(ctck_align(context, NULL, &scores, &targets, NULL, NULL, &alignments));
}

static ctck_status class_losses(const ctck_context *context, uint64_t *digest) {
    struct {
        float losses[2][ROWS];
        int64_t counts[2];
    } *out = calloc(1, sizeof *out);
    ctck_array entropy = ctck_array_1d(out->losses[0], CTCK_FLOAT32, ROWS),
               squared = ctck_array_1d(out->losses[1], CTCK_FLOAT32, ROWS),
               counts = ctck_array_1d(out->counts, CTCK_INT64, 2);
    ctck_status status =
        ctck_cross_entropy(context, NULL, &rows, &row_labels, &entropy, NULL, &counts);
    if (status == CTCK_OK)
        status = ctck_sum_squared_loss(context, NULL, &rows, &row_labels, &squared, NULL, NULL);
    return CONCLUDE(status);
}

static ctck_status selections(const ctck_context *context, uint64_t *digest) {
    struct {
        int64_t best[ROWS], worst[ROWS], top[ROWS * K], counts[2];
    } *out = calloc(1, sizeof *out);
    ctck_array best = ctck_array_1d(out->best, CTCK_INT64, ROWS),
               worst = ctck_array_1d(out->worst, CTCK_INT64, ROWS),
               top = ctck_array_2d(out->top, CTCK_INT64, ROWS, K),
               counts = ctck_array_1d(out->counts, CTCK_INT64, 2);
    ctck_status status = ctck_argmax(context, &rows, NULL, &best);
    if (status == CTCK_OK)
        status = ctck_argmin(context, &rows, NULL, &worst);
    if (status == CTCK_OK)
        status = ctck_topk(context, NULL, &rows, NULL, &top);
    if (status == CTCK_OK)
        status = ctck_accuracy(context, NULL, &rows, &row_labels, K, &counts);
    return CONCLUDE(status);
}

static ctck_status language_model(const ctck_context *context, uint64_t *digest) {
    ctck_ngram_model *model = NULL;
    ctck_status status = ctck_ngram_load_memory(context, arpa, strlen(arpa), &model);
    for (int shared = 0; shared < 2 && status == CTCK_OK; shared++) {
        double terms[3];
        CHECK_OK(ctck_ngram_score(shared ? shared_model : model, (const char *[]){"<s>", "a", "ab"},
                                  3, terms));
        add(digest, terms, sizeof terms);
    }
    ctck_ngram_destroy(model);
    return status;
}

static ctck_status add_transcript(ctck_status status, ctck_transcript **t, uint64_t *digest) {
    if (status == CTCK_OK) {
        add(digest, (*t)->text, strlen((*t)->text));
        add(digest, &(*t)->lm_score, sizeof(double));
        ctck_transcript_destroy(*t);
    }
    return status;
}

static ctck_status add_timed(ctck_status status, ctck_transcript **t, uint64_t *digest) {
    if (status == CTCK_OK) {
        add(digest, (*t)->word_spans, (size_t)(*t)->word_count * sizeof(ctck_frame_span));
        add(digest, (*t)->word_confidences, (size_t)(*t)->word_count * sizeof(double));
    }
    return add_transcript(status, t, digest);
}

static ctck_status vocabulary(const ctck_context *context, uint64_t *digest) {
    ctck_vocabulary *made = NULL;
    ctck_transcript *t;
    int32_t spelled[9] = {0};
    ctck_array array = ctck_array_1d(spelled, CTCK_INT32, 0);
    ctck_status status = ctck_vocabulary_create(context, NULL, tokens, TOKENS, &made);
    if (status == CTCK_OK)
        status = ctck_vocabulary_encode(context, made, "a cab", spelled, 9, array.shape);
    if (status == CTCK_OK)
        status = add_transcript(ctck_vocabulary_decode(context, shared_vocabulary, &array, &t), &t,
                                digest);
    ctck_vocabulary_destroy(made);
    return status;
}

static ctck_status create_decoder(const ctck_context *context, ctck_decoder **decoder) {
    ctck_decoder_options options = {sizeof options,
                                    shared_model,
                                    .lexicon = "a\nab\nb\ncab",
                                    .hotwords = (const char *[]){"a b"},
                                    .hotword_count = 1,
                                    .confidence = CTCK_CONFIDENCE_BEAM};
    return ctck_decoder_create(context, &options, shared_vocabulary, decoder);
}

static ctck_status decode_with(const ctck_decoder *decoder, const ctck_context *context,
                               uint64_t *digest) {
    found *out = calloc(1, sizeof *out);
    ctck_array arrays[4], letters = ctck_array_3d(logits, CTCK_FLOAT32, ITEMS, FRAMES, TOKENS);
    ctck_hypotheses hypotheses = hypotheses_in(out, ITEMS, arrays);
    ctck_search_options options = timed;
    options.scorer = ctck_decoder_scorer(decoder);
    ctck_status status = ctck_beam_search(context, &options, &letters, NULL, &hypotheses);
    ctck_array best = ctck_array_1d(out->labels, CTCK_INT32, out->lengths[0]);
    ctck_transcript *t;
    if (status == CTCK_OK)
        status = add_transcript(
            ctck_decoder_transcribe(context, decoder, &best, out->scores[0], 1, &t), &t, digest);
    return CONCLUDE(status);
}

static ctck_status decode(const ctck_context *context, uint64_t *digest) {
    return decode_with(shared_decoder, context, digest);
}

static ctck_status new_decoder(const ctck_context *context, uint64_t *digest) {
    ctck_decoder *decoder = NULL;
    ctck_status status = create_decoder(context, &decoder);
    if (status == CTCK_OK)
        CHECK_OK(decode_with(decoder, &(ctck_context){sizeof *context, .threads = 1}, digest));
    ctck_decoder_destroy(decoder);
    return status;
}

static ctck_status literal_decoder(const ctck_context *context, uint64_t *digest) {
    ctck_decoder_options options = {sizeof options,
                                    shared_model,
                                    .lexicon = "a a\nab a b\nb b\nc b",
                                    .literal = 1,
                                    .optional_delimiter = 1,
                                    .fragment_word = "?"};
    ctck_decoder *decoder = NULL;
    ctck_status status = ctck_decoder_create(context, &options, shared_vocabulary, &decoder);
    if (status == CTCK_OK)
        status = decode_with(decoder, context, digest);
    ctck_decoder_destroy(decoder);
    return status;
}

static ctck_status decode_batch(const ctck_context *context, uint64_t *digest) {
    enum { PATHS = 2 };
    ctck_array letters = ctck_array_3d(logits, CTCK_FLOAT32, ITEMS, FRAMES / 4, TOKENS);
    ctck_transcript *best[ITEMS * PATHS];
    ctck_status status =
        ctck_decoder_decode_batch(context, &timed, shared_decoder, &letters, NULL, PATHS, best);
    for (int i = 0; status == CTCK_OK && i < ITEMS * PATHS; i++)
        if (best[i])
            add_timed(status, &best[i], digest);
    return status;
}

static ctck_status decoder_stream(const ctck_context *context, uint64_t *digest) {
    enum { CHUNK = 20 };
    ctck_decoder_stream *made = NULL;
    ctck_transcript *t;
    ctck_status status =
        ctck_decoder_stream_create(context, &timed, shared_decoder, TOKENS, 10, &made);
    for (int first = 0; status == CTCK_OK && first < FRAMES / 4; first += CHUNK) {
        ctck_array frames = ctck_array_2d(logits + first * TOKENS, CTCK_FLOAT32, CHUNK, TOKENS);
        status = ctck_decoder_stream_push(context, made, &frames);
        if (status == CTCK_OK)
            status = add_timed(ctck_decoder_stream_commit(made, &t), &t, digest);
        if (status == CTCK_OK)
            status = add_timed(ctck_decoder_stream_best(made, &t), &t, digest);
    }
    if (status == CTCK_OK)
        status = add_timed(ctck_decoder_stream_finish(made, &t), &t, digest);
    ctck_decoder_stream_destroy(made);
    return status;
}

static ctck_status find(const ctck_context *context, uint64_t *digest) {
    ctck_array letters = ctck_array_2d(logits, CTCK_FLOAT32, 4 * ROWS, TOKENS);
    ctck_matches *matches = NULL;
    ctck_status status = ctck_find(context, NULL, shared_vocabulary, &letters,
                                   (const char *[]){"cab", "a b", "ab"}, 3, &matches);
    CHECK(status == CTCK_OK ? matches->count > 0 : !matches, "no matches, or some after a failure");
    if (matches)
        add(digest, matches->items, (size_t)matches->count * sizeof *matches->items);
    ctck_matches_destroy(matches);
    return status;
}

static ctck_status written_text(const ctck_context *context, uint64_t *digest) {
    ctck_array letters = ctck_array_2d(logits, CTCK_FLOAT32, FRAMES, TOKENS);
    ctck_text_options options = CTCK_INIT(ctck_text_options);
    const char *text = "A cab,\nab";
    ctck_transcript *t;
    double value = 0;
    ctck_status status = ctck_text_loss(context, NULL, shared_vocabulary, &letters, text, &value);
    add(digest, &value, sizeof value);
    for (; status == CTCK_OK && options.gaps < 2; options.gaps++)
        status = add_timed(
            ctck_align_text(context, &options, shared_vocabulary, &letters, text, &t), &t, digest);
    return status;
}

#define OPERATION(name, polls) {#name, name, polls}
const operation operations[OPERATIONS] = {OPERATION(loss, true),
                                          OPERATION(split_loss, true),
                                          OPERATION(hessian_product, true),
                                          OPERATION(measured_plan, true),
                                          OPERATION(greedy, true),
                                          OPERATION(beam_search, true),
                                          OPERATION(stream, true),
                                          OPERATION(prefixes, true),
                                          OPERATION(align, true),
                                          OPERATION(class_losses, true),
                                          OPERATION(selections, true),
                                          OPERATION(language_model, true),
                                          OPERATION(vocabulary, false),
                                          OPERATION(decode, true),
                                          OPERATION(new_decoder, true),
                                          OPERATION(find, true),
                                          OPERATION(decode_batch, true),
                                          OPERATION(decoder_stream, true),
                                          OPERATION(literal_decoder, true),
                                          OPERATION(written_text, true)};

void prepare_operations(void) {
    for (int i = 0; i < ROWS * CLASSES; i++)
        logits[i] = (float)(8 * random_unit());
    for (int i = 0; i < ROWS; i++)
        labels[i] = 1 + (int32_t)random_below(CLASSES - 1);
    scores = ctck_array_3d(logits, CTCK_FLOAT32, ITEMS, FRAMES, CLASSES);
    targets = ctck_array_2d(labels, CTCK_INT32, ITEMS, LABELS);
    rows = ctck_array_2d(logits, CTCK_FLOAT32, ROWS, CLASSES);
    row_labels = ctck_array_1d(labels, CTCK_INT32, ROWS);
    CHECK_OK(ctck_vocabulary_create(NULL, NULL, tokens, TOKENS, &shared_vocabulary));
    CHECK_OK(ctck_ngram_load_memory(NULL, arpa, strlen(arpa), &shared_model));
    CHECK_OK(create_decoder(NULL, &shared_decoder));
}
