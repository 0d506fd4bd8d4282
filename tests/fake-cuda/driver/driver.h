// What the parts of the fake libcuda share.
#pragma once

#include "../settings.h"
#include "../tools.h"

struct CUctx_st {
  uint32_t device;
  CUstream default_stream;
  uint64_t idle_at;
};

// One driver call, between its two callbacks.
typedef struct {
  CUpti_CallbackId id;
  CUpti_CallbackData data;
  uint64_t tool_data;
} Call;

INTERNAL void call_enter(Call *call, CUpti_CallbackId id, const char *name, const void *params);
INTERNAL CUresult call_exit(Call *call, CUresult result);

// The body of a driver function that tools can watch. `action` may use `call`.
#define TRACED(name, action, ...)                                    \
  name##_params params = {__VA_ARGS__};                              \
  Call call;                                                         \
  call_enter(&call, CUPTI_DRIVER_TRACE_CBID_##name, #name, &params); \
  return call_exit(&call, call.data.context ? (action) : CUDA_ERROR_INVALID_CONTEXT)

INTERNAL CUcontext current_context(void);
INTERNAL void report_work(const Work *work);

INTERNAL CUstream stream_new(CUcontext context);
// Queues the work, or adds it to the graph that the stream is capturing.
INTERNAL CUresult stream_submit(CUstream stream, const Call *call, Work work);
INTERNAL CUresult stream_drain(CUstream stream);
