/* The GPU's own runtime.cu, on a model of CUDA's driver, contexts and pools with two devices. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include <initializer_list>

namespace {

struct Context {
    int device;
    bool started;
} primary[2], own, *current;

int driver, chips[2], pools_made;
bool compiles_ptx;

enum cudaError_t {
    cudaSuccess,
    cudaErrorMemoryAllocation,
    cudaErrorInvalidDevice,
    cudaErrorInsufficientDriver,
    cudaErrorOther
};
enum cudaStreamCaptureMode { cudaStreamCaptureModeGlobal, cudaStreamCaptureModeRelaxed } mode_now;
enum {
    cudaDevAttrComputeCapabilityMajor,
    cudaDevAttrComputeCapabilityMinor,
    cudaDevAttrMaxSharedMemoryPerBlockOptin,
    cudaMemAllocationTypePinned,
    cudaMemLocationTypeDevice,
    cudaMemPoolAttrReleaseThreshold
};
using cudaStream_t = void *;
struct cudaFuncAttributes {};
struct cudaMemPoolProps {
    int allocType;
    struct {
        int type, id;
    } location;
};
using cudaMemPool_t = uint64_t *;
uint64_t kept_by_pool[2];

const char *cudaGetErrorString(cudaError_t) { return "an error"; }
cudaError_t cudaDriverGetVersion(int *version) { return *version = driver, cudaSuccess; }
cudaError_t cudaGetDeviceCount(int *count) {
    return driver < 13000 ? cudaErrorInsufficientDriver : (*count = 2, cudaSuccess);
}
cudaError_t cudaGetDevice(int *index) {
    return *index = current ? current->device : 0, cudaSuccess;
}

/* Since CUDA 12, this starts the device's primary context at once. */
cudaError_t cudaSetDevice(int index) {
    current = &primary[index];
    *current = {index, true};
    return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int *value, int attribute, int index) {
    int chip = chips[index], values[] = {chip / 10, chip % 10, (chip < 80 ? 64 : 227) << 10};
    return *value = values[attribute], cudaSuccess;
}

/* What most of the runtime's calls do first. */
void start_lazily() {
    if (!current)
        cudaSetDevice(0);
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *, const void *) {
    start_lazily();
    return compiles_ptx ? cudaSuccess : cudaErrorOther;
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode *mode) {
    start_lazily();
    cudaStreamCaptureMode before = mode_now;
    return mode_now = *mode, *mode = before, cudaSuccess;
}

/* As during a capture. */
cudaError_t cudaMemPoolCreate(cudaMemPool_t *pool, const cudaMemPoolProps *properties) {
    pools_made++;
    *pool = &kept_by_pool[properties->location.id];
    return mode_now == cudaStreamCaptureModeRelaxed ? cudaSuccess : cudaErrorOther;
}
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, int, const uint64_t *value) {
    return *pool = *value, cudaSuccess;
}
cudaError_t cudaMallocFromPoolAsync(void **memory, size_t, cudaMemPool_t pool, cudaStream_t) {
    return *memory = pool, cudaSuccess;
}
cudaError_t cudaFreeAsync(void *, cudaStream_t) { return cudaSuccess; }

int cuCtxGetCurrent(void **context) { return *context = current, 0; }
int cuCtxSetCurrent(void *context) { return current = (Context *)context, 0; }

void *from_driver(void *, const char *name) {
    return !strcmp(name, "cuCtxGetCurrent")   ? (void *)cuCtxGetCurrent
           : !strcmp(name, "cuCtxSetCurrent") ? (void *)cuCtxSetCurrent
                                              : nullptr;
}

} // namespace

#define dlopen(name, flags) primary
#define dlsym from_driver
#define __global__
#define __CUDA_ARCH_LIST__ 750, 800, 900
#define CUDART_VERSION 13000
#include "device/backend.h"
void record(ctck_queue_on_gpu *queue, cudaError_t error);
#include "platform/runtime.cu" /* NOLINT(bugprone-suspicious-include) */

namespace {

int failures;

#define EXPECT(condition)                                                                          \
    (void)((condition) || (printf("line %d: failed: %s\n", __LINE__, #condition), failures++))

bool says(const char *text, const char *part) { return text && strstr(text, part); }

/* Starts again, as a process on another machine. */
const char *load(int driver_is_for, int first_chip = 90, int second_chip = 90) {
    free(devices);
    devices = nullptr;
    current = nullptr;
    primary[0] = primary[1] = {};
    driver = driver_is_for, chips[0] = first_chip, chips[1] = second_chip;
    return probe_devices();
}

ctck_queue_on_gpu entered(int device) {
    ctck_queue_on_gpu queue = {};
    queue.device = device;
    enter_device(&queue);
    return queue;
}

void an_old_driver_is_explained() {
    EXPECT(says(load(0), "install an NVIDIA driver"));
    EXPECT(says(load(12040), "is for CUDA 12.4, and ctckit was built with CUDA 13.0"));
    EXPECT(says(load(12040), "nvcc 12, which would work"));
    EXPECT(says(load(12000), "update the driver") && !says(load(12000), "nvcc"));
}

void each_chip_is_judged() {
    EXPECT(!load(13000, 70, 61) && !has_usable_device());
    EXPECT(says(entered(0).error, "is 7.0, and ctckit needs 7.5") && entered(2).error);
    EXPECT(!load(13000, 70, 89) && has_usable_device());
    EXPECT(!primary[0].started && !primary[1].started);
    EXPECT(!load(13000, 75, 90) && entered(0).shared_bytes == 64 << 10 && !entered(0).error);
    EXPECT(entered(1).shared_bytes == 227 << 10);
    for (bool compiles : {false, true}) {
        compiles_ptx = compiles;
        EXPECT(!load(13000, 120, 120) && says(entered(1).error, "CUDAARCHS=120") != compiles);
        EXPECT(!primary[0].started && (compiles || !current) && has_usable_device() == compiles);
    }
}

/* A call on GPU 1 leaves the thread's context as it was, and starts none on GPU 0. */
void contexts_are_put_back() {
    EXPECT(!load(13000));
    for (Context *before : {(Context *)nullptr, &own, &primary[1]}) {
        current = before;
        ctck_queue_on_gpu queue = entered(1);
        EXPECT(current == &primary[1]);
        leave_device(&queue);
        EXPECT(!queue.error && current == before && !primary[0].started);
    }
}

void each_device_keeps_one_pool() {
    for (int device : {1, 0, 1}) {
        ctck_queue_on_gpu queue = entered(device);
        EXPECT(allocate_on_stream(&queue, 8) == &kept_by_pool[device] && !queue.error);
        EXPECT(kept_by_pool[device] == 1 << 30 && mode_now == cudaStreamCaptureModeGlobal);
    }
    EXPECT(pools_made == 2);
}

} // namespace

int main() {
    an_old_driver_is_explained();
    each_chip_is_judged();
    contexts_are_put_back();
    each_device_keeps_one_pool();
    return failures;
}
