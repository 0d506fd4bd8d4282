#include "device.h"

#include <time.h>

__asm__(
    ".pushsection .rodata\n"
    "kernels_ptx: .incbin \"tests/native/kernels.ptx\"\n"
    ".byte 0\n"
    ".popsection");
extern const char kernels_ptx[] __attribute__((visibility("hidden")));

CUresult device_open(Device *device, int ordinal) {
  CUdevice handle;
  CUmodule module;
  CUresult result = cuDeviceGet(&handle, ordinal);
  if (!result) result = cuDevicePrimaryCtxRetain(&device->context, handle);
  if (!result) result = cuCtxSetCurrent(device->context);
  if (!result) result = cuModuleLoadData(&module, kernels_ptx);
  if (!result) result = cuModuleGetFunction(&device->empty, module, "empty");
  if (!result) result = cuModuleGetFunction(&device->spin, module, "spin");
  if (!result) result = cuModuleGetFunction(&device->tile, module, "_ZN4demo4tileIfLi256EEEvPT_i");
  return result;
}

const char *error_name(CUresult result) {
  const char *name;
  return cuGetErrorName(result, &name) == CUDA_SUCCESS ? name : "an unknown CUDA error";
}

int64_t process_cpu_ns(void) {
  struct timespec used;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
  return used.tv_sec * 1000000000 + used.tv_nsec;
}
