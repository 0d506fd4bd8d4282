// PC sampling. Samples wait in the driver until a flush, a stop or a great many of them.
#include "sdk.h"

#define METHOD(name) ROCPROFILER_PC_SAMPLING_METHOD_##name
#define RECORD(name) ROCPROFILER_PC_SAMPLING_RECORD_##name

enum { DRIVER_ROOM = 4096 };

static const SamplingOffer OFFERS[] = {
    {sizeof *OFFERS, METHOD(HOST_TRAP), ROCPROFILER_PC_SAMPLING_UNIT_TIME, 1, SIZE_MAX, 0},
    {sizeof *OFFERS, METHOD(STOCHASTIC), ROCPROFILER_PC_SAMPLING_UNIT_CYCLES, 256, 1ULL << 31,
     INTERVAL_IS_POWER_OF_TWO},
};

typedef struct {
  Buffer *buffer;
  uint32_t kind;
  union {
    uint64_t size;
    TrapSample trap;
    StochasticSample stochastic;
  };
} Sample;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Sample waiting[DRIVER_ROOM];
static int waiting_count;

static bool gpu_has(int gpu, const char *word) {
  const char *entry = SETTING_TEXT(SAMPLING, "both");
  for (; gpu > 0 && strchr(entry, ','); gpu--) entry = strchr(entry, ',') + 1;
  return !strncmp(entry, word, strlen(word));
}

static bool offers(int gpu, const SamplingOffer *offer) {
  return gpu_has(gpu, "both") ||
         gpu_has(gpu, offer->method == METHOD(STOCHASTIC) ? "stochastic" : "host_trap");
}

static Status check_agent(AgentId agent) {
  if (!is_on("ROCPROFILER_PC_SAMPLING_BETA_ENABLED")) return ERROR(NOT_IMPLEMENTED);
  int gpu = gpu_of(agent);
  if (gpu == NO_AGENT) return ERROR(AGENT_NOT_FOUND);
  return gpu == HOST || gpu_has(gpu, "unavailable") ? ERROR(NOT_AVAILABLE) : OK;
}

Status rocprofiler_query_pc_sampling_agent_configurations(AgentId agent, ListOffers *list,
                                                          void *data) {
  ADMIT();
  if (check_agent(agent)) return check_agent(agent);
  SamplingOffer *found = malloc(sizeof OFFERS);
  size_t count = 0;
  for (size_t i = 0; i < sizeof OFFERS / sizeof *OFFERS; i++) {
    if (offers(gpu_of(agent), &OFFERS[i])) found[count++] = OFFERS[i];
  }
  Status status = list(found, count, data);
  take_back(found, sizeof OFFERS);
  return status;
}

static bool suits(const SamplingOffer *offer, rocprofiler_pc_sampling_unit_t unit,
                  uint64_t interval) {
  return unit == offer->unit && interval >= offer->shortest && interval <= offer->longest &&
         !(offer->flags & INTERVAL_IS_POWER_OF_TWO && interval & (interval - 1));
}

Status rocprofiler_configure_pc_sampling_service(ContextId id, AgentId agent,
                                                 rocprofiler_pc_sampling_method_t method,
                                                 rocprofiler_pc_sampling_unit_t unit,
                                                 uint64_t interval, BufferId buffer, int flags) {
  if (check_agent(agent)) return check_agent(agent);
  ADMIT_WHILE_CONFIGURING();
  Context *context = find_context(id);
  int gpu = gpu_of(agent);
  if (!context) return ERROR(CONTEXT_NOT_FOUND);
  if (!find_buffer(buffer)) return ERROR(BUFFER_NOT_FOUND);
  if (context->counting.pick || context->counts_devices) return ERROR(CONTEXT_CONFLICT);
  if (context->sampling[gpu].buffer) return ERROR(SERVICE_ALREADY_CONFIGURED);
  EACH_CONTEXT(other) {
    if (other != context && other->samples) return ROCPROFILER_STATUS_ERROR;
  }
  const SamplingOffer *offer = &OFFERS[method == METHOD(STOCHASTIC)];
  if (method != offer->method || !offers(gpu, offer)) return ERROR(NOT_AVAILABLE);
  if (!suits(offer, unit, interval)) return ERROR(INVALID_ARGUMENT);
  context->samples = true;
  context->sampling[gpu].buffer = find_buffer(buffer);
  context->sampling[gpu].method = method;
  TELL("sampling", "GPU %d samples %s every %lu", gpu,
       method == METHOD(STOCHASTIC) ? "stochastic" : "host_trap", interval);
  return OK;
}

static void drain(void) {
  for (int i = 0; i < waiting_count; i++) put(waiting[i].buffer, waiting[i].kind, &waiting[i].size);
  waiting_count = 0;
}

void drain_samples(void) {
  forbid_in_buffer_callback("a stop");
  pthread_mutex_lock(&lock);
  drain();
  pthread_mutex_unlock(&lock);
}

static void add(Sample sample, int count) {
  while (count-- > 0) {
    waiting[waiting_count++] = sample;
    if (waiting_count == DRIVER_ROOM) drain();
  }
}

static Sample sample_of(const Context *context, const Dispatch *it, int64_t in_kernel, int reason) {
  Sample sample = {.buffer = context->sampling[it->gpu].buffer};
  uint64_t offset =
      it->kernel->offset + (in_kernel < 0 ? it->kernel->size / 8 * 4 : (uint64_t)in_kernel);
#define COMMON_FIELDS(type)                                                                 \
  .size = sizeof(type), .code_object = it->kernel->code_object, .offset = offset,           \
  .lanes = UINT64_MAX, .time = (it->start + it->end) / 2, .dispatch = it->info.dispatch_id, \
  .correlation.internal = it->audience.correlation
  if (context->sampling[it->gpu].method == METHOD(HOST_TRAP)) {
    sample.kind = RECORD(HOST_TRAP_V0_SAMPLE);
    sample.trap = (TrapSample){COMMON_FIELDS(TrapSample)};
  } else {
    sample.kind = RECORD(STOCHASTIC_V0_SAMPLE);
    sample.stochastic =
        (StochasticSample){COMMON_FIELDS(StochasticSample),
                           .issued = !reason,
                           .reason = reason,
                           .waves = 1,
                           .instruction = reason ? INSTRUCTION_NONE : INSTRUCTION_VALU,
                           .arbiter = 0xffffffe};
  }
  return sample;
}

static void add_samples(const Context *context, const Dispatch *it) {
  char *rest = strdupa(SETTING_TEXT(SAMPLES, "*:0:0:2,*:-1:3:8")), kernel[128];
  for (char *entry; (entry = strtok_r(rest, ",", &rest));) {
    int offset, reason, count;
    if (sscanf(entry, "%127[^:]:%i:%d:%d", kernel, &offset, &reason, &count) != 4) continue;
    if (strcmp(kernel, "*") && strcmp(kernel, it->kernel->name)) continue;
    add(sample_of(context, it, offset, reason), count);
  }
  Buffer *buffer = context->sampling[it->gpu].buffer;
  add((Sample){buffer, RECORD(INVALID_SAMPLE), .size = sizeof(uint64_t)},
      SETTING(SAMPLES_INVALID, 0));
  count_dropped(buffer, SETTING(SAMPLES_DROPPED, 0));
}

void take_samples(const Dispatch *it) {
  pthread_mutex_lock(&lock);
  EACH_CONTEXT(context) {
    bool was_on = context->active && context->started_at < it->end;
    if (was_on && context->sampling[it->gpu].buffer) add_samples(context, it);
  }
  pthread_mutex_unlock(&lock);
}
