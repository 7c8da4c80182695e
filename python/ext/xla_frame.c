#include "xla_frame.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { VERSION_MAJOR = 0, VERSION_MINOR = 1 };
enum { METADATA_EXTENSION = 1 };
enum { SCALAR_ATTRIBUTE = 3 };
enum { INVALID_ARGUMENT = 3, RESOURCE_EXHAUSTED = 8, FAILED_PRECONDITION = 9 };

typedef struct {
    size_t size;
    xla_version version;
    uint32_t traits;
} xla_metadata;

typedef struct {
    xla_extension base;
    xla_metadata *metadata;
} xla_query;

typedef struct {
    int type;
    const void *value;
} xla_scalar;

/* By XLA's number for each type. Its first is bool. */
static int type_for(int xla_type) {
    static const int types[] = {[1] = CTCK_UINT8,    [2] = CTCK_INT8,     [3] = CTCK_INT16,
                                [4] = CTCK_INT32,    [5] = CTCK_INT64,    [6] = CTCK_UINT8,
                                [7] = CTCK_UINT16,   [8] = CTCK_UINT32,   [9] = CTCK_UINT64,
                                [10] = CTCK_FLOAT16, [11] = CTCK_FLOAT32, [12] = CTCK_FLOAT64,
                                [16] = CTCK_BFLOAT16};
    return (size_t)xla_type < sizeof types / sizeof *types ? types[xla_type] : CTCK_NO_TYPE;
}

bool xla_answer_query(const xla_frame *frame) {
    const xla_extension *extension = frame->head.extensions;
    if (!extension || extension->type != METADATA_EXTENSION)
        return false;
    xla_metadata *metadata = ((const xla_query *)extension)->metadata;
    metadata->version = (xla_version){{sizeof(xla_version), NULL}, VERSION_MAJOR, VERSION_MINOR};
    metadata->traits = 0;
    return true;
}

xla_error *xla_read_array(const xla_frame *frame, const xla_buffers *buffers, int64_t index,
                          int rank, xla_place place, ctck_array *array) {
    if (index < 0 || index >= buffers->count || buffers->items[index]->rank < rank)
        return xla_fail(frame, CTCK_ERROR_VALUE, "the call lacks a buffer %" PRId64 " with %d axes",
                        index, rank);
    const xla_buffer *buffer = buffers->items[index];
    int64_t merged = buffer->rank - rank, stride = 1;
    *array = (ctck_array){.data = buffer->data,
                          .type = type_for(buffer->type),
                          .device = place.device,
                          .device_index = place.index,
                          .rank = rank};
    for (int axis = rank - 1; axis >= 0; axis--) {
        array->shape[axis] = buffer->shape[merged + axis];
        array->strides[axis] = stride;
        stride *= array->shape[axis] ? array->shape[axis] : 1;
    }
    for (int64_t axis = 0; axis < merged; axis++)
        array->shape[0] *= buffer->shape[axis];
    return NULL;
}

static bool store_attribute(const xla_text *name, const xla_scalar *scalar, record *to) {
    const struct_field *f = find_field(to->table, name->text, name->length);
    if (!f || type_for(scalar->type) != (takes_real(f) ? CTCK_FLOAT64 : CTCK_INT64))
        return false;
    field_number number;
    memcpy(&number, scalar->value, sizeof number);
    return store_number(to, f, number);
}

xla_error *xla_read_attributes(const xla_frame *frame, record *records, int count) {
    const xla_attributes *attributes = &frame->attributes;
    for (int64_t i = 0; i < attributes->count; i++) {
        const xla_text *name = attributes->names[i];
        bool stored = false;
        for (int r = 0; r < count && !stored && attributes->kinds[i] == SCALAR_ATTRIBUTE; r++)
            stored = store_attribute(name, attributes->values[i], &records[r]);
        if (!stored)
            return xla_fail(frame, CTCK_ERROR_VALUE,
                            "the attribute %.*s is unknown, or has a bad type or value",
                            (int)name->length, name->text);
    }
    return NULL;
}

xla_error *xla_fail(const xla_frame *frame, ctck_status status, const char *format, ...) {
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    xla_error_request request = {.head.size = sizeof request,
                                 .message = message,
                                 .code = status == CTCK_ERROR_MEMORY   ? RESOURCE_EXHAUSTED
                                         : status == CTCK_ERROR_DEVICE ? FAILED_PRECONDITION
                                                                       : INVALID_ARGUMENT};
    return frame->api->create_error(&request);
}

xla_error *xla_outcome(const xla_frame *frame, ctck_status status) {
    return status == CTCK_OK ? NULL : xla_fail(frame, status, "%s", ctck_error_message());
}
