/* The fuzzer's cases of shapes, strides and bad arguments, with a fixed seed and with their calls
 * sent to the fibres. Those share the host's memory, so only the descriptors change. */
#include "../../fuzz/operators.h"
#include "check.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
void __wrap_fuzz_case(void);
__typeof__(spoil) __real_spoil, __wrap_spoil;
__typeof__(call_twice) __real_call_twice, __wrap_call_twice;
__typeof__(ctck_plan_ctc_loss) __real_ctck_plan_ctc_loss, __wrap_ctck_plan_ctc_loss;
__typeof__(ctck_ctc_loss) __real_ctck_ctc_loss, __wrap_ctck_ctc_loss;
__typeof__(ctck_greedy) __real_ctck_greedy, __wrap_ctck_greedy, __real_ctck_beam_search,
    __wrap_ctck_beam_search;
__typeof__(ctck_cross_entropy) __real_ctck_cross_entropy, __wrap_ctck_cross_entropy,
    __real_ctck_sum_squared_loss, __wrap_ctck_sum_squared_loss;
__typeof__(ctck_argmax) __real_ctck_argmax, __wrap_ctck_argmax, __real_ctck_argmin,
    __wrap_ctck_argmin;
__typeof__(ctck_topk) __real_ctck_topk, __wrap_ctck_topk;
__typeof__(ctck_accuracy) __real_ctck_accuracy, __wrap_ctck_accuracy;

enum { FAMILIES = 4 };
static int family, completed[FAMILIES];
static bool integers_on_device;
static bool has_bad_integers; /* The host would refuse them, and the device marks their items. */

static const ctck_array *on_device(const ctck_array *array) {
    if (!array || array->device != CTCK_DEVICE_CPU)
        return array;
    ctck_array *copy = case_memory(sizeof *copy);
    *copy = *array;
    copy->device = CTCK_DEVICE_CUDA;
    return copy;
}

static const ctck_array *placed(const ctck_array *integers) {
    return integers_on_device ? on_device(integers) : integers;
}

/* What is spoiled may lie on another array, which it could not from another device. */
bool __wrap_spoil(void) {
    bool spoiled = __real_spoil();
    integers_on_device |= spoiled;
    return spoiled;
}

/* A call with this context checks its arguments, and stops for want of a workspace. */
static void *refuse(void *user, size_t bytes) { return (void)user, (void)bytes, NULL; }
static void forget(void *user, void *memory) { (void)user, (void)memory; }
static const ctck_context DRY = {sizeof DRY, .allocate = refuse, .release = forget};

ctck_status __wrap_call_twice(operation *call, void *argument) {
    has_bad_integers = false;
    ctck_status status = __real_call_twice(call, argument);
    completed[family] += status == CTCK_OK;
    return has_bad_integers ? CTCK_ERROR_VALUE : status; /* The case then checks no item. */
}

ctck_status __wrap_ctck_plan_ctc_loss(const ctck_context *context, const ctck_plan_options *options,
                                      ctck_loss_plan *plan) {
    if (!plan || plan->size != sizeof *plan)
        return __real_ctck_plan_ctc_loss(context, options, plan);
    plan->device = CTCK_DEVICE_CUDA;
    ctck_status status = __real_ctck_plan_ctc_loss(context, options, plan);
    plan->device = status == CTCK_OK ? CTCK_DEVICE_CUDA : CTCK_DEVICE_CPU;
    return status;
}

ctck_status __wrap_ctck_ctc_loss(const ctck_context *context, const ctck_loss_options *options,
                                 const ctck_array *scores, const ctck_array *targets,
                                 const ctck_array *input_lengths, const ctck_array *target_lengths,
                                 const ctck_array *loss, const ctck_array *grad,
                                 const ctck_array *status) {
    scores = on_device(scores), loss = on_device(loss);
    grad = on_device(grad), status = on_device(status);
    has_bad_integers = __real_ctck_ctc_loss(&DRY, options, scores, targets, input_lengths,
                                            target_lengths, loss, grad, status) == CTCK_ERROR_VALUE;
    ctck_status result =
        __real_ctck_ctc_loss(context, options, scores, placed(targets), placed(input_lengths),
                             placed(target_lengths), loss, grad, status);
    if (result == CTCK_OK && has_bad_integers && status && status->shape[0]) {
        bool marked = false;
        for (int64_t item = 0; item < status->shape[0]; item++)
            marked |= ELEMENT(int32_t, status, item, 0, 0, 0) == CTCK_ITEM_BAD_ARGUMENT;
        REQUIRE(marked);
    }
    return result;
}

