// Allocations of every kind but virtual. Their pages cost nothing until they are touched.
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

#include "driver.h"

enum { PITCH_ALIGNMENT = 512 };

typedef enum { PLAIN = 1, POOLED = 2, MANAGED = 4, PINNED = 8, REGISTERED = 16, ANY = 31 } Kind;

typedef struct Allocation {
  Kind kind;
  char *start;
  size_t bytes;
  uint32_t device;
  // Null for a pool's memory, which outlives the context that asked for it.
  CUcontext context;
  struct Allocation *next;
  unsigned long long id;
} Allocation;

struct CUmemPoolHandle_st {
  uint32_t device;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Allocation *newest;
static _Atomic size_t used[MAX_DEVICES];

bool take_device_bytes(uint32_t device, size_t bytes) {
  size_t before = used[device];
  do {
    if (bytes > DEVICE_BYTES - before) return false;
  } while (!atomic_compare_exchange_weak(&used[device], &before, before + bytes));
  return true;
}

void return_device_bytes(uint32_t device, size_t bytes) { used[device] -= bytes; }

// For the fake NVML.
size_t fake_used_device_bytes(uint32_t device) { return used[device]; }

static CUresult remember(Kind kind, uint32_t device, void *start, size_t bytes) {
  static unsigned long long next_id = 1;
  Allocation *entry = malloc(sizeof *entry);
  CUcontext context = kind == POOLED ? NULL : current_context();
  pthread_mutex_lock(&lock);
  *entry = (Allocation){kind, start, bytes, device, context, newest, next_id++};
  newest = entry;
  pthread_mutex_unlock(&lock);
  return CUDA_SUCCESS;
}

static CUresult allocate_on(uint32_t device, Kind kind, void *pointer, size_t bytes) {
  if (!bytes) return CUDA_ERROR_INVALID_VALUE;
  if (kind & (PLAIN | POOLED) && !take_device_bytes(device, bytes)) return CUDA_ERROR_OUT_OF_MEMORY;
  void *start =
      mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) return CUDA_ERROR_OUT_OF_MEMORY;
  memcpy(pointer, &start, sizeof start);
  return remember(kind, device, start, bytes);
}

static CUresult allocate(Kind kind, void *pointer, size_t bytes) {
  return allocate_on(current_context()->device, kind, pointer, bytes);
}

// These two need the lock. The link holds null if no allocation of those kinds has the address.
static Allocation **find(Kind kinds, const char *address) {
  Allocation **link = &newest;
  for (Allocation *entry; (entry = *link); link = &entry->next) {
    if (entry->kind & kinds && address >= entry->start && address < entry->start + entry->bytes)
      break;
  }
  return link;
}

static void discard(Allocation **link) {
  Allocation *entry = *link;
  *link = entry->next;
  if (entry->kind != REGISTERED) munmap(entry->start, entry->bytes);
  if (entry->kind & (PLAIN | POOLED)) return_device_bytes(entry->device, entry->bytes);
  free(entry);
}

static CUresult release(Kind kinds, const void *start) {
  pthread_mutex_lock(&lock);
  Allocation **link = find(kinds, start);
  bool found = *link && (*link)->start == start;
  if (found) discard(link);
  pthread_mutex_unlock(&lock);
  if (found || !start) return CUDA_SUCCESS;
  return kinds == REGISTERED ? CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED : CUDA_ERROR_INVALID_VALUE;
}

void free_allocations_of(CUcontext context) {
  pthread_mutex_lock(&lock);
  for (Allocation **link = &newest; *link;) {
    if ((*link)->context == context) {
      discard(link);
    } else {
      link = &(*link)->next;
    }
  }
  pthread_mutex_unlock(&lock);
}

// Negative if no allocation of those kinds has the address.
static int device_of(Kind kinds, const void *address) {
  pthread_mutex_lock(&lock);
  const Allocation *entry = *find(kinds, address);
  int device = entry ? (int)entry->device : -1;
  pthread_mutex_unlock(&lock);
  return device;
}

bool is_pinned(const void *address) { return device_of(PINNED | REGISTERED, address) >= 0; }

