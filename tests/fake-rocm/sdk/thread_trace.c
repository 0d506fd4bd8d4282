// Thread trace for single dispatches. An engine's data is a line of text, many times over.
#include "sdk.h"

enum { SMALLEST_BUFFER = 1 << 20, REPEATS = 1000 };

Status rocprofiler_configure_dispatch_thread_trace_service(ContextId id, AgentId agent,
                                                           TraceParameter *parameters, size_t count,
                                                           PickTrace *pick, TakeTrace *take,
                                                           void *data) {
  ADMIT_WHILE_CONFIGURING();
  Context *context = find_context(id);
  int gpu = gpu_of(agent);
  if (!context) return ERROR(CONTEXT_NOT_FOUND);
  if (gpu < 0) MISUSE("thread trace for an agent that is no GPU");
  uint64_t values[TRACE_PARAMETERS] = {
      [TRACE_CU] = 1, [TRACE_ENGINES] = 1, [TRACE_BUFFER] = 128 << 20, [TRACE_SIMDS] = 15};
  for (size_t i = 0; i < count; i++) {
    if (parameters[i].type >= TRACE_PARAMETERS) return ERROR(INVALID_ARGUMENT);
    values[parameters[i].type] = parameters[i].value;
  }
  if (!pick || !take || !values[TRACE_ENGINES] || values[TRACE_BUFFER] < SMALLEST_BUFFER ||
      values[TRACE_CU] > 15 || values[TRACE_SIMDS] > 15) {
    return ERROR(INVALID_ARGUMENT);
  }
  __auto_type trace = &context->trace[gpu];
  trace->pick = pick;
  trace->take = take;
  trace->data = data;
  memcpy(trace->parameters, values, sizeof values);
  TELL("traces", "GPU %d traces CU %lu of engines %#lx into %lu bytes", gpu, values[TRACE_CU],
       values[TRACE_ENGINES], values[TRACE_BUFFER]);
  return OK;
}

void begin_trace(const Context *context, Dispatch *it) {
  __auto_type trace = &context->trace[it->gpu];
  rocprofiler_async_correlation_id_t correlation = {.internal = it->audience.correlation};
  uint32_t choice = trace->pick(it->info.agent_id, it->info.queue_id, correlation,
                                it->info.kernel_id, it->info.dispatch_id, trace->data, &it->data);
  if (choice != TRACE_NOT && choice != TRACE_START_AND_STOP) MISUSE("trace flags of %u", choice);
  if (choice) it->traced_by = context;
  it->watch.runs_alone |= choice || trace->parameters[TRACE_SERIALIZE_ALL];
}

static void deliver(void *take, const Dispatch *it, int engine, void *data, size_t size) {
  const char *signature = SETTING_TEXT(TRACE_CALLBACK, "plain");
  AgentId agent = it->info.agent_id;
  if (!strcmp(signature, "bundle")) {
    TraceBundle bundle = {sizeof bundle, data, size, engine, .agent = agent, .flags = TRACE_ENDS};
    ((TakeTraceBundle *)take)(bundle, it->data);
  } else if (!strcmp(signature, "flags")) {
    ((TakeFlaggedTrace *)take)(agent, engine, data, size, TRACE_ENDS, it->data);
  } else {
    ((TakeTrace *)take)(agent, engine, data, size, it->data);
  }
}

// Unlike a completion, the data is lost if the context has stopped meanwhile.
void end_trace(const Dispatch *it) {
  __auto_type trace = &it->traced_by->trace[it->gpu];
  for (int engine = 0; engine < ENGINES && it->traced_by->active; engine++) {
    if (!(trace->parameters[TRACE_ENGINES] >> engine & 1)) continue;
    char line[256];
    size_t length = sprintf(line, "%.128s, width %u, dispatch %lu, engine %d\n", it->kernel->name,
                            it->info.grid_size.x, it->info.dispatch_id, engine);
    char *data = malloc(REPEATS * length);
    for (int i = 0; i < REPEATS; i++) memcpy(data + i * length, line, length);
    deliver(trace->take, it, engine, data, REPEATS * length);
    take_back(data, REPEATS * length);
  }
}
