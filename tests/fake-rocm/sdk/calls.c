// HIP's calls: their names, their correlation ids, and the streams that they name.
#include "sdk.h"

enum { MAX_STREAMS = 4096 };

// The build makes the list from the header's enum.
static const char *const NAMES[ROCPROFILER_HIP_RUNTIME_API_ID_LAST] = {
#define CALL(name) [ROCPROFILER_HIP_RUNTIME_API_ID_##name] = #name,
#include "hip_calls.inc"
};

typedef struct {
  int operation;
  Audience of_call, of_stream;
  StreamPayload stream;
  rocprofiler_callback_tracing_hip_api_data_t payload;
} Call;

static _Atomic uint64_t last_correlation;
static __thread uint64_t open_correlation;
// By id. The first is the null stream.
static _Atomic hipStream_t streams[MAX_STREAMS];
static atomic_int stream_count = 1;

Status rocprofiler_iterate_callback_tracing_kind_operations(Kind kind,
                                                            int callback(Kind, int32_t, void *),
                                                            void *data) {
  ADMIT();
  if (kind != KIND(HIP_RUNTIME_API)) return ERROR(NOT_IMPLEMENTED);
  for (int operation = 0; operation < ROCPROFILER_HIP_RUNTIME_API_ID_LAST; operation++) {
    if (callback(kind, operation, data)) break;
  }
  return OK;
}

Status rocprofiler_query_callback_tracing_kind_operation_name(Kind kind, int32_t operation,
                                                              const char **name, uint64_t *length) {
  ADMIT();
  if (kind != KIND(HIP_RUNTIME_API)) return ERROR(NOT_IMPLEMENTED);
  if (operation < 0 || operation >= ROCPROFILER_HIP_RUNTIME_API_ID_LAST) {
    return ERROR(OPERATION_NOT_FOUND);
  }
  if (name) *name = NAMES[operation];
  if (length) *length = strlen(NAMES[operation]);
  return OK;
}

uint64_t correlation(void) { return open_correlation ?: ++last_correlation; }

static StreamPayload add_stream(hipStream_t stream) {
  int id = stream_count++;
  if (id >= MAX_STREAMS) MISUSE("more streams than the fake can tell apart");
  return (StreamPayload){sizeof(StreamPayload), id, streams[id] = stream};
}

static StreamPayload find_stream(hipStream_t stream) {
  for (int id = 0; id < stream_count; id++) {
    if (streams[id] == stream) return (StreamPayload){sizeof(StreamPayload), id, stream};
  }
  if (SETTING(MINOR, 0) == 0) MISUSE("a stream is traced that was created while streams were not");
  return add_stream(stream);
}

void stream_created(hipStream_t stream) {
  Audience audience = gather(KIND(HIP_STREAM), ANY_OPERATION);
  if (!audience.count) return;
  StreamPayload payload = add_stream(stream);
  announce(&audience, ROCPROFILER_HIP_STREAM_CREATE, PHASE(NONE), &payload);
}

// The stream's callbacks enclose the call's, and have no correlation id.
void *enter(int operation, const Arguments *arguments, const hipStream_t *stream) {
  if (is_finalizing()) return NULL;
  Call *call = calloc(1, sizeof *call);
  call->operation = operation;
  if (stream) call->of_stream = gather(KIND(HIP_STREAM), ANY_OPERATION);
  if (call->of_stream.count) call->stream = find_stream(*stream);
  announce(&call->of_stream, ROCPROFILER_HIP_STREAM_SET, PHASE(ENTER), &call->stream);

  call->of_call = gather(KIND(HIP_RUNTIME_API), operation);
  if (call->of_call.count) call->of_call.correlation = open_correlation = ++last_correlation;
  call->payload.size = sizeof call->payload;
  call->payload.args = *arguments;
  announce(&call->of_call, operation, PHASE(ENTER), &call->payload);
  return call;
}

void leave(void *entered, hipError_t result) {
  Call *call = entered;
  call->payload.retval.hipError_t_retval = result;
  announce(&call->of_call, call->operation, PHASE(EXIT), &call->payload);
  open_correlation = 0;
  announce(&call->of_stream, ROCPROFILER_HIP_STREAM_SET, PHASE(EXIT), &call->stream);
  free(call);
}
