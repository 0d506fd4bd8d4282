// The fake libamdhip64. It runs no kernels: each stream is a timetable on the SDK's clock.
#pragma once

#include "../hooks.h"

#pragma GCC visibility push(hidden)

// The rate of the clock that the kernel `spin` reads.
enum { TICK_NS = 10 };

extern Hooks hooks;

// calls.c

void *enter(int operation, const Arguments *arguments, const hipStream_t *stream);
hipError_t leave(void *call, hipError_t result);
int current_gpu(void);

// Runs `work` as the call `name` with these arguments, between the SDK's callbacks.
#define TRACED(name, stream, work, ...)                                                            \
  ({                                                                                               \
    void *call =                                                                                   \
        enter(ROCPROFILER_HIP_RUNTIME_API_ID_##name, &(Arguments){.name = {__VA_ARGS__}}, stream); \
    leave(call, (work));                                                                           \
  })

// timetable.c

typedef struct ihipStream_t {
  int gpu;
  uint64_t queue, free_at;
  hipGraph_t capture;
} Stream;

// Work for a stream: a kernel if the packet has one, else a copy.
typedef struct {
  Packet packet;
  Copy copy;
  uint64_t duration;
} Command;

void start_reporting(void);
void schedule(Stream *, const Command *);
void await_stream(const Stream *);
void await_gpu(int gpu);
uint64_t busy_ns(int gpu);

// streams.c

Stream *resolve(hipStream_t);
// Schedules it, or adds it to the graph that the stream is capturing.
hipError_t submit(hipStream_t, Command);

// modules.c

void load_blits(int gpu);
const Kernel *blit(int gpu, const char *name);

// memory.c

void allocate_staging(void);

#pragma GCC visibility pop
