// The native methods of programs.Driver that allocate and free.
#include <stdlib.h>

#include "bridge.h"

// What cuda.h makes of these in a program built with a default stream per thread.
extern __typeof__(cuMemAllocAsync) cuMemAllocAsync_ptsz;
extern __typeof__(cuMemFreeAsync) cuMemFreeAsync_ptsz;

// The body of a method whose `call` sets `result`.
#define GIVE(type, call) \
  type result = 0;       \
  use(device);           \
  check(env, call);      \
  return (jlong)result

#define DO(call) \
  use(device);   \
  check(env, call)

NATIVE(jlong, allocateDevice, jlong device, jlong bytes) {
  GIVE(CUdeviceptr, cuMemAlloc(&result, bytes));
}

NATIVE(jlong, allocateRows, jlong device, jlong width, jlong rows) {
  size_t pitch;
  GIVE(CUdeviceptr, cuMemAllocPitch(&result, &pitch, width, rows, 4));
}

NATIVE(jlong, allocateManaged, jlong device, jlong bytes) {
  GIVE(CUdeviceptr, cuMemAllocManaged(&result, bytes, CU_MEM_ATTACH_GLOBAL));
}

NATIVE(void, free, jlong device, jlong address) { DO(cuMemFree(address)); }

NATIVE(jlong, allocateAsync, jlong device, jlong stream, jlong bytes) {
  GIVE(CUdeviceptr, cuMemAllocAsync(&result, bytes, (CUstream)stream));
}

NATIVE(jlong, allocatePerThread, jlong device, jlong bytes) {
  GIVE(CUdeviceptr, cuMemAllocAsync_ptsz(&result, bytes, NULL));
}

NATIVE(jlong, createPool, jlong device, jint ordinal) {
  CUmemPoolProps properties = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                               .location = {CU_MEM_LOCATION_TYPE_DEVICE, ordinal}};
  GIVE(CUmemoryPool, cuMemPoolCreate(&result, &properties));
}

NATIVE(jlong, allocateFromPool, jlong device, jlong stream, jlong pool, jlong bytes) {
  GIVE(CUdeviceptr, cuMemAllocFromPoolAsync(&result, bytes, (CUmemoryPool)pool, (CUstream)stream));
}

NATIVE(void, freeAsync, jlong device, jlong stream, jlong address) {
  DO(cuMemFreeAsync(address, (CUstream)stream));
}

NATIVE(void, freePerThread, jlong device, jlong address) { DO(cuMemFreeAsync_ptsz(address, NULL)); }

NATIVE(jlong, createPhysical, jlong device, jint ordinal, jlong bytes) {
  CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                    .location = {CU_MEM_LOCATION_TYPE_DEVICE, ordinal}};
  GIVE(CUmemGenericAllocationHandle, cuMemCreate(&result, bytes, &properties, 0));
}

NATIVE(jlong, retainPhysical, jlong device, jlong address) {
  GIVE(CUmemGenericAllocationHandle, cuMemRetainAllocationHandle(&result, (void *)address));
}

NATIVE(void, releasePhysical, jlong device, jlong handle) { DO(cuMemRelease(handle)); }

NATIVE(jlong, reserveAddresses, jlong device, jlong bytes) {
  GIVE(CUdeviceptr, cuMemAddressReserve(&result, bytes, 0, 0, 0));
}

NATIVE(void, map, jlong device, jlong address, jlong bytes, jlong handle) {
  DO(cuMemMap(address, bytes, 0, handle, 0));
}

NATIVE(void, unmap, jlong device, jlong address, jlong bytes) { DO(cuMemUnmap(address, bytes)); }

NATIVE(jlong, allocatePinned, jlong device, jlong bytes) {
  GIVE(void *, cuMemAllocHost(&result, bytes));
}

NATIVE(jlong, allocatePortable, jlong device, jlong bytes) {
  GIVE(void *, cuMemHostAlloc(&result, bytes, CU_MEMHOSTALLOC_PORTABLE));
}

NATIVE(void, freePinned, jlong device, jlong address) { DO(cuMemFreeHost((void *)address)); }

NATIVE(jlong, allocatePageable, jlong bytes) { return (jlong)calloc(1, bytes); }

NATIVE(void, register, jlong device, jlong address, jlong bytes) {
  DO(cuMemHostRegister((void *)address, bytes, 0));
}

NATIVE(void, unregister, jlong device, jlong address) { DO(cuMemHostUnregister((void *)address)); }

// The result serves as a device without kernels.
NATIVE(jlong, createContext, jint ordinal) {
  Device *device = calloc(1, sizeof *device);
  check(env, cuCtxCreate(&device->context, NULL, 0, ordinal));
  return (jlong)use((jlong)device);
}

NATIVE(void, destroyContext, jlong device) { DO(cuCtxDestroy(((const Device *)device)->context)); }
