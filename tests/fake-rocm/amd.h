// AMD's interface: the headers of scripts/rocm-headers, and the parts of rocprofiler-sdk 1.0 that
// those lack. The latter have short names, and the layouts and numbers of the originals.
#pragma once

#define __HIP_PLATFORM_AMD__

// The SDK's headers are newer than HIP's beside them, and point to this.
typedef struct hipArrayMemoryRequirements hipArrayMemoryRequirements;

#include <hsa/hsa.h>
#include <rocprofiler-sdk/agent.h>
#include <rocprofiler-sdk/buffer.h>
#include <rocprofiler-sdk/callback_tracing.h>
#include <rocprofiler-sdk/hip/runtime_api_id.h>
#include <rocprofiler-sdk/registration.h>

#define OK ROCPROFILER_STATUS_SUCCESS
#define ERROR(name) ROCPROFILER_STATUS_ERROR_##name
#define KIND(name) ROCPROFILER_CALLBACK_TRACING_##name
#define PHASE(name) ROCPROFILER_CALLBACK_PHASE_##name

typedef rocprofiler_status_t Status;
typedef rocprofiler_user_data_t UserData;
typedef rocprofiler_agent_id_t AgentId;
typedef rocprofiler_buffer_id_t BufferId;
typedef rocprofiler_context_id_t ContextId;
typedef rocprofiler_counter_id_t CounterId;
typedef rocprofiler_counter_config_id_t ConfigId;
typedef rocprofiler_counter_record_t CounterRecord;
typedef rocprofiler_callback_tracing_kind_t Kind;
typedef rocprofiler_hip_api_args_t Arguments;

Status rocprofiler_create_context(ContextId *id);
Status rocprofiler_start_context(ContextId id);
Status rocprofiler_stop_context(ContextId id);

// Callback tracing.

typedef struct {
  uint64_t size, start, end;
  rocprofiler_kernel_dispatch_info_t info;
} DispatchPayload;

typedef struct {
  uint64_t size, start, end;
  AgentId destination_agent, source_agent;
  uint64_t bytes;
  const void *destination, *source;
} CopyPayload;

typedef struct {
  uint64_t size, start, end;
  AgentId agent;
  const void *address;
  uint64_t bytes;
} AllocationPayload;

typedef struct {
  uint64_t size, version, instance;
} RuntimePayload;

typedef struct {
  uint64_t size, id;
  const void *handle;
} StreamPayload;

// Counters.

typedef struct {
  CounterId id;
  const char *name, *description, *block, *expression;
  uint8_t is_constant : 1, is_derived : 1;
} CounterInfo;

typedef struct {
  uint64_t size;
  rocprofiler_async_correlation_id_t correlation;
  uint64_t start, end;
  rocprofiler_kernel_dispatch_info_t info;
} CountedDispatch;

typedef Status ListCounters(AgentId, CounterId *, size_t, void *);
typedef void PickConfig(CountedDispatch, ConfigId *, UserData *, void *);
typedef void TakeCounters(CountedDispatch, CounterRecord *, size_t, UserData, void *);
typedef Status SetConfig(ContextId, ConfigId);
typedef void PickDeviceConfig(ContextId, AgentId, SetConfig *, void *);

Status rocprofiler_iterate_agent_supported_counters(AgentId, ListCounters *, void *);
Status rocprofiler_query_counter_info(CounterId, rocprofiler_counter_info_version_id_t, void *);
Status rocprofiler_create_counter_config(AgentId, CounterId *, size_t, ConfigId *);
Status rocprofiler_configure_callback_dispatch_counting_service(ContextId, PickConfig *, void *,
                                                                TakeCounters *, void *);
Status rocprofiler_configure_device_counting_service(ContextId, BufferId, AgentId,
                                                     PickDeviceConfig *, void *);
Status rocprofiler_sample_device_counting_service(ContextId, UserData, rocprofiler_counter_flag_t,
                                                  CounterRecord *, size_t *);

// PC sampling.

enum { INTERVAL_IS_POWER_OF_TWO = 1 };
enum { INSTRUCTION_VALU = 1, INSTRUCTION_NONE = 15 };

typedef struct {
  uint64_t size;
  rocprofiler_pc_sampling_method_t method;
  rocprofiler_pc_sampling_unit_t unit;
  size_t shortest, longest;
  uint64_t flags;
} SamplingOffer;

typedef struct {
  uint64_t size, place, code_object, offset, lanes, time, dispatch;
  rocprofiler_async_correlation_id_t correlation;
  rocprofiler_dim3_t workgroup;
  uint32_t wave;
} TrapSample;

typedef struct {
  uint64_t size;
  uint8_t flags, wave, issued : 1, instruction : 5;
  uint64_t place, code_object, offset, lanes;
  rocprofiler_dim3_t workgroup;
  uint32_t waves;
  uint64_t time, dispatch;
  rocprofiler_async_correlation_id_t correlation;
  uint32_t reason : 4, arbiter : 28;
  uint32_t memory_counters;
} StochasticSample;

typedef Status ListOffers(const SamplingOffer *, size_t, void *);

Status rocprofiler_configure_pc_sampling_service(ContextId, AgentId,
                                                 rocprofiler_pc_sampling_method_t,
                                                 rocprofiler_pc_sampling_unit_t, uint64_t interval,
                                                 BufferId, int flags);

// Thread trace.

enum {
  TRACE_CU,
  TRACE_ENGINES,
  TRACE_BUFFER,
  TRACE_SIMDS,
  TRACE_SERIALIZE_ALL = 6,
  TRACE_PARAMETERS
};
enum { TRACE_NOT, TRACE_START_AND_STOP = 3 };

typedef struct {
  uint32_t type;
  uint64_t value, simds;
} TraceParameter;

typedef uint32_t PickTrace(AgentId, rocprofiler_queue_id_t, rocprofiler_async_correlation_id_t,
                           uint64_t kernel, uint64_t dispatch, void *, UserData *);
typedef void TakeTrace(AgentId, int64_t engine, void *data, size_t size, UserData);

// Later releases of 1.x call the same pointer in two other ways.
enum { TRACE_ENDS = 1 };

typedef struct {
  uint64_t size;
  void *data;
  uint64_t data_size;
  int64_t engine;
  uint64_t chunk, unread_from;
  AgentId agent;
  uint32_t flags;
} TraceBundle;

typedef void TakeFlaggedTrace(AgentId, int64_t engine, void *data, size_t size, uint32_t flags,
                              UserData);
typedef void TakeTraceBundle(TraceBundle, UserData);
