// Streams, launches, waits and graphs.
#include <stdatomic.h>

#include "runtime.h"

enum { SHORTEST_KERNEL_NS = 1000, LARGEST_GROUP = 1024, QUEUES = 4, MAX_NODES = 64 };

typedef struct ihipGraph {
  int count;
  Command nodes[MAX_NODES];
} Graph;

static Stream default_streams[MAX_GPUS];

__attribute__((constructor(101))) static void set_up(void) {
  for (int gpu = 0; gpu < MAX_GPUS; gpu++) {
    default_streams[gpu] = (Stream){.gpu = gpu, .queue = 1 + gpu * QUEUES};
  }
}

Stream *resolve(hipStream_t stream) { return stream ?: &default_streams[current_gpu()]; }

hipError_t submit(hipStream_t stream, Command command) {
  Graph *graph = resolve(stream)->capture;
  if (!graph) {
    schedule(resolve(stream), &command);
  } else if (graph->count < MAX_NODES) {
    graph->nodes[graph->count++] = command;
  } else {
    return hipErrorOutOfMemory;
  }
  return hipSuccess;
}

// Streams share a few hardware queues, so a queue does not tell them apart.
static hipError_t create(hipStream_t *stream) {
  static atomic_int created;
  int gpu = current_gpu();
  *stream = malloc(sizeof **stream);
  **stream = (Stream){.gpu = gpu, .queue = 1 + gpu * QUEUES + ++created % QUEUES};
  return hipSuccess;
}

hipError_t hipStreamCreateWithFlags(hipStream_t *stream, unsigned flags) {
  hipError_t result = TRACED(hipStreamCreateWithFlags, NULL, create(stream), stream, flags);
  if (hooks.stream_created) hooks.stream_created(*stream);
  return result;
}

static hipError_t launch(Packet packet, hipStream_t stream, void **arguments) {
  rocprofiler_dim3_t size = packet.group_size;
  if (size.x * size.y * size.z > LARGEST_GROUP) return hipErrorInvalidValue;
  bool spins = !strcmp(packet.kernel->name, "spin");
  uint64_t duration = spins ? *(uint64_t *)arguments[0] * TICK_NS : SHORTEST_KERNEL_NS;
  return submit(stream, (Command){.packet = packet, .duration = duration});
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned x, unsigned y, unsigned z,
                                 unsigned size_x, unsigned size_y, unsigned size_z, unsigned shared,
                                 hipStream_t stream, void **arguments, void **extra) {
  Packet packet = {.kernel = (const Kernel *)function,
                   .groups = {x, y, z},
                   .group_size = {size_x, size_y, size_z},
                   .shared_bytes = shared};
  return TRACED(hipModuleLaunchKernel, &stream, launch(packet, stream, arguments), function, x, y,
                z, size_x, size_y, size_z, shared, stream, arguments, extra);
}

hipError_t hipStreamSynchronize(hipStream_t stream) {
  return TRACED(hipStreamSynchronize, &stream, (await_stream(resolve(stream)), hipSuccess), stream);
}

hipError_t hipDeviceSynchronize(void) {
  return TRACED(hipDeviceSynchronize, NULL, (await_gpu(current_gpu()), hipSuccess), {0});
}

static hipError_t begin_capture(Stream *stream) {
  stream->capture = calloc(1, sizeof(Graph));
  return hipSuccess;
}

hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode mode) {
  return TRACED(hipStreamBeginCapture, &stream, begin_capture(resolve(stream)), stream, mode);
}

static hipError_t end_capture(Stream *stream, hipGraph_t *graph) {
  *graph = stream->capture;
  stream->capture = NULL;
  return *graph ? hipSuccess : hipErrorIllegalState;
}

hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t *graph) {
  return TRACED(hipStreamEndCapture, &stream, end_capture(resolve(stream), graph), stream, graph);
}

hipError_t hipGraphInstantiate(hipGraphExec_t *ready, hipGraph_t graph, hipGraphNode_t *faulty,
                               char *log, size_t log_size) {
  return TRACED(hipGraphInstantiate, NULL, (*ready = (hipGraphExec_t)graph, hipSuccess), ready,
                graph, faulty, log, log_size);
}

static hipError_t replay(const Graph *graph, Stream *stream) {
  for (int i = 0; i < graph->count; i++) schedule(stream, &graph->nodes[i]);
  return hipSuccess;
}

hipError_t hipGraphLaunch(hipGraphExec_t graph, hipStream_t stream) {
  return TRACED(hipGraphLaunch, &stream, replay((const Graph *)graph, resolve(stream)), graph,
                stream);
}
