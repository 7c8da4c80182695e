/* Turns a fuzzer's bytes into choices, and owns the memory of one case. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"

#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            (void)fprintf(stderr, "%s:%d: failed: %s\nthe latest message: %s\n", __FILE__,         \
                          __LINE__, #condition, ctck_error_message());                             \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

/* One case, which the program defines. */
void fuzz_case(void);

/* From [0, count). Once the bytes run out, choices are random, so short inputs go deep too. */
int64_t draw(int64_t count);

/* Random bits for bulk data, which use none of the bytes. */
uint64_t noise(void);

#define ONE_OF(type, ...)                                                                          \
    ((type[]){__VA_ARGS__})[draw(sizeof((type[]){__VA_ARGS__}) / sizeof(type))]

/* True at no more than two places in a case, so that most of it stays valid. */
bool spoil(void);

/* Numbers at the edges of types and limits. */
int64_t odd_integer(void);
double odd_real(void);

/* The value, or one of those if it is spoiled. */
int64_t integer_or_odd(int64_t value);
double real_or_odd(double value);

/* From [0, most], mostly small or next to a power of 2. */
int64_t draw_size(int64_t most);

/* Memory of exactly this size, which lives until the case ends. */
void *case_memory(size_t bytes);

/* A copy of a struct that starts with its size. If spoiled, it is null, older, newer or of no
 * possible size, and `original` loses the fields that the copy lacks. */
void *sized_copy(void *original, size_t size);
#define SIZED(value) sized_copy(&(value), sizeof(value))
