/* Runs each operator once against the CPU, and times it. Each has a process of its own, so one that
 * crashes or hangs hides no other. With the argument `start`, it only starts CUDA. */
#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "device.h"
#include "mirror.h"
#include "os/threads.h"

#ifdef ON_FIBRES
enum { ITEMS = 2, FRAMES = 20, CLASSES = 40, REPEATS = 1, SECONDS = 100 };
#else
enum { ITEMS = 32, FRAMES = 400, CLASSES = 256, REPEATS = 20, SECONDS = 7 };
#endif
enum { ROWS = ITEMS * FRAMES, LABELS = FRAMES / 4, K = 5, WIDTH = 10, OUTPUTS = 3 };

typedef enum {
    LOSS,
    GREEDY,
    BEAM,
    CROSS_ENTROPY,
    SQUARED,
    ARGMAX,
    TOPK,
    ACCURACY,
    COUNT
} operation;
static const char *const names[COUNT] = {"ctc_loss",      "greedy",           "beam_search",
                                         "cross_entropy", "sum_squared_loss", "argmax",
                                         "topk",          "accuracy"};

static ctck_status call(operation which, const ctck_context *context, const ctck_array *x,
                        const ctck_array *labels, const ctck_array *const *out) {
    ctck_hypotheses found = {sizeof found, out[0], out[1], .scores = out[2]};
    ctck_search_options options = {sizeof options, .beam_width = WIDTH};
    switch (which) {
    case LOSS:
        return ctck_ctc_loss(context, NULL, x, labels, NULL, NULL, out[0], out[1], out[2]);
    case GREEDY:
        return ctck_greedy(context, NULL, x, NULL, &found);
    case BEAM:
        return ctck_beam_search(context, &options, x, NULL, &found);
    case CROSS_ENTROPY:
        return ctck_cross_entropy(context, NULL, x, labels, out[0], out[1], out[2]);
    case SQUARED:
        return ctck_sum_squared_loss(context, NULL, x, labels, out[0], out[1], out[2]);
    case ARGMAX:
        return ctck_argmax(context, x, NULL, out[0]);
    case TOPK:
        return ctck_topk(context, NULL, x, NULL, out[0]);
    default:
        return ctck_accuracy(context, NULL, x, labels, K, out[0]);
    }
}

static void make_outputs(operation which, const ctck_array *x, ctck_array *out) {
    ctck_array counts = ctck_array_1d(NULL, CTCK_INT64, 2);
    memset(out, 0, OUTPUTS * sizeof *out);
    if (which == GREEDY || which == BEAM) {
        out[0] = ctck_array_3d(NULL, CTCK_INT32, ITEMS, 1, FRAMES);
        out[1] = ctck_array_2d(NULL, CTCK_INT32, ITEMS, 1);
        out[2] = ctck_array_2d(NULL, CTCK_FLOAT64, ITEMS, 1);
    } else if (which <= SQUARED) {
        out[0] = ctck_array_1d(NULL, CTCK_FLOAT32, x->shape[0]);
        out[1] = *x;
        out[2] = which == LOSS ? ctck_array_1d(NULL, CTCK_INT32, ITEMS) : counts;
    } else {
        out[0] = which == ARGMAX ? ctck_array_1d(NULL, CTCK_INT64, ROWS)
                 : which == TOPK ? ctck_array_2d(NULL, CTCK_INT64, ROWS, K)
                                 : counts;
    }
    for (int i = 0; i < OUTPUTS && out[i].rank; i++)
        out[i].data = guarded((int64_t)bytes_in(out + i));
}

/* Integers must be equal. Of the rest, returns the largest error, relative above 1. */
static double error_of(const ctck_array *found, const ctck_array *expected) {
    double most = 0;
    for (int64_t i = 0; i < size_of(found); i++) {
        if (!is_floating(found->type)) {
            CHECK(integer_at(found, i) == integer_at(expected, i), "element %d", (int)i);
            continue;
        }
        double x = get_number(found->type, found->data, i),
               y = get_number(found->type, expected->data, i);
        double error = fabs(x - y) / fmax(1, fabs(y));
        CHECK(error <= 2e-5, "element %d is %g, and on the CPU %g", (int)i, x, y);
        most = fmax(most, error);
    }
    return most;
}

static void try_operator(operation which) {
    float *numbers = guarded((int64_t)ROWS * CLASSES * 4);
    int32_t *classes = guarded((int64_t)ROWS * 4);
    for (int i = 0; i < ROWS * CLASSES; i++)
        numbers[i] = (float)(10 * random_unit());
    for (int i = 0; i < ROWS; i++)
        classes[i] = 1 + (int32_t)random_below(CLASSES - 1);
    ctck_array scores = which <= BEAM ? ctck_array_3d(numbers, CTCK_FLOAT32, ITEMS, FRAMES, CLASSES)
                                      : ctck_array_2d(numbers, CTCK_FLOAT32, ROWS, CLASSES);
    ctck_array targets = which <= BEAM ? ctck_array_2d(classes, CTCK_INT32, ITEMS, LABELS)
                                       : ctck_array_1d(classes, CTCK_INT32, ROWS);
    ctck_array expected[OUTPUTS], found[OUTPUTS];
    make_outputs(which, &scores, expected);
    make_outputs(which, &scores, found);
    const ctck_array *x = &scores, *labels = &targets, *out[] = {found, found + 1, found + 2};
    CHECK_OK(
        call(which, NULL, x, labels, (const ctck_array *[]){expected, expected + 1, expected + 2}));

    for (int i = 0; i < OUTPUTS; i++)
        out[i] = found[i].rank ? out[i] : NULL;
    MIRROR(m, NULL, 2, &x, &labels, out, out + 1, out + 2);
    CHECK_OK(call(which, &m.context, x, labels, out));
    stream_wait(m.context.stream);
    double start = ctck_seconds_now();
    for (int i = 0; i < REPEATS; i++)
        CHECK_OK(call(which, &m.context, x, labels, out));
    stream_wait(m.context.stream);
    double seconds = (ctck_seconds_now() - start) / REPEATS, error = 0;
    finish_mirror(&m, CTCK_OK);
    for (int i = 0; i < OUTPUTS && found[i].rank; i++)
        error = fmax(error, error_of(found + i, expected + i));
    printf("passed  %10.1f us a call, within %.1e of the CPU\n", 1e6 * seconds, error);
}

int main(int count, char **arguments) {
    if (count > 1 && !strcmp(arguments[1], "start")) {
        device_release(device_allocate(1));
        return 0;
    }
    start_test();
    printf("%d items of %d frames, %d classes and %d labels; top %d; a beam of %d\n", ITEMS, FRAMES,
           CLASSES, LABELS, K, WIDTH);
    int failures = 0;
    for (operation which = 0; which < COUNT; which++) {
        printf("%-18s", names[which]);
        (void)fflush(stdout);
        pid_t child = fork();
        if (child == 0) {
            alarm(SECONDS);
            try_operator(which);
            exit(0);
        }
        int status;
        CHECK(child > 0 && waitpid(child, &status, 0) == child, "no process");
        if (status)
            printf("%s FAILED%s\n", names[which],
                   WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM ? ": out of time" : "");
        failures += status != 0;
    }
    return failures;
}
