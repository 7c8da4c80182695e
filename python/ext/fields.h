/* The library's structs cross to and from Python as dicts, each through one table of its fields.
 *
 * A key is the name of a field. A field without a key, or with None, keeps its default of zero, and
 * a key without a field is an error. So a new option needs one line in its struct's table. */
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <stdbool.h>

#include "ctckit.h"

typedef enum {
    INT16_FIELD,
    INT32_FIELD,
    INT64_FIELD,
    SIZE_FIELD,
    DOUBLE_FIELD,
    INT64_POINTER_FIELD,  /* To one number. */
    DOUBLE_POINTER_FIELD, /* To one number. */
    STRING_FIELD,         /* A str without a zero character, or any bytes. */
    CAPSULE_FIELD
} field_type;

/* A table ends with {0}. */
typedef struct {
    const char *name;
    size_t name_length, offset;
    field_type type;
    const char *capsule_name;
} struct_field;

/* clang-format off */
#define FIELD(type, name)                                                                          \
    {#name, sizeof #name - 1, offsetof(type, name),                                                \
     _Generic(((type *)0)->name,                                                                   \
              int16_t: INT16_FIELD, int32_t: INT32_FIELD, int64_t: INT64_FIELD,                    \
              size_t: SIZE_FIELD, double: DOUBLE_FIELD, const int64_t *: INT64_POINTER_FIELD,      \
              const double *: DOUBLE_POINTER_FIELD, const char *: STRING_FIELD),                   \
     NULL}

/* A pointer that Python holds in a capsule of this name. */
#define CAPSULE(type, name, capsule_name)                                                          \
    {#name, sizeof #name - 1, offsetof(type, name), CAPSULE_FIELD, capsule_name}
/* clang-format on */

typedef union {
    int64_t integer;
    double real;
} field_number;

#define MAX_POINTED 16

/* A struct that is being filled. It then points into this record and into the dict's values, so
 * both must last until the library has read it. */
typedef struct {
    const struct_field *table;
    void *filled;
    int pointed_count;
    field_number pointed[MAX_POINTED];
} record;

#define RECORD(fields, address) {.table = (fields), .filled = (address)}

/* Fills a record's struct from a dict. It is a converter for "O&". */
int convert_record(PyObject *dict, void *to);

/* The reverse, for a struct of numbers and strings. */
PyObject *dict_of(const struct_field *table, const void *from);

/* For other sources than Python. These three need no GIL. */
const struct_field *find_field(const struct_field *table, const char *name, size_t length);
bool takes_real(const struct_field *f);

/* Returns false if the field cannot hold the number. */
bool store_number(record *to, const struct_field *f, field_number number);
