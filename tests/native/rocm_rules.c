// A tool that tries the fake SDK's rules. Usage: rocm-rules SCENARIO CODE_OBJECT
// It prints what it sees, a label and a number on each line.
#include <unistd.h>

#include "../fake-rocm/hooks.h"

#define SHOW(label, value) printf("%s\t%ld\n", label, (long)(value))

static const char *scenario, *code_object;
static ContextId context;
static BufferId buffer;
static AgentId gpu;
static ConfigId config;
static hipStream_t stream;
static const DispatchPayload *kept_payload;

static bool is(const char *name) { return !strcmp(scenario, name); }

static Status find_gpu(rocprofiler_agent_version_t version, const void **agents, size_t count,
                       void *data) {
  gpu = ((const rocprofiler_agent_t *)agents[count - 1])->id;
  return OK;
}

static Status find_counter(AgentId agent, CounterId *ids, size_t count, void *name_then_id) {
  for (size_t i = 0; i < count; i++) {
    CounterInfo info;
    rocprofiler_query_counter_info(ids[i], ROCPROFILER_COUNTER_INFO_VERSION_0, &info);
    if (strcmp(info.name, *(char **)name_then_id)) continue;
    memcpy(name_then_id, &ids[i], sizeof *ids);
    break;
  }
  return OK;
}

static Status add_to_config(const char *name) {
  union {
    const char *name;
    CounterId id;
  } counter = {name};
  rocprofiler_iterate_agent_supported_counters(gpu, find_counter, &counter);
  return rocprofiler_create_counter_config(gpu, &counter.id, 1, &config);
}

static void on_event(rocprofiler_callback_tracing_record_t record, UserData *data, void *unused) {
  if (record.kind == KIND(CODE_OBJECT) && record.phase == PHASE(LOAD)) {
    const char *name =
        ((rocprofiler_callback_tracing_code_object_kernel_symbol_register_data_t *)record.payload)
            ->kernel_name;
    SHOW("name ends in .kd", !strcmp(strchr(name, 0) - 3, ".kd"));
  }
  if (record.kind != KIND(KERNEL_DISPATCH)) return;
  kept_payload = record.payload;
  if (record.operation == ROCPROFILER_KERNEL_DISPATCH_ENQUEUE) {
    data->value = record.phase;
    SHOW("enqueued on the caller's thread", gettid() == getpid());
  } else {
    SHOW("completed on the caller's thread", gettid() == getpid());
    SHOW("user data is that of the enter phase", data->value == PHASE(ENTER));
    SHOW("grid", kept_payload->info.grid_size.x);
  }
}

static void on_buffer(ContextId id, BufferId from, rocprofiler_record_header_t **headers,
                      size_t count, void *data, uint64_t dropped) {
  if (is("flush-in-callback")) rocprofiler_flush_buffer(from);
  SHOW("buffer on the caller's thread", gettid() == getpid());
  SHOW("samples", count);
  SHOW("dropped", dropped);
}

static void pick_config(CountedDispatch dispatch, ConfigId *id, UserData *data, void *unused) {
  id->handle = 77;
}

static void pick_device_config(ContextId id, AgentId agent, SetConfig *set, void *data) {
  set(id, config);
}

static ContextId new_context(void) {
  ContextId id = {0};
  rocprofiler_create_context(&id);
  return id;
}

static Status trace(Kind kind) {
  int32_t symbols = ROCPROFILER_CODE_OBJECT_DEVICE_KERNEL_SYMBOL_REGISTER;
  return rocprofiler_configure_callback_tracing_service(context, kind, &symbols,
                                                        kind == KIND(CODE_OBJECT), on_event, NULL);
}

static Status count_dispatches(ContextId id) {
  return rocprofiler_configure_callback_dispatch_counting_service(id, pick_config, NULL, NULL,
                                                                  NULL);
}

static Status count_device(ContextId id) {
  return rocprofiler_configure_device_counting_service(id, (BufferId){0}, gpu, pick_device_config,
                                                       NULL);
}

static Status sample(ContextId id, uint64_t interval) {
  __auto_type policy =
      is("discard") ? ROCPROFILER_BUFFER_POLICY_DISCARD : ROCPROFILER_BUFFER_POLICY_LOSSLESS;
  rocprofiler_create_buffer(id, 1 << 16, 1 << 15, policy, on_buffer, NULL, &buffer);
  return rocprofiler_configure_pc_sampling_service(
      id, gpu, ROCPROFILER_PC_SAMPLING_METHOD_STOCHASTIC, ROCPROFILER_PC_SAMPLING_UNIT_CYCLES,
      interval, buffer, 0);
}

