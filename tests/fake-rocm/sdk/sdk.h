// The fake librocprofiler-sdk. It follows the source of release 1.0, and where that is more
// forgiving than its documents, the documents.
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "../hooks.h"

#pragma GCC visibility push(hidden)

enum { MAX_CONTEXTS = 32, MAX_OPERATIONS = 1024, ANY_OPERATION = -1, NO_AGENT = -2 };
enum { COMPUTE_UNITS = 304, SIMDS = 4 * COMPUTE_UNITS, ENGINES = 32, WAVE = 64, CYCLES_PER_NS = 2 };

// registration.c

extern const Hooks *runtime;
extern atomic_bool hsa_is_up;

bool is_configuring(void);
bool is_finalizing(void);
// Refuses a call after finalisation, and gives the status that FAIL asks for.
Status admit(const char *function);

#define ADMIT() \
  for (Status refusal = admit(__func__); refusal;) return refusal
#define ADMIT_WHILE_CONFIGURING() \
  ADMIT();                        \
  if (!is_configuring()) return ERROR(CONFIGURATION_LOCKED)

// agents.c

AgentId agent_of(int gpu);
// A GPU's number, HOST or NO_AGENT.
int gpu_of(AgentId);

// contexts.c

typedef struct Buffer Buffer;
typedef struct Config Config;

typedef struct {
  rocprofiler_callback_tracing_cb_t callback;
  void *data;
  bool is_filtered, operations[MAX_OPERATIONS];
} Subscription;

typedef struct {
  ContextId id;
  atomic_bool active;
  uint64_t started_at;
  Subscription tracing[KIND(LAST)];
  struct {
    PickConfig *pick;
    TakeCounters *take;
    void *pick_data, *take_data;
  } counting;
  bool counts_devices, samples;
  atomic_int device_state;
  struct {
    PickDeviceConfig *pick;
    void *data;
    const Config *config;
    uint64_t since, busy_before;
  } device[MAX_GPUS];
  struct {
    Buffer *buffer;
    rocprofiler_pc_sampling_method_t method;
  } sampling[MAX_GPUS];
  struct {
    PickTrace *pick;
    TakeTrace *take;
    void *data;
    uint64_t parameters[TRACE_PARAMETERS];
  } trace[MAX_GPUS];
} Context;

extern Context contexts[MAX_CONTEXTS];
extern int context_count;

#define EACH_CONTEXT(it) for (Context *it = contexts; it < contexts + context_count; it++)

Context *find_context(ContextId);
Status stop(Context *);

// tracing.c

// The contexts that were active when something began. They hear of its end whatever happens.
typedef struct {
  Kind kind;
  uint64_t thread, correlation;
  int count;
  struct {
    const Context *context;
    UserData data;
  } members[MAX_CONTEXTS];
} Audience;

Audience gather(Kind, int operation);
void announce(Audience *, int operation, rocprofiler_callback_phase_t, const void *payload);
// A copy of a struct that begins with its size, as an SDK of another release would lay it out.
void *lend(const void *record);
void take_back(void *memory, size_t size);

// calls.c

// That of the traced call that this thread is in, or else a new one.
uint64_t correlation(void);
void *enter(int operation, const Arguments *, const hipStream_t *);
void leave(void *call, hipError_t);
void stream_created(hipStream_t);

// work.c

typedef struct {
  Watch watch;
  Audience audience;
  int gpu;
  const Kernel *kernel;
  rocprofiler_kernel_dispatch_info_t info;
  uint64_t start, end;
  // Counting and thread trace share it.
  UserData data;
  const Context *counted_by, *traced_by;
  const Config *config;
} Dispatch;

Watch *dispatch(const Packet *);
Watch *copy(const Copy *);
void allocated(int gpu, const void *address, uint64_t bytes);
void freed(const void *address);
void await_dispatches(void);

// code_objects.c

void loaded(CodeObject *);
void unloaded(const CodeObject *);
void unload_all(void);

// buffers.c

Buffer *find_buffer(BufferId);
void put(Buffer *, uint32_t kind, const void *record);
void forbid_in_buffer_callback(const char *what);
void count_dropped(Buffer *, uint64_t count);

// counters.c

enum { MAX_COUNTERS = 64, MAX_RECORDS = 16 * MAX_COUNTERS };

struct Config {
  int gpu;
  uint64_t counters;
  atomic_bool destroyed;
};

typedef struct {
  double elapsed_ns, busy_ns, threads, waves;
} Activity;

const Config *find_config(ConfigId);
// Writes a record for each instance of each counter, and gives their number.
size_t read_counters(const Config *, Activity, CounterRecord like, CounterRecord *records);

// counting.c, device_counting.c, pc_sampling.c and thread_trace.c

void begin_counting(const Context *, Dispatch *);
void end_counting(const Dispatch *);
Status start_device_counting(Context *);
void stop_device_counting(Context *);
void take_samples(const Dispatch *);
void drain_samples(void);
void begin_trace(const Context *, Dispatch *);
void end_trace(const Dispatch *);

#pragma GCC visibility pop
