/* An array on a GPU that cannot be used gets a message that says what to install. Given a real back
 * end, this also shows that it loads, and copes without a driver. */
#include "device/gpu.h"
#include "failures.h"

/* As if `kind` were the last option that the back end handles. */
static void check_later_options(void) {
    ctck_loss_options options = {sizeof options, .blank = 1, .kind = -1};
    CHECK_OK(CHECK_GPU_OPTIONS(ctck_loss_options, NULL, kind));
    CHECK_OK(CHECK_GPU_OPTIONS(ctck_loss_options, &options, kind));
    options.softmax_grad = 1;
    CHECK_REFUSED(CHECK_GPU_OPTIONS(ctck_loss_options, &options, kind), "on the CPU");
}

static void a_blank_penalty_is_refused(void) {
    float scores[] = {0, 0};
    int32_t label = 0, length = 0;
    double score = 0;
    ctck_array arrays[] = {
        ctck_array_3d(scores, CTCK_FLOAT32, 1, 1, 2), ctck_array_3d(&label, CTCK_INT32, 1, 1, 1),
        ctck_array_2d(&length, CTCK_INT32, 1, 1), ctck_array_2d(&score, CTCK_FLOAT64, 1, 1)};
    for (int i = 0; i < 4; i++)
        arrays[i].device = CTCK_DEVICE_CUDA;
    ctck_search_options options = {sizeof options, .blank_penalty = 1};
    ctck_hypotheses found = {sizeof found, arrays + 1, arrays + 2, .scores = arrays + 3};
    CHECK_REFUSED(ctck_beam_search(NULL, &options, arrays, NULL, &found), "on the CPU");
}

int main(void) {
    start_test();
    check_later_options();
    a_blank_penalty_is_refused();
    ctck_info info = CTCK_INIT(ctck_info);
    CHECK_OK(ctck_get_info(&info));
    if (info.cuda)
        skip_test("there is a GPU");
    float scores[] = {0, 0}, value = 0;
    ctck_array on_gpu = ctck_array_3d(scores, CTCK_FLOAT32, 1, 1, 2);
    ctck_array targets = ctck_array_2d(NULL, CTCK_INT32, 1, 0);
    ctck_array loss = ctck_array_1d(&value, CTCK_FLOAT32, 1);
    on_gpu.device = loss.device = CTCK_DEVICE_CUDA;
    ctck_status status =
        ctck_ctc_loss(NULL, NULL, &on_gpu, &targets, NULL, NULL, &loss, NULL, NULL);
    const char *advice = getenv("CTCKIT_CUDA_LIBRARY") ? "install an NVIDIA driver" : "install ";
    CHECK_FAILS(status, CTCK_ERROR_DEVICE, advice);
#ifndef __linux__
    CHECK(!strstr(ctck_error_message(), "libctckit_cuda"), "a file was tried");
#endif
    puts(ctck_error_message());
    return 0;
}
