/* XLA's foreign function interface, as far as a handler needs it, and calls read from it.
 *
 * The structs are the leading fields of those in version 0.1 of that interface, which later
 * versions extend. Declaring them here spares the build a copy of jaxlib. */
#pragma once

#include "fields.h"

typedef struct xla_error xla_error;

typedef struct xla_extension {
    size_t size;
    int type;
    struct xla_extension *next;
} xla_extension;

/* How each of the other structs begins. */
typedef struct {
    size_t size;
    xla_extension *extensions;
} xla_head;

typedef struct {
    xla_head head;
    int major, minor;
} xla_version;

typedef struct {
    xla_head head;
    const char *message;
    int code;
} xla_error_request;

typedef struct {
    xla_head head;
    void *context, *stream;
} xla_stream_request;

typedef struct {
    xla_head head;
    xla_version version;
    const void *internal;
    xla_error *(*create_error)(xla_error_request *request);
    void (*unused[3])(void);
    xla_error *(*get_stream)(xla_stream_request *request);
} xla_api;

typedef struct {
    xla_head head;
    int type;
    void *data;
    int64_t rank, *shape;
} xla_buffer;

typedef struct {
    xla_head head;
    int64_t count;
    int *kinds;
    xla_buffer **items;
} xla_buffers;

typedef struct {
    const char *text;
    size_t length;
} xla_text;

typedef struct {
    xla_head head;
    int64_t count;
    int *kinds;
    xla_text **names;
    void **values;
} xla_attributes;

typedef struct {
    xla_head head;
    const xla_api *api;
    void *context;
    int stage;
    xla_buffers arguments, results;
    xla_attributes attributes;
} xla_frame;

/* XLA first calls a handler to learn its version. If this is that call, answers it. */
bool xla_answer_query(const xla_frame *frame);

typedef struct {
    int32_t device, index;
} xla_place;

#define XLA_CPU ((xla_place){CTCK_DEVICE_CPU, 0})

/* A handler returns null or an error, and so does each function below. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        xla_error *tried = (call);                                                                 \
        if (tried)                                                                                 \
            return tried;                                                                          \
    } while (0)

xla_error *xla_fail(const xla_frame *frame, ctck_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* For a call of the library, with its message. */
xla_error *xla_outcome(const xla_frame *frame, ctck_status status);

/* Describes a buffer with this rank. vmap adds leading axes, which are merged into the first. */
xla_error *xla_read_array(const xla_frame *frame, const xla_buffers *buffers, int64_t index,
                          int rank, xla_place place, ctck_array *array);

/* Stores each attribute, an int64 or a float64, in the field of its name in one of the records. */
xla_error *xla_read_attributes(const xla_frame *frame, record *records, int count);
