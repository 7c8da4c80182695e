#include "base/array.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/status.h"

static ctck_array packed(const void *data, ctck_type type, int rank, const int64_t *shape) {
    ctck_array array = {.data = (void *)data, .type = type, .rank = rank};
    uint64_t stride = 1; /* A shape that overflows this is refused when it is used. */
    for (int axis = rank - 1; axis >= 0; axis--) {
        array.shape[axis] = shape[axis];
        array.strides[axis] = (int64_t)stride;
        stride *= (uint64_t)shape[axis];
    }
    return array;
}

ctck_array ctck_array_1d(const void *data, ctck_type type, int64_t n0) {
    return packed(data, type, 1, &n0);
}

ctck_array ctck_array_2d(const void *data, ctck_type type, int64_t n0, int64_t n1) {
    return packed(data, type, 2, (int64_t[]){n0, n1});
}

ctck_array ctck_array_3d(const void *data, ctck_type type, int64_t n0, int64_t n1, int64_t n2) {
    return packed(data, type, 3, (int64_t[]){n0, n1, n2});
}

ctck_array ctck_array_4d(const void *data, ctck_type type, int64_t n0, int64_t n1, int64_t n2,
                         int64_t n3) {
    return packed(data, type, 4, (int64_t[]){n0, n1, n2, n3});
}

const char *ctck_type_name(int type) {
    static const char *const names[] = {"none",   "float16", "bfloat16", "float32", "float64",
                                        "int8",   "int16",   "int32",    "int64",   "uint8",
                                        "uint16", "uint32",  "uint64"};
    return type >= 0 && type <= CTCK_UINT64 ? names[type] : "unknown";
}

const char *ctck_device_name(int64_t device) {
    return device == CTCK_DEVICE_CUDA ? "a GPU" : "the CPU";
}

static bool is_empty(const ctck_array *array) {
    for (int axis = 0; axis < array->rank; axis++)
        if (array->shape[axis] == 0)
            return true;
    return false;
}

/* The bytes that an array covers, counted from its data. False if they pass any address space. */
static bool find_extent(const ctck_array *array, ctck_range *extent) {
    const int64_t most = INT64_C(1) << 57;
    int64_t bytes = type_bytes(array->type);
    *extent = (ctck_range){0, bytes};
    for (int axis = 0; axis < array->rank; axis++) {
        int64_t last;
        if (__builtin_mul_overflow(array->shape[axis] - 1, array->strides[axis], &last) ||
            last > most || last < -most)
            return false;
        *(last < 0 ? &extent->begin : &extent->end) += last * bytes;
    }
    return true;
}

ctck_status ctck_check_array(const ctck_array *array, const char *name, int rank, unsigned types) {
    if (!array)
        return FAIL(CTCK_ERROR_VALUE, "%s is null", name);
    if (array->device != CTCK_DEVICE_CPU && !is_on_gpu(array))
        return FAIL(CTCK_ERROR_TYPE, "%s has the device %d, which is unknown", name, array->device);
    if (is_on_gpu(array) && !(types & ON_GPU_TOO))
        return FAIL(CTCK_ERROR_TYPE, "%s is on a GPU, and this function runs on the CPU", name);
    types &= ~ON_GPU_TOO;
    if (array->type < 0 || array->type > CTCK_UINT64 || !(types & ONLY(array->type)))
        return FAIL(CTCK_ERROR_TYPE, "%s has type %s, and must be %s", name,
                    ctck_type_name(array->type),
                    types == FLOATING_TYPES     ? "float16, bfloat16, float32 or float64"
                    : types == SELECTABLE_TYPES ? "floating, uint8, or an integer of 32 or 64 bits"
                    : types == INTEGER_TYPES    ? "of an integer type"
                                                : ctck_type_name(__builtin_ctz(types)));
    if (array->rank != rank)
        return FAIL(CTCK_ERROR_VALUE, "%s has %d axes, and must have %d", name, array->rank, rank);
    for (int axis = 0; axis < rank; axis++)
        if (array->shape[axis] < 0)
            return FAIL(CTCK_ERROR_VALUE, "%s has the length %" PRId64 " on axis %d", name,
                        array->shape[axis], axis);
    if (is_empty(array))
        return CTCK_OK;
    if (!array->data || (uintptr_t)array->data & (uintptr_t)(type_bytes(array->type) - 1))
        return FAIL(CTCK_ERROR_VALUE, "%s has data that is null, or not aligned to its type", name);
    ctck_range extent;
    if (!find_extent(array, &extent))
        return FAIL(CTCK_ERROR_VALUE, "%s has strides that reach past any memory", name);
    return CTCK_OK;
}

ctck_status ctck_check_shaped(const ctck_array *array, const char *name, int rank, unsigned types,
                              const int64_t *shape) {
    TRY(ctck_check_array(array, name, rank, types));
    for (int axis = 0; axis < rank; axis++)
        if (shape[axis] >= 0 && array->shape[axis] != shape[axis])
            return FAIL(CTCK_ERROR_VALUE,
                        "%s has the length %" PRId64 " on axis %d, where the call needs %" PRId64,
                        name, array->shape[axis], axis, shape[axis]);
    return CTCK_OK;
}

static ctck_status check_same_device(const ctck_array *array, const char *name,
                                     const ctck_array *input) {
    if (is_on_gpu(array) != is_on_gpu(input))
        return FAIL(CTCK_ERROR_TYPE, "%s is on %s, and the call runs on %s", name,
                    ctck_device_name(array->device), ctck_device_name(input ? input->device : 0));
    if (is_on_gpu(array) && array->device_index != input->device_index)
        return FAIL(CTCK_ERROR_TYPE, "%s is on GPU %d, and the call runs on GPU %d", name,
                    array->device_index, input->device_index);
    return CTCK_OK;
}

