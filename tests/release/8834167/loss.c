/* The CTC loss and gradient of one item:  cc loss.c $(pkg-config --cflags --libs ctckit) */
#include <ctckit.h>
#include <stdio.h>

int main(void) {
    /* Three frames of three classes. Class 0 is the blank. */
    float probabilities[3][3] = {{.5F, .3F, .2F}, {.4F, .3F, .3F}, {.2F, .2F, .6F}};
    int32_t labels[2] = {1, 2};
    float value = 0, derivative[3][3] = {{0}};

    ctck_array scores = ctck_array_3d(probabilities, CTCK_FLOAT32, 1, 3, 3);
    ctck_array targets = ctck_array_2d(labels, CTCK_INT32, 1, 2);
    ctck_array loss = ctck_array_1d(&value, CTCK_FLOAT32, 1);
    ctck_array grad = ctck_array_3d(derivative, CTCK_FLOAT32, 1, 3, 3);

    ctck_loss_options options = CTCK_INIT(ctck_loss_options);
    options.kind = CTCK_PROBS;

    if (ctck_ctc_loss(NULL, &options, &scores, &targets, NULL, NULL, &loss, &grad, NULL)) {
        printf("ctckit: %s\n", ctck_error_message());
        return 1;
    }
    printf("loss %f\n", value);
    for (int t = 0; t < 3; t++)
        printf("%8.4f %8.4f %8.4f\n", derivative[t][0], derivative[t][1], derivative[t][2]);
    return 0;
}