static CUresult id_of(unsigned long long *id, const void *address) {
  pthread_mutex_lock(&lock);
  const Allocation *entry = *find(ANY, address);
  if (entry) *id = entry->id;
  pthread_mutex_unlock(&lock);
  return entry ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuPointerGetAttribute(void *value, CUpointer_attribute attribute, CUdeviceptr pointer) {
  if (attribute == CU_POINTER_ATTRIBUTE_BUFFER_ID) return id_of(value, (void *)pointer);
  int device = device_of(ANY, (void *)pointer);
  if (attribute != CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL || device < 0)
    return CUDA_ERROR_INVALID_VALUE;
  *(int *)value = device;
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *pointer, size_t bytes) {
  TRACED(cuMemAlloc_v2, allocate(PLAIN, pointer, bytes), pointer, bytes);
}

// The pitch is set only on success, and so never before the first callback.
static CUresult allocate_rows(CUdeviceptr *pointer, size_t *pitch, size_t width, size_t rows) {
  size_t padded = (width + PITCH_ALIGNMENT - 1) / PITCH_ALIGNMENT * PITCH_ALIGNMENT;
  CUresult result = allocate(PLAIN, pointer, padded * rows);
  if (result == CUDA_SUCCESS) *pitch = padded;
  return result;
}

CUresult cuMemAllocPitch(CUdeviceptr *pointer, size_t *pitch, size_t width, size_t rows,
                         unsigned element) {
  TRACED(cuMemAllocPitch_v2, allocate_rows(pointer, pitch, width, rows), pointer, pitch, width,
         rows, element);
}

CUresult cuMemAllocManaged(CUdeviceptr *pointer, size_t bytes, unsigned flags) {
  TRACED(cuMemAllocManaged, allocate(MANAGED, pointer, bytes), pointer, bytes, flags);
}

CUresult cuMemFree(CUdeviceptr pointer) {
  TRACED(cuMemFree_v2, release(PLAIN | POOLED | MANAGED, (void *)pointer), pointer);
}

CUresult cuMemPoolCreate(CUmemoryPool *pool, const CUmemPoolProps *properties) {
  *pool = malloc(sizeof **pool);
  (*pool)->device = properties->location.id;
  return check_device(properties->location.id);
}

// The memory is on the device of the stream or of the pool, which need not be the current one.
#define STREAM_ORDERED(suffix)                                                                    \
  CUresult cuMemAllocAsync##suffix(CUdeviceptr *pointer, size_t bytes, CUstream stream) {         \
    TRACED(cuMemAllocAsync##suffix,                                                               \
           allocate_on(stream_context(stream)->device, POOLED, pointer, bytes), pointer, bytes,   \
           stream);                                                                               \
  }                                                                                               \
  CUresult cuMemAllocFromPoolAsync##suffix(CUdeviceptr *pointer, size_t bytes, CUmemoryPool pool, \
                                           CUstream stream) {                                     \
    TRACED(cuMemAllocFromPoolAsync##suffix, allocate_on(pool->device, POOLED, pointer, bytes),    \
           pointer, bytes, pool, stream);                                                         \
  }                                                                                               \
  CUresult cuMemFreeAsync##suffix(CUdeviceptr pointer, CUstream stream) {                         \
    TRACED(cuMemFreeAsync##suffix, release(PLAIN | POOLED, (void *)pointer), pointer, stream);    \
  }

STREAM_ORDERED()
STREAM_ORDERED(_ptsz)

CUresult cuMemAllocHost(void **pointer, size_t bytes) {
  TRACED(cuMemAllocHost_v2, allocate(PINNED, pointer, bytes), pointer, bytes);
}

CUresult cuMemHostAlloc(void **pointer, size_t bytes, unsigned flags) {
  TRACED(cuMemHostAlloc, allocate(PINNED, pointer, bytes), pointer, bytes, flags);
}

CUresult cuMemFreeHost(void *pointer) { TRACED(cuMemFreeHost, release(PINNED, pointer), pointer); }

CUresult cuMemHostRegister(void *pointer, size_t bytes, unsigned flags) {
  TRACED(cuMemHostRegister_v2, remember(REGISTERED, current_context()->device, pointer, bytes),
         pointer, bytes, flags);
}

CUresult cuMemHostUnregister(void *pointer) {
  TRACED(cuMemHostUnregister, release(REGISTERED, pointer), pointer);
}
