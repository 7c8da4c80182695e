/* What the C tests share: checks, seeded numbers, and buffers that end at a guard page. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "simd/isa.h"

#define CHECK(condition, ...)                                                                      \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            printf("%s:%d: failed: %s\n", __FILE__, __LINE__, #condition);                         \
            printf(" " __VA_ARGS__);                                                               \
            fail_test();                                                                           \
        }                                                                                          \
    } while (0)

#define CHECK_OK(call) CHECK((call) == CTCK_OK, "%s", ctck_error_message())

_Noreturn void fail_test(void);

/* Prints the seed, which is CTCKIT_TEST_SEED or 1. Skips the test if CTCKIT_ISA cannot run here.
 * It does not start CUDA, so the test may still fork. */
void start_test(void);
_Noreturn void skip_test(const char *reason);

/* From [0, count), from [0, 1), and standard normal. */
int64_t random_below(int64_t count);
double random_unit(void);
double random_normal(void);

#define RANDOM_OF(...)                                                                             \
    ((double[]){__VA_ARGS__})[random_below(sizeof((double[]){__VA_ARGS__}) / sizeof(double))]

/* Filled with bytes of all ones. It is as aligned as its size, and lives until free_guarded. */
void *guarded(int64_t bytes);
void free_guarded(void);

/* These three are for packed arrays. */
static inline int64_t size_of(const ctck_array *array) {
    return array->shape[0] * array->strides[0];
}

static inline size_t bytes_in(const ctck_array *array) {
    return (size_t)(size_of(array) * type_bytes(array->type));
}

static inline bool same_bytes(const ctck_array *a, const ctck_array *b) {
    return !memcmp(a->data, b->data, bytes_in(a));
}

/* The bytes that the latest error states as the least that would do. */
size_t least_workspace(void);

/* One element of a floating type, in plain C. */
double get_number(int type, const void *data, int64_t index);
void set_number(int type, void *data, int64_t index, double value);

/* The relative error of rounding to a type. */
double rounding_of(int type);
