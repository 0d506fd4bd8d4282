// How the fake driver reports to the fake CUPTI.
//
// Nothing runs on the fake GPU. Each stream is a timetable: work is given its start and end when
// it is queued, and has ended once the clock has passed that time.
#pragma once

#include <cupti.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

// Keeps the libraries' own functions from being exported under names that a program may also use.
#define INTERNAL __attribute__((visibility("hidden")))

struct CUctx_st {
  uint32_t id, device;
  CUstream default_stream;
  uint64_t idle_at;
  _Atomic uint32_t waits;
};

// Waiting for a whole context makes the graph captures that are open in it fail at their end.
static inline void spoil_captures(CUcontext context) { context->waits++; }

typedef enum { WORK_KERNEL, WORK_COPY, WORK_PEER_COPY, WORK_MEMSET } WorkKind;

// The parameters of the one kernel whose result the fake computes. Otherwise all zeros.
typedef struct {
  const int *weights, *input;
  int *output;
  int width;
} Dense;

typedef struct {
  WorkKind kind;
  uint64_t duration;
  Dense dense;
  union {
    struct {
      const char *name;
      const CUpti_ModuleResourceData *module;
      int grid[3], block[3];
      int static_shared, dynamic_shared;
    } kernel;
    struct {
      uint64_t bytes;
      CUpti_ActivityMemcpyKind direction;
      CUpti_ActivityMemoryKind source, destination;
      uint32_t source_device, destination_device;
    } copy;
    struct {
      uint64_t bytes;
      uint32_t value;
    } fill;
  };
  // Set when the work is queued.
  CUcontext context;
  uint64_t start, end;
  uint32_t device, stream, correlation, graph;
  uint64_t graph_node;
} Work;

typedef struct {
  void (*on_call)(CUpti_CallbackId id, const CUpti_CallbackData *data);
  void (*on_work)(const Work *work);
  void (*on_resource)(CUpti_CallbackId id, CUcontext context, const void *descriptor);
} Tools;

// Exported by the driver. False if another copy of CUPTI is attached.
bool fake_cuda_attach(const Tools *tools);
// Correlation ids start again. A graph that was replayed meanwhile faults at its next replay.
void fake_cuda_detach(void);

// That of the device's primary context.
static inline uint32_t context_id(uint32_t device) { return device + 1; }

static inline uint64_t clock_ns(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static inline uint64_t gpu_now(void) { return clock_ns(CLOCK_MONOTONIC); }
