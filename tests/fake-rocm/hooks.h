// What the fake runtimes and the fake SDK share. The table stands for HIP's and HSA's, which the
// real SDK fills with its wrappers.
#pragma once

#include <time.h>

#include "amd.h"
#include "settings.h"

enum { MAX_GPUS = 8, MAX_KERNELS = 16, HOST = -1 };

#define GPU_MEMORY (192ULL << 30)

typedef struct {
  const char *name;
  uint64_t offset, size;
  // Set by the SDK.
  uint64_t id, code_object;
} Kernel;

typedef struct {
  int gpu;
  const char *uri;
  // Negative unless it is stored in a file.
  int file;
  const void *image;
  size_t size;
  uint64_t load_base, load_size;
  int kernel_count;
  Kernel kernels[MAX_KERNELS];
} CodeObject;

typedef struct {
  int gpu;
  uint64_t queue;
  const Kernel *kernel;
  rocprofiler_dim3_t groups, group_size;
  uint32_t shared_bytes;
} Packet;

typedef struct {
  int source_gpu, destination_gpu;
  const void *source, *destination;
  uint64_t bytes;
} Copy;

// Work that the SDK follows. The runtime's own thread reports its end.
typedef struct Watch {
  void (*ended)(struct Watch *, uint64_t start, uint64_t end);
  bool runs_alone;
} Watch;

typedef struct {
  // Set by the SDK. `stream` is null for a call that takes none.
  void *(*enter)(int operation, const Arguments *arguments, const hipStream_t *stream);
  void (*leave)(void *call, hipError_t result);
  void (*stream_created)(hipStream_t);
  Watch *(*dispatch)(const Packet *);
  Watch *(*copy)(const Copy *);
  void (*allocated)(int gpu, const void *address, uint64_t bytes);
  void (*freed)(const void *address);
  void (*loaded)(CodeObject *);
  void (*unloaded)(const CodeObject *);
  // Set by the runtime: how long kernels have run on the GPU so far.
  uint64_t (*busy_ns)(int gpu);
} Hooks;

typedef int SetApiTable(const char *name, uint64_t version, uint64_t instance, void **tables,
                        uint64_t count);

static inline bool is_hidden(int gpu) { return SETTING(HIDDEN, 0) >> gpu & 1; }

static inline uint64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_BOOTTIME, &time);
  return (time.tv_sec + SETTING(SUSPENDED_S, 0)) * 1000000000ULL + time.tv_nsec;
}