static void configure_wrongly(void) {
  size_t too_large = sizeof(rocprofiler_agent_t) + 8;
  SHOW("larger agent", rocprofiler_query_available_agents(ROCPROFILER_AGENT_INFO_VERSION_0,
                                                          find_gpu, too_large, NULL));
  SHOW("id not zero", rocprofiler_create_context(&(ContextId){1}));
  SHOW("unknown context", rocprofiler_start_context((ContextId){1}));
  SHOW("stopped twice", rocprofiler_stop_context(context));
  trace(KIND(MEMORY_COPY));
  SHOW("service twice", trace(KIND(MEMORY_COPY)));
  count_dispatches(context);
  SHOW("device beside dispatches", count_device(context));
  SHOW("samples beside counters", sample(context, 4096));
  SHOW("odd interval", sample(new_context(), 5000));
  add_to_config("FETCH_SIZE");
  SHOW("too many counters", add_to_config("WRITE_SIZE"));
  unsetenv("ROCPROFILER_PC_SAMPLING_BETA_ENABLED");
  SHOW("samples not enabled", sample(new_context(), 4096));
}

static int initialize(rocprofiler_client_finalize_t finalize, void *data) {
  rocprofiler_query_available_agents(ROCPROFILER_AGENT_INFO_VERSION_0, find_gpu,
                                     sizeof(rocprofiler_agent_t), NULL);
  context = new_context();
  if (is("statuses")) {
    configure_wrongly();
  } else if (is("device")) {
    add_to_config("GRBM_COUNT");
    count_device(context);
  } else if (is("samples") || is("discard") || is("flush-in-callback")) {
    sample(context, 4096);
  } else if (is("unknown-config")) {
    count_dispatches(context);
  } else {
    trace(KIND(CODE_OBJECT));
    trace(KIND(KERNEL_DISPATCH));
    trace(KIND(HIP_STREAM));
  }
  return 0;
}

static rocprofiler_tool_configure_result_t *configure(uint32_t version, const char *text,
                                                      uint32_t priority,
                                                      rocprofiler_client_id_t *client) {
  static rocprofiler_tool_configure_result_t result = {sizeof result, initialize, NULL, NULL};
  return &result;
}

// In groups of 64, for so many ticks of 10 ns.
static void spin(int groups, uint64_t ticks) {
  static hipModule_t module;
  static hipFunction_t function;
  if (!module) hipModuleLoad(&module, code_object);
  if (!function) hipModuleGetFunction(&function, module, "spin");
  hipModuleLaunchKernel(function, groups, 1, 1, 64, 1, 1, 0, stream, (void *[]){&ticks}, NULL);
}

static void await_reports(void) {
  hipDeviceSynchronize();
  usleep(100000);
}

static void sample_device(const char *label, size_t room) {
  CounterRecord records[room];
  SHOW(label,
       rocprofiler_sample_device_counting_service(context, (UserData){0}, 0, records, &room));
  SHOW("records", room);
}

static void start_again(void) { rocprofiler_start_context(context); }

int main(int argc, char **argv) {
  scenario = argv[1];
  code_object = argv[2];
  setlinebuf(stdout);
  setenv("ROCPROFILER_PC_SAMPLING_BETA_ENABLED", "1", true);
  if (is("after-finalisation")) atexit(start_again);
  if (is("late")) hipInit(0);
  SHOW("configured", rocprofiler_force_configure(configure));
  if (is("statuses")) {
    SHOW("configured twice", rocprofiler_force_configure(configure));
    SHOW("context too late", rocprofiler_create_context(&(ContextId){0}));
    SHOW("service too late", trace(KIND(KERNEL_DISPATCH)));
    return 0;
  }
  if (is("unseen-stream")) hipStreamCreateWithFlags(&stream, 0);
  SHOW("started", rocprofiler_start_context(context));
  if (is("device")) {
    hipInit(0);
    sample_device("too little room", 1);
    sample_device("enough room", 8);
  } else if (buffer.handle) {
    for (int i = 0; i < 3; i++) {
      spin(1, 1);
      await_reports();
      rocprofiler_flush_buffer(buffer);
    }
  } else if (is("endless")) {
    spin(1, 1ULL << 40);
    alarm(1);
  } else {
    spin(3, 5000000);
    spin(5, 0);
    rocprofiler_stop_context(context);
    await_reports();
    if (kept_payload)
      SHOW("payload outlives its callback", kept_payload->info.workgroup_size.x == 64);
  }
}
