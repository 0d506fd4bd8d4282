// The timetable of each stream, and the events and graphs that act on it.
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "driver.h"

enum { LAUNCH_LATENCY_NS = 4000, GAP_NS = 500, MAX_GRAPH_NODES = 256 };

struct CUgraph_st {
  size_t length;
  Work nodes[MAX_GRAPH_NODES];
};

struct CUgraphExec_st {
  uint32_t id;
  // The attachment of the CUPTI whose memory the graph has come to refer to.
  _Atomic uint32_t traced_in;
  struct CUgraph_st graph;
};

struct CUstream_st {
  uint32_t id;
  CUcontext context;
  uint64_t next_start, idle_at;
  CUgraph capture;
  uint32_t waits_before_capture;
};

struct CUevent_st {
  uint64_t reached_at;
};

static pthread_mutex_t timetable = PTHREAD_MUTEX_INITIALIZER;
static _Atomic uint32_t next_stream = 7, next_graph = 1;
static uint64_t overlap_ns;

__attribute__((constructor)) static void read_settings(void) {
  overlap_ns = SETTING(STREAM_OVERLAP_NS, 0);
}

static uint64_t later(uint64_t a, uint64_t b) { return a > b ? a : b; }

static uint64_t read_time(const uint64_t *time) {
  pthread_mutex_lock(&timetable);
  uint64_t value = *time;
  pthread_mutex_unlock(&timetable);
  return value;
}

static CUresult sleep_until(const uint64_t *time) {
  uint64_t ns = read_time(time);
  struct timespec deadline = {ns / 1000000000, ns % 1000000000};
  while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, NULL) == EINTR) continue;
  return CUDA_SUCCESS;
}

static CUresult postpone(uint64_t *time, const uint64_t *until) {
  pthread_mutex_lock(&timetable);
  *time = later(*time, *until);
  pthread_mutex_unlock(&timetable);
  return CUDA_SUCCESS;
}

static CUstream resolve(CUstream stream) {
  return stream ? stream : current_context()->default_stream;
}

CUstream stream_new(CUcontext context) {
  CUstream stream = malloc(sizeof *stream);
  *stream = (struct CUstream_st){.id = next_stream++, .context = context};
  return stream;
}

CUcontext stream_context(CUstream stream) { return resolve(stream)->context; }

CUresult stream_submit(CUstream handle, const Call *call, Work work) {
  CUstream stream = resolve(handle);
  if (stream->capture) {
    if (stream->capture->length == MAX_GRAPH_NODES) return CUDA_ERROR_OUT_OF_MEMORY;
    stream->capture->nodes[stream->capture->length++] = work;
    report_resource(CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, stream->context, NULL);
    return CUDA_SUCCESS;
  }
  compute_dense(&work.dense);
  pthread_mutex_lock(&timetable);
  work.start = later(gpu_now() + LAUNCH_LATENCY_NS, stream->next_start);
  work.end = work.start + work.duration;
  stream->next_start = later(work.start, work.end - overlap_ns) + GAP_NS;
  stream->idle_at = later(stream->idle_at, work.end);
  stream->context->idle_at = later(stream->context->idle_at, work.end);
  pthread_mutex_unlock(&timetable);
  work.context = stream->context;
  work.device = stream->context->device;
  work.stream = stream->id;
  work.correlation = call->data.correlationId;
  report_work(&work);
  return CUDA_SUCCESS;
}

CUresult stream_drain(CUstream handle) {
  CUstream stream = resolve(handle);
  return stream->capture ? CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED : sleep_until(&stream->idle_at);
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
  if (!current_context()) return CUDA_ERROR_INVALID_CONTEXT;
  *stream = stream_new(current_context());
  return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream) {
  TRACED(cuStreamSynchronize, stream_drain(stream), stream);
}

CUresult cuCtxSynchronize(void) {
  Call call;
  call_enter(&call, CUPTI_DRIVER_TRACE_CBID_cuCtxSynchronize, "cuCtxSynchronize", NULL);
  CUcontext context = call.data.context;
  if (context) spoil_captures(context);
  return call_exit(&call, context ? sleep_until(&context->idle_at) : CUDA_ERROR_INVALID_CONTEXT);
}

CUresult cuEventCreate(CUevent *event, unsigned flags) {
  *event = calloc(1, sizeof **event);
  return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  TRACED(cuEventRecord, postpone(&event->reached_at, &resolve(stream)->idle_at), event, stream);
}

CUresult cuEventSynchronize(CUevent event) {
  TRACED(cuEventSynchronize, sleep_until(&event->reached_at), event);
}

static CUresult hold_back(CUstream stream, CUevent event) {
  postpone(&stream->next_start, &event->reached_at);
  return postpone(&stream->idle_at, &event->reached_at);
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  TRACED(cuStreamWaitEvent, hold_back(resolve(stream), event), stream, event, flags);
}

static CUresult begin_capture(CUstream stream) {
  if (!stream) return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  if (stream->capture) return CUDA_ERROR_ILLEGAL_STATE;
  stream->capture = calloc(1, sizeof *stream->capture);
  stream->waits_before_capture = stream->context->waits;
  return CUDA_SUCCESS;
}

static CUresult end_capture(CUstream stream, CUgraph *graph) {
  if (!stream || !stream->capture) return CUDA_ERROR_ILLEGAL_STATE;
  bool spoiled = stream->waits_before_capture != stream->context->waits;
  *graph = spoiled ? NULL : stream->capture;
  stream->capture = NULL;
  return spoiled ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED : CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
  TRACED(cuStreamBeginCapture_v2, begin_capture(stream), stream, mode);
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph *graph) {
  TRACED(cuStreamEndCapture, end_capture(stream, graph), stream, graph);
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status) {
  if (!current_context()) return CUDA_ERROR_INVALID_CONTEXT;
  bool captures = stream != CU_STREAM_PER_THREAD && resolve(stream)->capture;
  *status = captures ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
  return CUDA_SUCCESS;
}

CUresult cuGraphInstantiate(CUgraphExec *executable, CUgraph graph, unsigned long long flags) {
  *executable = malloc(sizeof **executable);
  (*executable)->id = next_graph++;
  (*executable)->traced_in = attachment();
  report_resource(CUPTI_CBID_RESOURCE_GRAPHEXEC_CREATED, current_context(), NULL);
  memcpy(&(*executable)->graph, graph, sizeof *graph);
  return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph graph) {
  free(graph);
  return CUDA_SUCCESS;
}

CUresult cuGraphExecDestroy(CUgraphExec executable) {
  free(executable);
  return CUDA_SUCCESS;
}

// Every node carries the correlation id of the call that replays the graph.
static CUresult replay(CUgraphExec executable, CUstream stream, const Call *call) {
  uint32_t now = attachment(), before = executable->traced_in;
  if (before && before != now) return CUDA_ERROR_ILLEGAL_ADDRESS;
  executable->traced_in = now;
  CUresult result = CUDA_SUCCESS;
  for (size_t i = 0; i < executable->graph.length && result == CUDA_SUCCESS; i++) {
    Work node = executable->graph.nodes[i];
    node.graph = executable->id;
    node.graph_node = (uint64_t)executable->id << 32 | i;
    result = stream_submit(stream, call, node);
  }
  return result;
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  TRACED(cuGraphLaunch, replay(executable, stream, &call), executable, stream);
}
