// Allocations, copies and fills. No byte moves, and no address can be read.
#include <pthread.h>

#include "runtime.h"

enum { STAGING_BYTES = 4 << 20, BYTES_PER_NS = 20, BLIT_GROUP = 256, PAGE = 4096 };

typedef struct Block {
  struct Block *next;
  int gpu;
  const char *address;
  size_t size;
} Block;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Block *blocks;

static size_t used(int gpu) {
  size_t sum = 0;
  for (const Block *block = blocks; block; block = block->next) {
    if (block->gpu == gpu) sum += block->size;
  }
  return sum;
}

static hipError_t allocate(int gpu, void **address, size_t size) {
  static char *next = (char *)0x600000000000;
  *address = NULL;
  pthread_mutex_lock(&lock);
  if (size <= GPU_MEMORY - used(gpu)) {
    Block *block = malloc(sizeof *block);
    *block = (Block){blocks, gpu, *address = next, size};
    blocks = block;
    next += (size / PAGE + 1) * PAGE;
  }
  pthread_mutex_unlock(&lock);
  if (hooks.allocated) hooks.allocated(gpu, *address, size);
  return *address ? hipSuccess : hipErrorOutOfMemory;
}

void allocate_staging(void) { allocate(HOST, &(void *){NULL}, STAGING_BYTES); }

// The link to the block that holds the address, or the last link.
static Block **link_to(const char *address) {
  Block **link = &blocks;
  while (*link && (size_t)(address - (*link)->address) >= (*link)->size) link = &(*link)->next;
  return link;
}

static hipError_t release(void *address) {
  await_gpu(current_gpu());
  pthread_mutex_lock(&lock);
  Block **link = link_to(address), *block = *link;
  if (block) *link = block->next;
  pthread_mutex_unlock(&lock);
  if (!block) return hipErrorInvalidValue;
  if (hooks.freed) hooks.freed(address);
  free(block);
  return hipSuccess;
}

hipError_t hipMalloc(void **address, size_t size) {
  return TRACED(hipMalloc, NULL, allocate(current_gpu(), address, size), address, size);
}

hipError_t hipHostMalloc(void **address, size_t size, unsigned flags) {
  return TRACED(hipHostMalloc, NULL, allocate(HOST, address, size), address, size, flags);
}

hipError_t hipFree(void *address) { return TRACED(hipFree, NULL, release(address), address); }

hipError_t hipHostFree(void *address) {
  return TRACED(hipHostFree, NULL, release(address), address);
}

static int owner(const void *address, bool *pageable) {
  pthread_mutex_lock(&lock);
  const Block *block = *link_to(address);
  int gpu = block ? block->gpu : HOST;
  pthread_mutex_unlock(&lock);
  *pageable |= !block;
  return gpu;
}

static hipError_t run_blit(const char *name, size_t size, hipStream_t stream) {
  Packet packet = {.kernel = blit(resolve(stream)->gpu, name),
                   .groups = {size / 16 / BLIT_GROUP + 1, 1, 1},
                   .group_size = {BLIT_GROUP, 1, 1}};
  return submit(stream, (Command){.packet = packet, .duration = 1000 + size / 1000});
}

// Within a GPU a kernel copies. Pageable memory goes through the staging buffer, piece by piece.
static hipError_t copy(void *to, const void *from, size_t size, hipStream_t stream, bool waits) {
  bool pageable = false;
  int source = owner(from, &pageable), destination = owner(to, &pageable);
  hipError_t result = hipSuccess;
  if (source == destination && source != HOST) {
    result = run_blit("__amd_rocclr_copyBuffer", size, stream);
  } else if (source != destination) {
    for (size_t done = 0, piece; done < size && !result; done += piece) {
      piece = pageable && size - done > STAGING_BYTES ? STAGING_BYTES : size - done;
      Copy part = {source, destination, from + done, to + done, piece};
      result = submit(stream, (Command){.copy = part, .duration = 1000 + piece / BYTES_PER_NS});
    }
  }
  if (waits || pageable) await_stream(resolve(stream));
  return result;
}

hipError_t hipMemcpy(void *to, const void *from, size_t size, hipMemcpyKind kind) {
  return TRACED(hipMemcpy, NULL, copy(to, from, size, NULL, true), to, from, size, kind);
}

hipError_t hipMemcpyAsync(void *to, const void *from, size_t size, hipMemcpyKind kind,
                          hipStream_t stream) {
  return TRACED(hipMemcpyAsync, &stream, copy(to, from, size, stream, false), to, from, size, kind,
                stream);
}

hipError_t hipMemsetAsync(void *to, int value, size_t size, hipStream_t stream) {
  return TRACED(hipMemsetAsync, &stream, run_blit("__amd_rocclr_fillBufferAligned", size, stream),
                to, value, size, stream);
}
