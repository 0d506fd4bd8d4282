// Turns GPU work into activity records, and spoils them on request.
#include <stdio.h>
#include <string.h>

#include "fake_cupti.h"

enum { FAULT_PERIOD = 10, REGISTERS = 16, KIND_FROM_THE_FUTURE = 9999 };
static const uint64_t HALF_AN_HOUR_NS = 1800000000000;

CUpti_ActivityKind record_kind(WorkKind kind) {
  static const CUpti_ActivityKind kinds[] = {
      [WORK_KERNEL] = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
      [WORK_COPY] = CUPTI_ACTIVITY_KIND_MEMCPY,
      [WORK_PEER_COPY] = CUPTI_ACTIVITY_KIND_MEMCPY2,
      [WORK_MEMSET] = CUPTI_ACTIVITY_KIND_MEMSET,
  };
  return kinds[kind];
}

size_t record_size(CUpti_ActivityKind kind) {
  switch ((int)kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
    case KIND_FROM_THE_FUTURE:
      return sizeof(KernelRecord);
    case CUPTI_ACTIVITY_KIND_MEMCPY:
      return sizeof(CUpti_ActivityMemcpy6);
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
      return sizeof(CUpti_ActivityMemcpyPtoP4);
    case CUPTI_ACTIVITY_KIND_MEMSET:
      return sizeof(CUpti_ActivityMemset4);
    default:
      return 0;
  }
}

static int64_t drift_ppm;

__attribute__((constructor)) static void read_drift(void) {
  drift_ppm = SETTING(CLOCK_DRIFT_PPM, 0);
}

// The clock is right at the first timestamp. Records are made one at a time.
static uint64_t drifted(uint64_t time) {
  static uint64_t first;
  if (!first) first = time;
  return time ? time + (int64_t)(time - first) * drift_ppm / 1000000 : 0;
}

#define COMMON_FIELDS                                                                    \
  .kind = record_kind(work->kind), .start = start, .end = end, .deviceId = work->device, \
  .contextId = context_id(work->device), .streamId = work->stream,                       \
  .correlationId = work->correlation, .graphId = work->graph, .graphNodeId = work->graph_node
#define COPY_FIELDS                                                                          \
  .bytes = work->copy.bytes, .copyKind = work->copy.direction, .srcKind = work->copy.source, \
  .dstKind = work->copy.destination

Record record_of(const Work *work) {
  uint64_t start = drifted(work->start), end = drifted(work->end);
  switch (work->kind) {
    case WORK_KERNEL:
      return (Record){.kernel = {COMMON_FIELDS, .name = work->kernel.name,
                                 .registersPerThread = REGISTERS, .gridX = work->kernel.grid[0],
                                 .gridY = work->kernel.grid[1], .gridZ = work->kernel.grid[2],
                                 .blockX = work->kernel.block[0], .blockY = work->kernel.block[1],
                                 .blockZ = work->kernel.block[2],
                                 .staticSharedMemory = work->kernel.static_shared,
                                 .dynamicSharedMemory = work->kernel.dynamic_shared}};
    case WORK_COPY:
      return (Record){.copy = {COMMON_FIELDS, COPY_FIELDS, .copyCount = 1}};
    case WORK_PEER_COPY:
      return (Record){.peer_copy = {COMMON_FIELDS, COPY_FIELDS,
                                    .srcDeviceId = work->copy.source_device,
                                    .srcContextId = context_id(work->copy.source_device),
                                    .dstDeviceId = work->copy.destination_device,
                                    .dstContextId = context_id(work->copy.destination_device)}};
    case WORK_MEMSET:
      return (Record){.fill = {COMMON_FIELDS, .bytes = work->fill.bytes, .value = work->fill.value,
                               .memoryKind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE}};
  }
  abort();
}

static Fault chosen_fault;

__attribute__((constructor)) static void choose_fault(void) {
  static const char *const names[] = {
      [ZERO_TIMES] = "zero_times", [REVERSED_TIMES] = "reversed_times",
      [NULL_NAME] = "null_name",   [UNKNOWN_KIND] = "unknown_kind",
      [DROPPED] = "dropped",       [ZERO_START] = "zero_start",
      [ZERO_END] = "zero_end",     [EARLY_START] = "early_start",
      [LATE_END] = "late_end",     [LONG_AGO] = "long_ago",
      [FAR_AHEAD] = "far_ahead",   [NO_LENGTH] = "no_length",
      [EMPTY_NAME] = "empty_name", [NO_CORRELATION] = "no_correlation",
  };
  const char *name = SETTING_TEXT(FAULT);
  if (!name) return;
  for (chosen_fault = ZERO_TIMES; chosen_fault <= DROPPED; chosen_fault++) {
    if (!strcmp(name, names[chosen_fault])) return;
  }
  fprintf(stderr, "fake CUPTI: FAKE_CUDA_FAULT=%s is not one of the faults in settings.h\n", name);
  abort();
}

Fault next_kernel_fault(void) {
  static _Atomic uint64_t kernels;
  return ++kernels % FAULT_PERIOD ? NO_FAULT : chosen_fault;
}

void apply_fault(Fault fault, KernelRecord *record) {
  if (fault == ZERO_TIMES) record->start = record->end = 0;
  if (fault == REVERSED_TIMES && record->start) record->end = record->start - 1000;
  if (fault == ZERO_START) record->start = 0;
  if (fault == ZERO_END) record->end = 0;
  if (fault == EARLY_START || fault == LONG_AGO) record->start = 1;
  if (fault == LONG_AGO) record->end = 1001;
  if (fault == LATE_END) record->end += HALF_AN_HOUR_NS;
  if (fault == FAR_AHEAD) record->start = record->end = UINT64_MAX;
  if (fault == NO_LENGTH) record->end = record->start;
  if (fault == NULL_NAME) record->name = NULL;
  if (fault == EMPTY_NAME) record->name = "";
  if (fault == NO_CORRELATION) record->correlationId = 0;
  if (fault == UNKNOWN_KIND) record->kind = (CUpti_ActivityKind)KIND_FROM_THE_FUTURE;
}
