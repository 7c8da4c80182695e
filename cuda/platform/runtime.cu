#include "platform/runtime.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "platform/platform.h"

namespace {

/* To go back by cudaSetDevice would start a context on GPU 0 for a thread that had none, which
 * takes that GPU's memory, and would drop a context of the caller's own. Only the driver can put
 * one back. It is not linked, as the library must load without it. Its error codes are the
 * runtime's. */
int (*get_context)(void **context), (*set_context)(void *context);

/* CUDA 12.1 was the first to take a kernel's arguments past 4 KiB, as uploads are. */
constexpr int OLDEST_DRIVER = 12010;

/* The pool keeps a workspace of the planner's default limit, and gives back what is more. */
constexpr uint64_t KEPT_BYTES = (uint64_t)1 << 30;

/* What is learnt or made for a GPU, when it is first needed. */
struct Device {
    int shared_bytes; /* 0 until the chip is examined. */
    char obstacle[256];
    cudaMemPool_t pool;
} *devices;
int device_count, driver_version;
pthread_mutex_t devices_lock = PTHREAD_MUTEX_INITIALIZER;

struct HoldDevices {
    HoldDevices() { pthread_mutex_lock(&devices_lock); }
    ~HoldDevices() { pthread_mutex_unlock(&devices_lock); }
};

/* Allows the calls that a graph's capture would refuse. Like most of the runtime, it may start a
 * context on the current device, so the queue's must be current first. */
struct RelaxCapture {
    cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;

    RelaxCapture() { cudaThreadExchangeStreamCaptureMode(&mode); }
    ~RelaxCapture() { cudaThreadExchangeStreamCaptureMode(&mode); }
};

void explain_old_driver(char (&text)[256]) {
    char other[64] = "";
    if (driver_version >= OLDEST_DRIVER)
        snprintf(other, sizeof other, ", or build ctckit with nvcc %d, which would work",
                 driver_version / 1000);
    snprintf(text, sizeof text,
             "the NVIDIA driver is for CUDA %d.%d, and ctckit was built with CUDA %d.%d: update "
             "the driver%s",
             driver_version / 1000, driver_version % 1000 / 10, CUDART_VERSION / 1000,
             CUDART_VERSION % 1000 / 10, other);
}

void make_current(ctck_queue_on_gpu *queue) {
    int before = -1;
    record(queue, cudaGetDevice(&before));
    record(queue, (cudaError_t)get_context(&queue->previous_context));
    if (!queue->error && before != queue->device)
        record(queue, cudaSetDevice(queue->device));
}

__global__ void nothing() {}

cudaError_t load_a_kernel() {
    RelaxCapture relaxed;
    cudaFuncAttributes attributes;
    return cudaFuncGetAttributes(&attributes, (const void *)nothing);
}

/* Machine code runs on its own generation, from its minor version on. A later generation needs PTX
 * that the driver can compile, and only then is a context started, to try. */
bool has_code_for(ctck_queue_on_gpu *queue, int major, int minor) {
    constexpr int BUILT[] = {__CUDA_ARCH_LIST__};
    bool later = false;
    for (int built : BUILT) {
        if (built / 100 == major && built % 100 / 10 <= minor)
            return true;
        later |= built / 100 < major;
    }
    if (!later)
        return false;
    make_current(queue);
    if (queue->error)
        return false;
    cudaError_t error = load_a_kernel();
    if (error == cudaErrorMemoryAllocation)
        record(queue, error);
    leave_device(queue);
    return error == cudaSuccess;
}

/* A failure of CUDA itself is the queue's, and is not remembered. */
void examine(ctck_queue_on_gpu *queue, Device &device) {
    int major = 0, minor = 0, bytes = 0, index = queue->device;
    record(queue, cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, index));
    record(queue, cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, index));
    record(queue, cudaDeviceGetAttribute(&bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, index));
    bool runs = !queue->error && has_code_for(queue, major, minor);
    if (queue->error)
        return;
    device.shared_bytes = bytes;
    if (runs)
        return;
    if (10 * major + minor < 75)
        snprintf(device.obstacle, sizeof device.obstacle,
                 "its compute capability is %d.%d, and ctckit needs 7.5 or later: use a later chip",
                 major, minor);
    else
        snprintf(device.obstacle, sizeof device.obstacle,
                 "ctckit has no code for compute capability %d.%d that the driver can load: build "
                 "ctckit again with CUDAARCHS=%d%d",
                 major, minor, major, minor);
}

