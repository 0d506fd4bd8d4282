// A device with the test kernels loaded. The JNI bridge and the C benchmark loop share it.
#pragma once

#include <cuda.h>
#include <stdint.h>

typedef struct {
  CUcontext context;
  CUfunction empty, spin, tile;
} Device;

// Leaves the device's context current on this thread. Call cuInit first.
CUresult device_open(Device *device, int ordinal);

const char *error_name(CUresult result);

int64_t process_cpu_ns(void);
