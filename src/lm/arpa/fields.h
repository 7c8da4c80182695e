/* The fields of a line, and messages about them. Nothing here depends on the locale. */
#pragma once

#include <inttypes.h>

#include "base/status.h"
#include "lm/model.h"

#define FAIL_AT(line, format, ...)                                                                 \
    FAIL(CTCK_ERROR_VALUE, "line %" PRId64 ": " format, line, ##__VA_ARGS__)

/* The arguments of "%.*s". */
#define QUOTED(field) (int)((field).length < 60 ? (field).length : 60), (field).text

static inline bool is_space(char c) { return c == ' ' || c == '\t'; }
static inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

static inline const char *past_spaces(const char *at) {
    while (is_space(*at))
        at++;
    return at;
}

/* Takes the next field from a line that ends in '\n'. At the end it is empty. */
static inline ctck_field next_field(const char **line) {
    const char *start = past_spaces(*line), *at = start;
    while ((unsigned char)*at > ' ' || !(is_space(*at) || *at == '\n'))
        at++;
    *line = at;
    return (ctck_field){start, (size_t)(at - start)};
}

/* A decimal number or an infinity, from a field of next_field's. NaN if it is neither. */
double ctck_field_number(ctck_field field);
