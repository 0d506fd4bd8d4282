// Dispatches, copies and allocations. Each begins on the caller's thread, and the first two end on
// the runtime's.
#include <stddef.h>
#include <unistd.h>

#include "sdk.h"

typedef struct {
  Watch watch;
  Audience audience;
  int direction;
  CopyPayload payload;
} Transfer;

static atomic_int dispatches_in_flight;

void await_dispatches(void) {
  while (dispatches_in_flight) usleep(1000);
}

// False if it is never to be reported.
static bool befall(DispatchPayload *payload) {
  if (payload->info.dispatch_id % 10) return true;
  const char *fault = SETTING_TEXT(FAULT, "");
  if (!strcmp(fault, "zero_times")) payload->start = payload->end = 0;
  if (!strcmp(fault, "reversed_times")) payload->end = payload->start - 1000;
  return strcmp(fault, "dropped");
}

static void dispatch_ended(Watch *watch, uint64_t start, uint64_t end) {
  Dispatch *it = (Dispatch *)watch;
  DispatchPayload payload = {sizeof payload, it->start = start, it->end = end, it->info};
  take_samples(it);
  if (befall(&payload)) {
    announce(&it->audience, ROCPROFILER_KERNEL_DISPATCH_COMPLETE, PHASE(NONE), &payload);
  }
  if (it->counted_by) end_counting(it);
  if (it->traced_by) end_trace(it);
  free(it);
  dispatches_in_flight--;
}

static bool is_watched(int gpu) {
  EACH_CONTEXT(it) {
    bool wants =
        it->tracing[KIND(KERNEL_DISPATCH)].callback || it->counting.pick || it->trace[gpu].pick;
    // Sampling has its hook in the queue from the moment that it is configured.
    if ((it->active && wants) || it->samples) return true;
  }
  return false;
}

// The grid is in work-items, and the size leaves out the padding.
static rocprofiler_kernel_dispatch_info_t describe(const Packet *packet) {
  static _Atomic uint64_t last_id;
  rocprofiler_dim3_t groups = packet->groups, size = packet->group_size;
  return (rocprofiler_kernel_dispatch_info_t){
      .size = offsetof(rocprofiler_kernel_dispatch_info_t, reserved_padding),
      .agent_id = agent_of(packet->gpu),
      .queue_id = {packet->queue},
      .kernel_id = packet->kernel->id,
      .dispatch_id = ++last_id,
      .group_segment_size = packet->shared_bytes,
      .workgroup_size = size,
      .grid_size = {groups.x * size.x, groups.y * size.y, groups.z * size.z},
  };
}

Watch *dispatch(const Packet *packet) {
  if (is_finalizing() || !is_watched(packet->gpu)) return NULL;
  dispatches_in_flight++;
  Audience audience = gather(KIND(KERNEL_DISPATCH), ANY_OPERATION);
  audience.correlation = correlation();
  DispatchPayload payload = {.size = sizeof payload, .info = describe(packet)};
  announce(&audience, ROCPROFILER_KERNEL_DISPATCH_ENQUEUE, PHASE(ENTER), &payload);

  // The completion gets the user data as it is now, whatever the exit phase does to it.
  Dispatch *it = malloc(sizeof *it);
  *it = (Dispatch){.watch.ended = dispatch_ended,
                   .audience = audience,
                   .gpu = packet->gpu,
                   .kernel = packet->kernel,
                   .info = payload.info};
  EACH_CONTEXT(context) {
    if (context->active && context->counting.pick) begin_counting(context, it);
    if (context->active && context->trace[it->gpu].pick) begin_trace(context, it);
  }
  announce(&audience, ROCPROFILER_KERNEL_DISPATCH_ENQUEUE, PHASE(EXIT), &payload);
  return &it->watch;
}

static void copy_ended(Watch *watch, uint64_t start, uint64_t end) {
  Transfer *it = (Transfer *)watch;
  it->payload.start = start;
  it->payload.end = end;
  if (!is_finalizing()) announce(&it->audience, it->direction, PHASE(EXIT), &it->payload);
  free(it);
}

Watch *copy(const Copy *copy) {
  int direction = copy->source_gpu == HOST        ? ROCPROFILER_MEMORY_COPY_HOST_TO_DEVICE
                  : copy->destination_gpu == HOST ? ROCPROFILER_MEMORY_COPY_DEVICE_TO_HOST
                                                  : ROCPROFILER_MEMORY_COPY_DEVICE_TO_DEVICE;
  Audience audience = gather(KIND(MEMORY_COPY), direction);
  if (!audience.count) return NULL;
  audience.correlation = correlation();
  CopyPayload payload = {.size = sizeof payload,
                         .destination_agent = agent_of(copy->destination_gpu),
                         .source_agent = agent_of(copy->source_gpu),
                         .bytes = copy->bytes,
                         .destination = copy->destination,
                         .source = copy->source};
  announce(&audience, direction, PHASE(ENTER), &payload);
  Transfer *it = malloc(sizeof *it);
  *it = (Transfer){{.ended = copy_ended}, audience, direction, payload};
  return &it->watch;
}

static void announce_memory(int operation, AllocationPayload payload, const void *address) {
  // The SDK holds a list of operations against another enum, so that none matches.
  Audience audience = gather(KIND(MEMORY_ALLOCATION), MAX_OPERATIONS - 1);
  if (!audience.count) return;
  audience.correlation = correlation();
  payload.size = sizeof payload;
  announce(&audience, operation, PHASE(ENTER), &payload);
  payload.start = now();
  payload.address = address;
  payload.end = now();
  announce(&audience, operation, PHASE(EXIT), &payload);
}

// One that failed comes too, with a null address.
void allocated(int gpu, const void *address, uint64_t bytes) {
  AllocationPayload payload = {.agent = agent_of(gpu), .bytes = bytes};
  announce_memory(ROCPROFILER_MEMORY_ALLOCATION_ALLOCATE, payload, address);
}

// It has neither agent nor size.
void freed(const void *address) {
  announce_memory(ROCPROFILER_MEMORY_ALLOCATION_FREE, (AllocationPayload){.address = address},
                  address);
}
