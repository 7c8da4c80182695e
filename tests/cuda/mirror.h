/* Copies a call's arrays to the device, and back after it. */
#pragma once

#include "check.h"

#define MOST_MIRRORED 12

/* The GPU that arrays go to. On fibres, 1 has a T4's shared memory. */
extern int mirror_device;

typedef struct {
    ctck_context context; /* The caller's, with a stream. */
    int regions;
    ctck_array arrays[MOST_MIRRORED];
    struct {
        char *begin, *end, *block, *copy;
        bool written;
    } region[MOST_MIRRORED];
} mirror;

/* `arrays` points to `count` descriptors or nulls, of which the first `inputs` are not written.
 * Each is replaced with one on the device. Arrays that overlap here do so there. */
void start_mirror(mirror *m, const ctck_context *context, const ctck_array ***arrays, int count,
                  int inputs);

/* Waits for the stream, brings the outputs back, and returns `status`. */
ctck_status finish_mirror(mirror *m, ctck_status status);

/* MIRROR(m, context, inputs, &scores, &loss) declares and starts one. */
#define MIRROR(m, context, inputs, ...)                                                            \
    mirror m;                                                                                      \
    const ctck_array **mirrored_[] = {__VA_ARGS__};                                                \
    start_mirror(&m, context, mirrored_, sizeof mirrored_ / sizeof *mirrored_, inputs)
