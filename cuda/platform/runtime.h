/* The entries of ctck_backend that are not kernels. Each platform has its own. */
#pragma once

#include "device/backend.h"

const char *probe_devices();
bool has_usable_device();
void enter_device(ctck_queue_on_gpu *queue);
void leave_device(ctck_queue_on_gpu *queue);
void *allocate_on_stream(ctck_queue_on_gpu *queue, size_t bytes);
void release_on_stream(ctck_queue_on_gpu *queue, void *memory);
