/* The back end's table, and uploads. */
#include "operators.h"
#include "platform/platform.h"
#include "platform/runtime.h"

namespace {

/* A copy from the host's memory may wait for the stream, and a graph would keep its address. A
 * kernel's arguments are taken at once, and a graph keeps their values. */
template <int ROOM> struct Upload {
    static constexpr int MOST_THREADS = 128;
    int32_t *to;
    int count;
    int32_t values[ROOM];

    DEVICE void operator()(int64_t block) const {
        int i = (int)block * MOST_THREADS + thread_index();
        if (i < count)
            to[i] = values[i];
    }
};

template <int ROOM>
void upload_within(ctck_queue_on_gpu *queue, int32_t *to, const int32_t *from, int count) {
    Upload<ROOM> kernel{to, count, {}};
    memcpy(kernel.values, from, count * sizeof *from);
    launch(queue, kernel, parts_of(count, kernel.MOST_THREADS), kernel.MOST_THREADS);
}

void upload(ctck_queue_on_gpu *queue, int32_t *to, const int32_t *from, int count) {
    constexpr int FEW = 1000;
    (count <= FEW ? upload_within<FEW> : upload_within<UPLOAD_COUNT>)(queue, to, from, count);
}

} // namespace

extern "C" __attribute__((visibility("default"))) const ctck_backend ctck_cuda_backend = {
    CTCK_VERSION, probe_devices,      has_usable_device, enter_device,
    leave_device, allocate_on_stream, release_on_stream, upload,
    launch_loss,  launch_class_loss,  launch_selection,  launch_search};