static ctck_status search(__typeof__(ctck_greedy) *real, const ctck_context *context,
                          const ctck_search_options *options, const ctck_array *scores,
                          const ctck_array *lengths, const ctck_hypotheses *given) {
    if (!given || given->size != sizeof *given)
        return real(context, options, scores, lengths, given);
    ctck_hypotheses h = *given;
    const ctck_array **arrays[] = {&scores,  &h.labels,      &h.lengths, &h.scores,
                                   &h.spans, &h.confidences, &h.status};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        *arrays[i] = on_device(*arrays[i]);
    has_bad_integers = real(&DRY, options, scores, lengths, &h) == CTCK_ERROR_VALUE;
    return real(context, options, scores, placed(lengths), &h);
}

#define WRAP_SEARCH(wrapper, real)                                                                 \
    ctck_status wrapper(const ctck_context *context, const ctck_search_options *options,           \
                        const ctck_array *scores, const ctck_array *lengths,                       \
                        const ctck_hypotheses *hypotheses) {                                       \
        return search(real, context, options, scores, lengths, hypotheses);                        \
    }

WRAP_SEARCH(__wrap_ctck_greedy, __real_ctck_greedy)
WRAP_SEARCH(__wrap_ctck_beam_search, __real_ctck_beam_search)

#define WRAP_LOSS(wrapper, real)                                                                   \
    ctck_status wrapper(const ctck_context *context, const ctck_classify_options *options,         \
                        const ctck_array *scores, const ctck_array *labels,                        \
                        const ctck_array *loss, const ctck_array *grad,                            \
                        const ctck_array *counts) {                                                \
        return real(context, options, on_device(scores), placed(labels), on_device(loss),          \
                    on_device(grad), on_device(counts));                                           \
    }

WRAP_LOSS(__wrap_ctck_cross_entropy, __real_ctck_cross_entropy)
WRAP_LOSS(__wrap_ctck_sum_squared_loss, __real_ctck_sum_squared_loss)

#define WRAP_EXTREME(wrapper, real)                                                                \
    ctck_status wrapper(const ctck_context *context, const ctck_array *x,                          \
                        const ctck_array *values, const ctck_array *indices) {                     \
        return real(context, on_device(x), on_device(values), on_device(indices));                 \
    }

WRAP_EXTREME(__wrap_ctck_argmax, __real_ctck_argmax)
WRAP_EXTREME(__wrap_ctck_argmin, __real_ctck_argmin)

ctck_status __wrap_ctck_topk(const ctck_context *context, const ctck_topk_options *options,
                             const ctck_array *x, const ctck_array *values,
                             const ctck_array *indices) {
    return __real_ctck_topk(context, options, on_device(x), on_device(values), on_device(indices));
}

ctck_status __wrap_ctck_accuracy(const ctck_context *context, const ctck_classify_options *options,
                                 const ctck_array *scores, const ctck_array *labels, int64_t k,
                                 const ctck_array *counts) {
    return __real_ctck_accuracy(context, options, on_device(scores), placed(labels), k,
                                on_device(counts));
}

void __wrap_fuzz_case(void) {
    static void (*const cases[FAMILIES])(void) = {fuzz_loss, fuzz_search, fuzz_class_loss,
                                                  fuzz_selection};
    /* A GPU refuses most options that are drawn for the first two, so they get more cases. */
    family = ONE_OF(int, 0, 0, 1, 1, 1, 1, 2, 3);
    integers_on_device = draw(2);
    begin_call();
    cases[family]();
    REQUIRE(!live_blocks());
}

int main(void) {
    start_test();
    const char *wanted = getenv("CTCKIT_TEST_CASES");
    for (long left = wanted ? strtol(wanted, NULL, 10) : 800; left > 0; left--) {
        uint32_t seed = (uint32_t)random_below(INT64_C(1) << 32);
        LLVMFuzzerTestOneInput((const uint8_t *)&seed, sizeof seed);
    }
    for (int i = 0; i < FAMILIES; i++) {
        printf("family %d completed %d calls\n", i, completed[i]);
        CHECK(completed[i] >= 10, "nearly all were refused");
    }
    return 0;
}
