// What the parts of the fake libcuda share.
#pragma once

#include "../settings.h"
#include "../tools.h"

enum { MAX_DEVICES = 8 };
#define DEVICE_BYTES ((size_t)16 << 30)

// One driver call, between its two callbacks.
typedef struct {
  CUpti_CallbackId id;
  CUpti_CallbackData data;
  uint64_t tool_data;
} Call;

INTERNAL void call_enter(Call *call, CUpti_CallbackId id, const char *name, const void *params);
INTERNAL void launch_enter(Call *call, CUpti_CallbackId id, const char *name, const void *params,
                           const char *kernel);
INTERNAL CUresult call_exit(Call *call, CUresult result);

// The body of a driver function that tools can watch. `action` may use `call`.
#define TRACED(name, action, ...)                                                         \
  TRACED_WITHOUT_CONTEXT(name, call.data.context ? (action) : CUDA_ERROR_INVALID_CONTEXT, \
                         __VA_ARGS__)
#define TRACED_WITHOUT_CONTEXT(name, action, ...)                    \
  name##_params params = {__VA_ARGS__};                              \
  Call call;                                                         \
  call_enter(&call, CUPTI_DRIVER_TRACE_CBID_##name, #name, &params); \
  return call_exit(&call, action)

INTERNAL CUcontext current_context(void);
INTERNAL CUresult check_device(CUdevice device);
// Zero while no CUPTI is attached, and another number each time that one is.
INTERNAL uint32_t attachment(void);
INTERNAL void report_work(const Work *work);
INTERNAL void report_resource(CUpti_CallbackId id, CUcontext context, const void *descriptor);

struct CUfunc_st {
  char *name;
  CUmodule module;
  int static_shared;
  bool spins, is_dense;
};

INTERNAL void compute_dense(const Dense *dense);

// Tells tools of the module, the first time.
INTERNAL const CUpti_ModuleResourceData *load_module(CUmodule module);

// False if the device has not that much left.
INTERNAL bool take_device_bytes(uint32_t device, size_t bytes);
INTERNAL void return_device_bytes(uint32_t device, size_t bytes);
INTERNAL bool is_pinned(const void *address);
INTERNAL void free_allocations_of(CUcontext context);

INTERNAL CUstream stream_new(CUcontext context);
INTERNAL CUcontext stream_context(CUstream stream);
// Queues the work, or adds it to the graph that the stream is capturing.
INTERNAL CUresult stream_submit(CUstream stream, const Call *call, Work work);
INTERNAL CUresult stream_drain(CUstream stream);
