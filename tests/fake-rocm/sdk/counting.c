// Counters for single dispatches.
#include "sdk.h"

Status rocprofiler_configure_callback_dispatch_counting_service(ContextId id, PickConfig *pick,
                                                                void *pick_data, TakeCounters *take,
                                                                void *take_data) {
  ADMIT_WHILE_CONFIGURING();
  Context *context = find_context(id);
  if (!context) return ERROR(CONTEXT_INVALID);
  if (context->counts_devices) return ERROR(AGENT_DISPATCH_CONFLICT);
  if (context->samples) return ERROR(CONTEXT_CONFLICT);
  if (context->counting.pick) return ERROR(SERVICE_ALREADY_CONFIGURED);
  context->counting = (__typeof__(context->counting)){pick, take, pick_data, take_data};
  return OK;
}

static CountedDispatch describe(const Dispatch *it) {
  return (CountedDispatch){sizeof(CountedDispatch),
                           {.internal = it->audience.correlation},
                           it->start,
                           it->end,
                           it->info};
}

// While the service is on every kernel runs alone, counted or not.
void begin_counting(const Context *context, Dispatch *it) {
  it->watch.runs_alone = true;
  ConfigId id = {0};
  context->counting.pick(describe(it), &id, &it->data, context->counting.pick_data);
  if (!id.handle) return;
  it->counted_by = context;
  it->config = find_config(id);
  if (!it->config) MISUSE("a dispatch got config %lu, which does not exist", id.handle);
  if (it->config->gpu != it->gpu) MISUSE("a dispatch got the config of another agent");
  TELL("configs", "used config %lu", id.handle);
}

static double volume(rocprofiler_dim3_t size) { return (double)size.x * size.y * size.z; }

void end_counting(const Dispatch *it) {
  double threads = volume(it->info.grid_size), duration = it->end - it->start;
  int group = volume(it->info.workgroup_size);
  Activity activity = {duration, duration, threads, threads / group * ((group + WAVE - 1) / WAVE)};
  CounterRecord *records = malloc(MAX_RECORDS * sizeof *records);
  CounterRecord like = {.dispatch_id = it->info.dispatch_id};
  size_t count = read_counters(it->config, activity, like, records);
  __auto_type service = &it->counted_by->counting;
  if (count) service->take(describe(it), records, count, it->data, service->take_data);
  take_back(records, count * sizeof *records);
}
