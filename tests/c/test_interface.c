/* What the header promises about contexts, descriptors and structs. */
#include <fenv.h>
#include <stdatomic.h>
#include <string.h>

#include "failures.h"
#include "reference.h"

enum { ITEMS = 3, FRAMES = 600, CLASSES = 6, LABELS = 150 };

typedef struct {
    ctck_context context;
    ctck_loss_options options;
    ctck_array scores, targets, loss, grad;
} call;

static call valid;
static float expected[ITEMS * FRAMES * CLASSES];

static ctck_status run(const call *c) {
    return ctck_ctc_loss(&c->context, &c->options, &c->scores, &c->targets, NULL, NULL, &c->loss,
                         &c->grad, NULL);
}

static void check_same(const call *c) {
    memset(c->grad.data, 0, sizeof expected);
    CHECK_OK(run(c));
    CHECK(!memcmp(c->grad.data, (const char *)expected, sizeof expected), "other bits");
}

static void check_refused(const call *c, ctck_status status, const char *cause) {
    *(float *)valid.grad.data = *(float *)valid.loss.data = 7;
    CHECK(run(c) == status && strstr(ctck_error_message(), cause), "%s: %s", cause,
          ctck_error_message());
    CHECK(*(float *)valid.grad.data == 7 && *(float *)valid.loss.data == 7, "%s: written", cause);
}

#define REFUSES(change, status, cause)                                                             \
    do {                                                                                           \
        call c = valid;                                                                            \
        change;                                                                                    \
        check_refused(&c, status, cause);                                                          \
    } while (0)

static void bad_descriptors(void) {
    REFUSES(c.scores.data = NULL, CTCK_ERROR_VALUE, "scores has data that is null");
    REFUSES(c.scores.data = (char *)c.scores.data + 1, CTCK_ERROR_VALUE, "not aligned");
    REFUSES(c.scores.type = 99, CTCK_ERROR_TYPE, "scores has type unknown");
    REFUSES(c.scores.device = CTCK_DEVICE_CUDA, CTCK_ERROR_TYPE, "call runs on a GPU");
    REFUSES(c.scores.rank = 7, CTCK_ERROR_VALUE, "scores has 7 axes");
    REFUSES(c.scores.shape[1] = -1, CTCK_ERROR_VALUE, "length -1 on axis 1");
    REFUSES(c.scores.strides[0] = INT64_MIN, CTCK_ERROR_VALUE, "reach past any memory");
    REFUSES(c.scores.strides[2] = 2, CTCK_ERROR_VALUE, "stride 2 between classes");
    REFUSES(c.scores.shape[2] = (1 << 24) + 1, CTCK_ERROR_VALUE, "limit of 16777216");
    REFUSES(c.loss.type = CTCK_FLOAT64, CTCK_ERROR_TYPE, "must be float32");
    REFUSES(c.loss.data = c.scores.data, CTCK_ERROR_VALUE, "loss overlaps scores");
    REFUSES(c.grad.shape[1]--, CTCK_ERROR_VALUE, "grad has the length 599");
    REFUSES(c.grad.strides[1] = 1, CTCK_ERROR_VALUE, "grad overlaps itself");
    REFUSES(c.grad.data = (float *)c.scores.data + 1, CTCK_ERROR_VALUE, "grad overlaps scores");
    REFUSES(c.loss.data = (float *)c.grad.data + 5, CTCK_ERROR_VALUE, "grad overlaps loss");
    REFUSES(c.options.kind = 3, CTCK_ERROR_VALUE, "kind is 3");
    REFUSES(c.context.threads = -1, CTCK_ERROR_VALUE, "threads is -1");
}

static void outputs_may_be_fields_of_one_array(void) {
    struct {
        float loss;
        int32_t status;
    } items[ITEMS];
    memset(items, 0xff, sizeof items);
    const call *c = &valid;
    ctck_array loss = ctck_array_1d(&items->loss, CTCK_FLOAT32, ITEMS),
               status = ctck_array_1d(&items->status, CTCK_INT32, ITEMS);
    CHECK(ctck_ctc_loss(NULL, &c->options, &c->scores, &c->targets, NULL, NULL, &loss, NULL,
                        &status) == CTCK_ERROR_VALUE,
          "packed, they overlap");
    loss.strides[0] = status.strides[0] = 2;
    CHECK_OK(ctck_ctc_loss(NULL, &c->options, &c->scores, &c->targets, NULL, NULL, &loss, NULL,
                           &status));
    CHECK_OK(run(c));
    for (int i = 0; i < ITEMS; i++)
        CHECK(items[i].loss == ((float *)c->loss.data)[i] && !items[i].status, "item %d", i);
}

