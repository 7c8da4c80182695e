#include "mirror.h"

#include "device.h"

int mirror_device;

/* Joins [begin, end) with the regions that it meets. */
static void add_region(mirror *m, char *begin, char *end, bool written) {
    for (int i = m->regions - 1; i >= 0; i--) {
        if (begin >= m->region[i].end || end <= m->region[i].begin)
            continue;
        begin = begin < m->region[i].begin ? begin : m->region[i].begin;
        end = end > m->region[i].end ? end : m->region[i].end;
        written |= m->region[i].written;
        m->region[i] = m->region[--m->regions];
    }
    m->region[m->regions].begin = begin;
    m->region[m->regions].end = end;
    m->region[m->regions++].written = written;
}

static void add_array(mirror *m, const ctck_array *array, bool written) {
    int64_t bytes = type_bytes(array->type);
    ctck_range extent = {0, bytes};
    for (int axis = 0; axis < array->rank; axis++) {
        if (array->shape[axis] <= 0 || !array->data)
            return;
        int64_t reach = (array->shape[axis] - 1) * array->strides[axis] * bytes;
        *(reach < 0 ? &extent.begin : &extent.end) += reach;
    }
    add_region(m, (char *)array->data + extent.begin, (char *)array->data + extent.end, written);
}

static void *address_on_device(const mirror *m, const char *data) {
    for (int i = 0; i < m->regions; i++)
        if (data >= m->region[i].begin && data < m->region[i].end)
            return m->region[i].copy + (data - m->region[i].begin);
    return NULL;
}

void start_mirror(mirror *m, const ctck_context *context, const ctck_array ***arrays, int count,
                  int inputs) {
    CHECK(count <= MOST_MIRRORED, "too many arrays");
    *m = (mirror){.context = {.size = sizeof m->context, .stream = stream_create()}};
    m->context.threads = context ? context->threads : 0;
    for (int i = 0; i < count; i++)
        if (*arrays[i])
            add_array(m, *arrays[i], i >= inputs);
    for (int i = 0; i < m->regions; i++) {
        /* A copy is as aligned as its original. */
        size_t skip = (uintptr_t)m->region[i].begin % 16;
        size_t bytes = (size_t)(m->region[i].end - m->region[i].begin);
        m->region[i].block = device_allocate(skip + bytes);
        m->region[i].copy = m->region[i].block + skip;
        stream_copy(m->context.stream, m->region[i].copy, m->region[i].begin, bytes);
    }
    for (int i = 0; i < count; i++) {
        if (!*arrays[i])
            continue;
        m->arrays[i] = **arrays[i];
        m->arrays[i].data = address_on_device(m, m->arrays[i].data);
        m->arrays[i].device = CTCK_DEVICE_CUDA;
        m->arrays[i].device_index = mirror_device;
        *arrays[i] = &m->arrays[i];
    }
}

ctck_status finish_mirror(mirror *m, ctck_status status) {
    for (int i = 0; i < m->regions; i++)
        if (m->region[i].written)
            stream_copy(m->context.stream, m->region[i].begin, m->region[i].copy,
                        (size_t)(m->region[i].end - m->region[i].begin));
    stream_wait(m->context.stream);
    stream_destroy(m->context.stream);
    for (int i = 0; i < m->regions; i++)
        device_release(m->region[i].block);
    return status;
}
