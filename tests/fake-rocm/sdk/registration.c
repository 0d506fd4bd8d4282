// The SDK's life: finding tools, letting them configure, meeting the runtimes, and finalising.
#include <dlfcn.h>

#include "sdk.h"

enum { NOT_YET, UNDER_WAY = -1, DONE = 1, MAX_TOOLS = 4 };

const Hooks *runtime;
atomic_bool hsa_is_up;

static atomic_int initialization, finalization;
static struct {
  rocprofiler_configure_func_t configure;
  rocprofiler_tool_configure_result_t result;
} tools[MAX_TOOLS];
static int tool_count;
static __thread bool in_initialize;

bool is_configuring(void) { return in_initialize; }

bool is_finalizing(void) { return finalization != NOT_YET; }

Status admit(const char *function) {
  if (finalization == DONE) MISUSE("%s after finalisation", function);
  const char *failing = SETTING_TEXT(FAIL, ""), *name = function + strlen("rocprofiler_");
  size_t length = strlen(name);
  return !strncmp(failing, name, length) && failing[length] == ':' ? atoi(failing + length + 1)
                                                                   : OK;
}

// The wait for the GPU has no bound, and comes before any tool is told.
static void finalize(void) {
  if (!atomic_compare_exchange_strong(&finalization, &(int){NOT_YET}, UNDER_WAY)) return;
  await_dispatches();
  unload_all();
  EACH_CONTEXT(context) stop(context);
  for (int i = 0; i < tool_count; i++) {
    if (tools[i].result.finalize) tools[i].result.finalize(tools[i].result.tool_data);
  }
  finalization = DONE;
}

static void finalize_for(rocprofiler_client_id_t client) { finalize(); }

static void add_tool(rocprofiler_configure_func_t configure) {
  for (int i = 0; i < tool_count; i++) {
    if (tools[i].configure == configure) return;
  }
  if (configure && tool_count < MAX_TOOLS) tools[tool_count++].configure = configure;
}

static void find_tools(void) {
  char *paths = strdupa(getenv("ROCP_TOOL_LIBRARIES") ?: "");
  for (char *path; (path = strtok_r(paths, ":", &paths));) {
    void *library = dlopen(path, RTLD_LAZY);
    if (!library) MISUSE("ROCP_TOOL_LIBRARIES names %s, which can't be opened", path);
    add_tool(dlsym(library, "rocprofiler_configure"));
  }
  add_tool(dlsym(RTLD_DEFAULT, "rocprofiler_configure"));
}

static void initialize(void) {
  if (!atomic_compare_exchange_strong(&initialization, &(int){NOT_YET}, UNDER_WAY)) return;
  atexit(finalize);
  find_tools();
  char version[32];
  int major = SETTING(MAJOR, 1), minor = SETTING(MINOR, 0);
  sprintf(version, "%d.%d.0", major, minor);
  for (int i = 0; i < tool_count; i++) {
    rocprofiler_client_id_t client = {sizeof client, NULL, 700 + i};
    __auto_type result = tools[i].configure(10000 * major + 100 * minor, version, i, &client);
    if (result && result->size < sizeof *result) MISUSE("a tool's result has a wrong size");
    if (result) tools[i].result = *result;
  }
  in_initialize = true;
  for (int i = 0; i < tool_count; i++) {
    __auto_type tool = &tools[i].result;
    if (tool->initialize) tool->initialize(finalize_for, tool->tool_data);
  }
  in_initialize = false;
  initialization = DONE;
}

// It succeeds even if HIP has started, whose table then never comes.
Status rocprofiler_force_configure(rocprofiler_configure_func_t configure) {
  ADMIT();
  if (initialization != NOT_YET) return ERROR(CONFIGURATION_LOCKED);
  setenv("ROCPROFILER_REGISTER_FORCE_LOAD", "1", true);
  add_tool(configure);
  initialize();
  return OK;
}

static void meet_hip(Hooks *hooks) {
  *hooks = (Hooks){enter,     leave, stream_created, dispatch, copy,
                   allocated, freed, loaded,         unloaded, hooks->busy_ns};
  runtime = hooks;
}

static void meet_hsa(void) {
  hsa_is_up = true;
  EACH_CONTEXT(context) {
    if (context->active && context->counts_devices) start_device_counting(context);
  }
}

int rocprofiler_set_api_table(const char *name, uint64_t version, uint64_t instance, void **tables,
                              uint64_t count) {
  if (in_initialize) MISUSE("a tool started %s while it was being initialised", name);
  initialize();
  int operation = ROCPROFILER_RUNTIME_INITIALIZATION_MARKER;
  if (!strcmp(name, "hip")) {
    operation = ROCPROFILER_RUNTIME_INITIALIZATION_HIP;
    meet_hip(tables[0]);
  } else if (!strcmp(name, "hsa")) {
    operation = ROCPROFILER_RUNTIME_INITIALIZATION_HSA;
    meet_hsa();
  }
  Audience audience = gather(KIND(RUNTIME_INITIALIZATION), operation);
  RuntimePayload payload = {sizeof payload, version, instance};
  announce(&audience, operation, PHASE(NONE), &payload);
  return 0;
}

Status rocprofiler_is_initialized(int *status) {
  *status = initialization;
  return OK;
}

Status rocprofiler_is_finalized(int *status) {
  *status = finalization;
  return OK;
}

Status rocprofiler_get_version(uint32_t *major, uint32_t *minor, uint32_t *patch) {
  if (major) *major = SETTING(MAJOR, 1);
  if (minor) *minor = SETTING(MINOR, 0);
  if (patch) *patch = 0;
  return OK;
}

Status rocprofiler_get_timestamp(uint64_t *time) {
  *time = now();
  return OK;
}

const char *rocprofiler_get_status_string(Status status) {
  static char texts[ROCPROFILER_STATUS_LAST][32];
  if (status >= ROCPROFILER_STATUS_LAST) return NULL;
  sprintf(texts[status], "the fake's status %d", status);
  return texts[status];
}