ctck_status ctck_check_integers(const ctck_array *array, const char *name, int rank,
                                const int64_t *shape, const ctck_array *input) {
    TRY(ctck_check_shaped(array, name, rank, INTEGER_TYPES | ON_GPU_TOO, shape));
    return is_on_gpu(array) ? check_same_device(array, name, input) : CTCK_OK;
}

ctck_status ctck_check_rows(const ctck_array *array, const char *name) {
    int last = array->rank - 1;
    if (array->strides[last] != 1 && array->shape[last] > 1 && !is_empty(array))
        return FAIL(CTCK_ERROR_VALUE, "%s has the stride %" PRId64 " between classes, not 1", name,
                    array->strides[last]);
    return CTCK_OK;
}

/* Each axis must step over all that the axes of smaller stride cover. */
static ctck_status check_writable(const ctck_array *array, const char *name) {
    if (is_empty(array))
        return CTCK_OK;
    for (int axis = 0; axis < array->rank; axis++) {
        if (array->shape[axis] == 1)
            continue;
        int64_t stride = llabs(array->strides[axis]), covered = 0;
        for (int other = 0; other < array->rank; other++)
            if (other != axis && array->shape[other] > 1 && llabs(array->strides[other]) <= stride)
                covered += (array->shape[other] - 1) * llabs(array->strides[other]);
        if (stride <= covered)
            return FAIL(CTCK_ERROR_VALUE, "%s overlaps itself along axis %d", name, axis);
    }
    return CTCK_OK;
}

/* The largest number of bytes that divides `period` and each step between the elements. */
static int64_t common_period(const ctck_array *array, int64_t period) {
    for (int axis = 0; axis < array->rank; axis++) {
        int64_t step = array->shape[axis] > 1 ? llabs(array->strides[axis]) : 0;
        for (step *= type_bytes(array->type); step;) {
            int64_t rest = period % step;
            period = step;
            step = rest;
        }
    }
    return period;
}

/* As two fields do in an array of structs. `b` starts `apart` bytes after `a`. */
static bool interleave(const ctck_array *a, const ctck_array *b, int64_t apart) {
    int64_t period = common_period(a, common_period(b, 0));
    int64_t phase = period ? (apart % period + period) % period : 0;
    return phase >= type_bytes(a->type) && phase + type_bytes(b->type) <= period;
}

ctck_status ctck_check_apart(const ctck_array *a, const char *a_name, const ctck_array *b,
                             const char *b_name) {
    ctck_range of_a, of_b;
    if (!a || !b || a->device != b->device || is_empty(a) || is_empty(b) ||
        !find_extent(a, &of_a) || !find_extent(b, &of_b))
        return CTCK_OK;
    int64_t apart = (int64_t)((uintptr_t)b->data - (uintptr_t)a->data);
    if (apart < of_a.end - of_b.begin && apart > of_a.begin - of_b.end && !interleave(a, b, apart))
        return FAIL(CTCK_ERROR_VALUE, "%s overlaps %s in memory", a_name, b_name);
    return CTCK_OK;
}

ctck_status ctck_check_all_apart(const ctck_named_array *arrays, size_t count) {
    for (const ctck_named_array *a = arrays; a < arrays + count; a++)
        for (const ctck_named_array *b = arrays; b < a; b++)
            TRY(ctck_check_apart(a->array, a->name, b->array, b->name));
    return CTCK_OK;
}

static bool same_view(const ctck_array *a, const ctck_array *b) {
    for (int axis = 0; axis < a->rank; axis++)
        if (a->shape[axis] > 1 && a->strides[axis] != b->strides[axis])
            return false;
    return a->data == b->data && type_bytes(a->type) == type_bytes(b->type);
}

ctck_status ctck_check_output_array(const ctck_array *output, const char *name, int rank,
                                    unsigned types, const int64_t *shape, const ctck_array *input) {
    TRY(ctck_check_shaped(output, name, rank, types | ON_GPU_TOO, shape));
    TRY(check_same_device(output, name, input));
    TRY(check_writable(output, name));
    if (input && types == FLOATING_TYPES && rank == input->rank && same_view(output, input))
        return CTCK_OK;
    return ctck_check_apart(output, name, input, "scores");
}

double ctck_number_at(ctck_rows rows, int64_t row, int64_t index) {
    const void *data = rows_from(rows, row).data;
    if (rows.type == CTCK_FLOAT64)
        return ((const double *)data)[index];
    if (rows.type == CTCK_FLOAT32)
        return ((const float *)data)[index];
    uint32_t half = ((const uint16_t *)data)[index], size = half & 0x7fff, bits = half << 16;
    if (rows.type == CTCK_FLOAT16)
        bits = (half ^ size) << 16 | size << 13 | (size >= 0x7c00 ? 0x7f800000 : 0);
    float value;
    memcpy(&value, &bits, sizeof value);
    return rows.type == CTCK_FLOAT16 ? value * 0x1p112 : value;
}

ctck_digits ctck_integer_text(const ctck_array *array, int64_t offset) {
    ctck_digits digits;
    if (array->type == CTCK_UINT64)
        (void)snprintf(digits.text, sizeof digits.text, "%" PRIu64,
                       ((const uint64_t *)array->data)[offset]);
    else
        (void)snprintf(digits.text, sizeof digits.text, "%" PRId64, integer_at(array, offset));
    return digits;
}

void ctck_fill_rows(ctck_rows rows, ctck_range which, int64_t length, bool nan) {
    /* All ones is a quiet NaN in each floating type. */
    for (int64_t row = which.begin; row < which.end; row++)
        memset(rows.data + row * rows.stride, nan ? 0xff : 0,
               (size_t)(length * type_bytes(rows.type)));
}
