// Counters for a whole GPU, since its context started. Ten work-items end in each busy nanosecond.
#include "sdk.h"

enum { OFF, CHOOSING, ON, THREADS_PER_NS = 10 };

Status rocprofiler_configure_device_counting_service(ContextId id, BufferId buffer, AgentId agent,
                                                     PickDeviceConfig *pick, void *data) {
  ADMIT_WHILE_CONFIGURING();
  Context *context = find_context(id);
  int gpu = gpu_of(agent);
  if (!context) return ERROR(CONTEXT_INVALID);
  if (context->counting.pick) return ERROR(AGENT_DISPATCH_CONFLICT);
  if (context->samples) return ERROR(CONTEXT_CONFLICT);
  if (buffer.handle && !find_buffer(buffer)) return ERROR(BUFFER_NOT_FOUND);
  if (gpu < 0) MISUSE("device counters for an agent that is no GPU");
  if (context->device[gpu].pick) return ERROR(INVALID_ARGUMENT);
  context->counts_devices = true;
  context->device[gpu].pick = pick;
  context->device[gpu].data = data;
  return OK;
}

static Status set_config(ContextId id, ConfigId config_id) {
  Context *context = find_context(id);
  const Config *config = find_config(config_id);
  if (!context) return ERROR(CONTEXT_INVALID);
  if (!config) return ERROR(PROFILE_NOT_FOUND);
  if (context->device_state != CHOOSING) return ERROR(CONFIGURATION_LOCKED);
  if (!context->device[config->gpu].pick) return ERROR(AGENT_MISMATCH);
  context->device[config->gpu].config = config;
  return OK;
}

static uint64_t busy_so_far(int gpu) { return runtime ? runtime->busy_ns(gpu) : 0; }

Status start_device_counting(Context *context) {
  if (!hsa_is_up) return ERROR(HSA_NOT_LOADED);
  if (!atomic_compare_exchange_strong(&context->device_state, &(int){OFF}, CHOOSING)) {
    return ERROR(SERVICE_ALREADY_CONFIGURED);
  }
  Status status = OK;
  for (int gpu = 0; gpu < MAX_GPUS; gpu++) {
    __auto_type device = &context->device[gpu];
    device->config = NULL;
    if (device->pick && is_hidden(gpu)) status = ROCPROFILER_STATUS_ERROR;
    if (!device->pick || status) continue;
    device->pick(context->id, agent_of(gpu), set_config, device->data);
    device->since = now();
    device->busy_before = busy_so_far(gpu);
  }
  context->device_state = ON;
  return status;
}

void stop_device_counting(Context *context) { context->device_state = OFF; }

static size_t read_devices(const Context *context, UserData data, CounterRecord *records) {
  size_t count = 0;
  for (int gpu = 0; gpu < MAX_GPUS; gpu++) {
    __auto_type device = &context->device[gpu];
    if (!device->config) continue;
    double busy = busy_so_far(gpu) - device->busy_before, elapsed = now() - device->since;
    if (busy > elapsed) busy = elapsed;
    Activity activity = {elapsed, busy, busy * THREADS_PER_NS, busy * THREADS_PER_NS / WAVE};
    count += read_counters(device->config, activity, (CounterRecord){.user_data = data},
                           records + count);
  }
  return count;
}

Status rocprofiler_sample_device_counting_service(ContextId id, UserData data,
                                                  rocprofiler_counter_flag_t flags,
                                                  CounterRecord *output, size_t *room) {
  ADMIT();
  const Context *context = find_context(id);
  if (is_finalizing()) return ERROR(FINALIZED);
  if (!context || !context->active) return ERROR(CONTEXT_NOT_STARTED);
  if (!output) MISUSE("a sample with neither a buffer nor room for its records");
  if (!room || flags & ROCPROFILER_COUNTER_FLAG_ASYNC) return ERROR(INVALID_ARGUMENT);
  if (*room == 0) return ERROR(OUT_OF_RESOURCES);
  if (!context->counts_devices) return ERROR(CONTEXT_INVALID);
  if (!hsa_is_up) return ERROR(HSA_NOT_LOADED);
  if (context->device_state != ON) return ERROR(CONTEXT_ERROR);
  CounterRecord *records = malloc(MAX_GPUS * MAX_RECORDS * sizeof *records);
  size_t count = read_devices(context, data, records);
  bool fits = count <= *room;
  if (fits) memcpy(output, records, count * sizeof *records);
  free(records);
  *room = count;
  return fits ? OK : ERROR(OUT_OF_RESOURCES);
}
