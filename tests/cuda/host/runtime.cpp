/* Memory, streams and graphs on the host. A stream keeps its work until it is waited for, so a call
 * that reads the device's memory, or hands a kernel the host's, goes wrong here too. */
#include "platform/runtime.h"

#include <immintrin.h>
#include <stdlib.h>
#include <unistd.h>

#include <vector>

#include "device.h"
#include "platform/platform.h"

namespace {

using Work = std::vector<std::function<void()>>;

Work &work_of(void *stream) { return *(Work *)stream; }

/* CUDA fails in the children of a process that has started it. */
pid_t starter;

} // namespace

__attribute__((target("f16c"))) float from_float16(uint16_t bits) { return _cvtsh_ss(bits); }
__attribute__((target("f16c"))) uint16_t to_float16(float x) { return _cvtss_sh(x, 0); }

uint16_t to_bfloat16(float x) {
    auto bits = bits_as<uint32_t>(x);
    return x != x ? 0x7fff : (uint16_t)((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

void enqueue(void *stream, std::function<void()> work) {
    if (stream)
        work_of(stream).push_back(std::move(work));
    else
        work();
}

const char *probe_devices() { return starter = getpid(), nullptr; }
bool has_usable_device() { return true; }

/* GPU 0 has the least shared memory of any chip after the T4, GPU 1 is a T4, and GPU 2 is older. */
void enter_device(ctck_queue_on_gpu *queue) {
    queue->shared_bytes = (queue->device == 0 ? 99 : 64) << 10;
    if (getpid() != starter)
        queue->error = "initialization error";
    else if (queue->device == 2)
        queue->error = "its compute capability is 7.0";
    else if (queue->device != 0 && queue->device != 1)
        queue->error = "invalid device ordinal";
}

void leave_device(ctck_queue_on_gpu *) {}

void *allocate_on_stream(ctck_queue_on_gpu *queue, size_t bytes) {
    if (bytes < (size_t)8 << 30)
        return device_allocate(bytes);
    queue->error = "out of memory";
    queue->out_of_memory = true;
    return nullptr;
}

void release_on_stream(ctck_queue_on_gpu *queue, void *memory) {
    enqueue(queue->stream, [=] { device_release(memory); });
}

/* Its bytes make a huge number of any type. */
void *device_allocate(size_t bytes) {
    void *memory;
    if (posix_memalign(&memory, 256, bytes) != 0)
        abort();
    return memset(memory, 0x7b, bytes);
}

void device_release(void *memory) { free(memory); }
void *stream_create() { return new Work; }
void stream_destroy(void *stream) { delete (Work *)stream; }

void stream_wait(void *stream) {
    graph_launch(stream, nullptr);
    work_of(stream).clear();
}

void stream_copy(void *stream, void *to, const void *from, size_t bytes) {
    if (bytes)
        enqueue(stream, [=] { memcpy(to, from, bytes); });
}

void graph_begin(void *stream) { stream_wait(stream); }

void *graph_end(void *stream) {
    auto *graph = new Work;
    graph->swap(work_of(stream));
    return graph;
}

void graph_launch(void *graph, void *stream) {
    for (const auto &work : work_of(graph))
        enqueue(stream, work);
}

void graph_destroy(void *graph) { stream_destroy(graph); }