static void structs_can_grow(void) {
    REFUSES(c.options.size = 0, CTCK_ERROR_VALUE, "options.size is 0");
    REFUSES(c.options.size = sizeof(size_t) + 4, CTCK_ERROR_VALUE, "options.size is 12");
    struct {
        ctck_context context;
        int64_t newer;
    } grown = {{.size = sizeof grown}, 0};
    const call *c = &valid;
    CHECK_OK(ctck_ctc_loss(&grown.context, &c->options, &c->scores, &c->targets, NULL, NULL,
                           &c->loss, NULL, NULL));
    grown.newer = 1;
    CHECK(ctck_ctc_loss(&grown.context, &c->options, &c->scores, &c->targets, NULL, NULL, &c->loss,
                        NULL, NULL),
          "a newer field was ignored");
    ctck_info older = {.size = offsetof(ctck_info, threads), .threads = -7};
    CHECK_OK(ctck_get_info(&older));
    CHECK(!strcmp(older.version, CTCK_VERSION) && older.threads == -7, "written past its size");
}

static void the_callers_memory(void) {
    ledger l = {.failing = 1};
    call own = valid;
    own.context = context_of(&l);
    check_refused(&own, CTCK_ERROR_MEMORY, "could not allocate");
    check_same(&own);
    CHECK(l.allocations == 2 && !l.live, "%d allocations, or a leak", (int)l.allocations);
    REFUSES(c.context.allocate = own.context.allocate, CTCK_ERROR_VALUE,
            "both allocate and release");

    /* Without a plan, a call fits itself into the workspace, at any alignment. */
    own.context.workspace = guarded(400001);
    own.context.workspace_bytes = 400001;
    check_same(&own);
    CHECK(l.allocations == 2, "allocated beside the workspace");
    own.context.workspace_bytes = 1000;
    check_refused(&own, CTCK_ERROR_VALUE, "least workspace");
    ctck_loss_plan plan = {
        sizeof plan, ITEMS, FRAMES, LABELS, CLASSES, CTCK_FLOAT32, .grad_type = CTCK_FLOAT32};
    own.options.plan = &plan;
    check_refused(&own, CTCK_ERROR_VALUE, "open choices");
    CHECK_OK(ctck_plan_ctc_loss(NULL, NULL, &plan));
    own.context.workspace_bytes = plan.workspace_bytes - 1;
    check_refused(&own, CTCK_ERROR_VALUE, "this call needs");
    CHECK(ctck_describe_loss_plan(&plan, guarded(10), 10) == CTCK_ERROR_VALUE,
          "ten bytes held a plan");
}

static int cancel_at_zero(void *user) { return atomic_fetch_sub((atomic_int *)user, 1) <= 0; }

static void cancelling(void) {
    ctck_loss_plan plan = {sizeof plan,
                           ITEMS,
                           FRAMES,
                           LABELS,
                           CLASSES,
                           CTCK_FLOAT32,
                           CTCK_FLOAT32,
                           .parallel_batch = 1,
                           .parallel_time = 3,
                           .parallel_label = 2,
                           .serial_time = 3};
    atomic_int polls_left;
    call c = valid;
    c.context =
        (ctck_context){sizeof c.context, &polls_left, .threads = 6, .cancelled = cancel_at_zero};
    CHECK_OK(ctck_plan_ctc_loss(&c.context, NULL, &plan));
    c.options.plan = &plan;
    for (int polls = 0; polls < 300; polls += 1 + polls / 8) {
        atomic_store(&polls_left, polls);
        ctck_status status = run(&c);
        CHECK(status == (polls_left < 0 ? CTCK_ERROR_CANCELLED : CTCK_OK), "status %d", status);
        CHECK(polls > 0 || status == CTCK_ERROR_CANCELLED, "never polled");
    }
    check_same(&valid);
}

static void the_floating_point_mode_is_kept_and_ignored(void) {
    fesetround(FE_UPWARD);
    check_same(&valid);
    volatile float tiny = 0x1p-126F;
    CHECK(fegetround() == FE_UPWARD && tiny / 2 > 0, "the mode changed");
    fesetround(FE_TONEAREST);
}

int main(void) {
    start_test();
    problem p = random_problem(CTCK_FLOAT32, CTCK_LOGITS, (int64_t)ITEMS * FRAMES, CLASSES,
                               (int64_t)ITEMS * LABELS, 1);
    valid = (call){CTCK_INIT(ctck_context),
                   {.size = sizeof valid.options, .blank = p.blank},
                   ctck_array_3d(p.scores, CTCK_FLOAT32, ITEMS, FRAMES, CLASSES),
                   ctck_array_2d(p.target, CTCK_INT32, ITEMS, LABELS),
                   ctck_array_1d(guarded(sizeof(double[ITEMS])), CTCK_FLOAT32, ITEMS),
                   ctck_array_3d(guarded(sizeof expected), CTCK_FLOAT32, ITEMS, FRAMES, CLASSES)};
    CHECK_OK(run(&valid));
    memcpy(expected, valid.grad.data, sizeof expected);
    bad_descriptors();
    outputs_may_be_fields_of_one_array();
    structs_can_grow();
    the_callers_memory();
    cancelling();
    the_floating_point_mode_is_kept_and_ignored();
    return 0;
}