/* Gives the queue its device's shared memory, or the reason why that device cannot be used. */
void look_up_device(ctck_queue_on_gpu *queue) {
    if (queue->device < 0 || queue->device >= device_count)
        return record(queue, cudaErrorInvalidDevice);
    HoldDevices held;
    Device &device = devices[queue->device];
    if (!device.shared_bytes)
        examine(queue, device);
    queue->shared_bytes = device.shared_bytes;
    if (*device.obstacle)
        queue->error = device.obstacle;
}

/* The default pool gives all its memory back at each synchronisation, and is the caller's to set.
 */
cudaMemPool_t pool_of(ctck_queue_on_gpu *queue) {
    HoldDevices held;
    cudaMemPool_t &pool = devices[queue->device].pool;
    if (pool)
        return pool;
    RelaxCapture relaxed;
    cudaMemPoolProps properties = {};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.location.id = queue->device;
    cudaMemPool_t made = nullptr;
    record(queue, cudaMemPoolCreate(&made, &properties));
    if (queue->error)
        return nullptr;
    uint64_t kept = KEPT_BYTES;
    record(queue, cudaMemPoolSetAttribute(made, cudaMemPoolAttrReleaseThreshold, &kept));
    return pool = made;
}

} // namespace

void record(ctck_queue_on_gpu *queue, cudaError_t error) {
    if (error == cudaSuccess || queue->error)
        return;
    queue->error = cudaGetErrorString(error);
    queue->out_of_memory = error == cudaErrorMemoryAllocation;
}

const char *probe_devices() {
    static char cause[256];
    cudaDriverGetVersion(&driver_version);
    cudaError_t error = cudaGetDeviceCount(&device_count);
    if (driver_version && (driver_version < OLDEST_DRIVER || error == cudaErrorInsufficientDriver))
        return explain_old_driver(cause), cause;
    if (error) {
        snprintf(cause, sizeof cause, "%s (%s)",
                 driver_version ? "see whether nvidia-smi and CUDA_VISIBLE_DEVICES show one"
                                : "install an NVIDIA driver",
                 cudaGetErrorString(error));
        return cause;
    }
    if (void *driver = dlopen("libcuda.so.1", RTLD_LAZY)) {
        get_context = (decltype(get_context))dlsym(driver, "cuCtxGetCurrent");
        set_context = (decltype(set_context))dlsym(driver, "cuCtxSetCurrent");
    }
    if (!get_context || !set_context)
        return "install an NVIDIA driver (libcuda.so.1 could not be loaded)";
    devices = (Device *)calloc(device_count, sizeof *devices);
    return devices ? nullptr : "the host is out of memory";
}

bool has_usable_device() {
    for (int index = 0; index < device_count; index++) {
        ctck_queue_on_gpu queue = {};
        queue.device = index;
        look_up_device(&queue);
        if (!queue.error)
            return true;
    }
    return false;
}

void enter_device(ctck_queue_on_gpu *queue) {
    look_up_device(queue);
    if (!queue->error)
        make_current(queue);
}

void leave_device(ctck_queue_on_gpu *queue) {
    record(queue, (cudaError_t)set_context(queue->previous_context));
}

void *allocate_on_stream(ctck_queue_on_gpu *queue, size_t bytes) {
    void *memory = nullptr;
    cudaMemPool_t pool = pool_of(queue);
    if (!queue->error)
        record(queue, cudaMallocFromPoolAsync(&memory, bytes, pool, (cudaStream_t)queue->stream));
    return memory;
}

void release_on_stream(ctck_queue_on_gpu *queue, void *memory) {
    record(queue, cudaFreeAsync(memory, (cudaStream_t)queue->stream));
}
