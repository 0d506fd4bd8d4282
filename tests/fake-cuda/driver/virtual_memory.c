// Physical memory and its mappings, which need no context. A mapped range cannot be read or
// written.
#include <pthread.h>
#include <sys/mman.h>

#include "driver.h"

enum { GRANULARITY = 2 << 20 };

// A handle is the address of one of these.
typedef struct {
  uint32_t device;
  size_t bytes;
  // Each handle that was given out, and each mapping.
  _Atomic int references;
} Physical;

typedef struct Mapping {
  CUdeviceptr start;
  Physical *physical;
  struct Mapping *next;
} Mapping;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Mapping *newest;

static CUresult create(CUmemGenericAllocationHandle *handle, size_t bytes, CUdevice device) {
  if (!bytes || bytes % GRANULARITY || check_device(device)) return CUDA_ERROR_INVALID_VALUE;
  if (!take_device_bytes(device, bytes)) return CUDA_ERROR_OUT_OF_MEMORY;
  Physical *physical = malloc(sizeof *physical);
  *physical = (Physical){device, bytes, 1};
  *handle = (uintptr_t)physical;
  return CUDA_SUCCESS;
}

static CUresult release(Physical *physical) {
  if (--physical->references == 0) {
    return_device_bytes(physical->device, physical->bytes);
    free(physical);
  }
  return CUDA_SUCCESS;
}

static CUresult map(CUdeviceptr start, size_t bytes, Physical *physical) {
  if (bytes != physical->bytes) return CUDA_ERROR_INVALID_VALUE;
  Mapping *mapping = malloc(sizeof *mapping);
  physical->references++;
  pthread_mutex_lock(&lock);
  *mapping = (Mapping){start, physical, newest};
  newest = mapping;
  pthread_mutex_unlock(&lock);
  return CUDA_SUCCESS;
}

// The range may hold several mappings.
static CUresult unmap(CUdeviceptr start, size_t bytes) {
  CUresult result = CUDA_ERROR_INVALID_VALUE;
  pthread_mutex_lock(&lock);
  for (Mapping **link = &newest, *mapping; (mapping = *link);) {
    if (mapping->start < start || mapping->start >= start + bytes) {
      link = &mapping->next;
      continue;
    }
    *link = mapping->next;
    result = release(mapping->physical);
    free(mapping);
  }
  pthread_mutex_unlock(&lock);
  return result;
}

static CUresult retain(CUmemGenericAllocationHandle *handle, CUdeviceptr address) {
  pthread_mutex_lock(&lock);
  const Mapping *mapping = newest;
  while (mapping && address - mapping->start >= mapping->physical->bytes) mapping = mapping->next;
  if (mapping) {
    mapping->physical->references++;
    *handle = (uintptr_t)mapping->physical;
  }
  pthread_mutex_unlock(&lock);
  return mapping ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static CUresult reserve(CUdeviceptr *start, size_t bytes) {
  void *range = mmap(NULL, bytes + GRANULARITY, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (range == MAP_FAILED) return CUDA_ERROR_OUT_OF_MEMORY;
  *start = ((uintptr_t)range + GRANULARITY - 1) / GRANULARITY * GRANULARITY;
  return CUDA_SUCCESS;
}

CUresult cuMemAddressReserve(CUdeviceptr *start, size_t bytes, size_t alignment, CUdeviceptr hint,
                             unsigned long long flags) {
  TRACED_WITHOUT_CONTEXT(cuMemAddressReserve, reserve(start, bytes), start, bytes, alignment, hint,
                         flags);
}

CUresult cuMemCreate(CUmemGenericAllocationHandle *handle, size_t bytes,
                     const CUmemAllocationProp *properties, unsigned long long flags) {
  TRACED_WITHOUT_CONTEXT(cuMemCreate, create(handle, bytes, properties->location.id), handle, bytes,
                         properties, flags);
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
  TRACED_WITHOUT_CONTEXT(cuMemRelease, release((Physical *)handle), handle);
}

CUresult cuMemMap(CUdeviceptr start, size_t bytes, size_t offset,
                  CUmemGenericAllocationHandle handle, unsigned long long flags) {
  TRACED_WITHOUT_CONTEXT(cuMemMap, map(start, bytes, (Physical *)handle), start, bytes, offset,
                         handle, flags);
}

CUresult cuMemUnmap(CUdeviceptr start, size_t bytes) {
  TRACED_WITHOUT_CONTEXT(cuMemUnmap, unmap(start, bytes), start, bytes);
}

CUresult cuMemRetainAllocationHandle(CUmemGenericAllocationHandle *handle, void *address) {
  TRACED_WITHOUT_CONTEXT(cuMemRetainAllocationHandle, retain(handle, (uintptr_t)address), handle,
                         address);
}
