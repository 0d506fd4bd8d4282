// Some counters of gfx942, what they read, and which of them fit into one configuration.
//
// A work-item reads 8 bytes, writes 4 and does 7 FLOPs in single precision. A quarter of its
// accesses hit the cache. A running kernel fills half of the wave slots, and three quarters of the
// lanes; the vector units are busy a quarter of the time, and the matrix units a tenth.
#include "sdk.h"

enum { FIRST_COUNTER = 100, COUNTER_SHIFT = 48, MAX_CONFIGS = 4096 };

typedef struct {
  const char *name;
  int slots, instances;
} Block;

static const Block GRBM = {"GRBM", 2, 8}, SQ = {"SQ", 8, 4}, TCC = {"TCC", 4, 16};

typedef enum { ONCE, ELAPSED_CYCLE, BUSY_CYCLE, BUSY_SHARE, THREAD, WAVEFRONT } Per;

// One with no block is derived from its inputs, or constant if it has none.
typedef struct {
  const char *name;
  const Block *block;
  // The sum over its instances.
  double amount;
  Per per;
  const char *inputs;
} Counter;

#define COUNTED(name, block, amount, per) {#name, &block, amount, per, ""}
#define DERIVED(name, amount, per, inputs) {#name, NULL, amount, per, inputs}
#define ARITHMETIC(width, add, multiply, fused)                    \
  COUNTED(SQ_INSTS_VALU_ADD_##width, SQ, add, WAVEFRONT),          \
      COUNTED(SQ_INSTS_VALU_MUL_##width, SQ, multiply, WAVEFRONT), \
      COUNTED(SQ_INSTS_VALU_FMA_##width, SQ, fused, WAVEFRONT),    \
      COUNTED(SQ_INSTS_VALU_TRANS_##width, SQ, 0, WAVEFRONT)

static const Counter COUNTERS[] = {
    COUNTED(GRBM_COUNT, GRBM, 8, ELAPSED_CYCLE),
    COUNTED(GRBM_GUI_ACTIVE, GRBM, 8, BUSY_CYCLE),
    COUNTED(SQ_WAVES, SQ, 1, WAVEFRONT),
    COUNTED(SQ_BUSY_CU_CYCLES, SQ, COMPUTE_UNITS, BUSY_CYCLE),
    // In units of four cycles.
    COUNTED(SQ_WAVE_CYCLES, SQ, COMPUTE_UNITS * 16 / 4, BUSY_CYCLE),
    COUNTED(SQ_INSTS, SQ, 20, WAVEFRONT),
    COUNTED(SQ_INSTS_VALU, SQ, 10, WAVEFRONT),
    COUNTED(SQ_ACTIVE_INST_VALU, SQ, COMPUTE_UNITS / 4, BUSY_CYCLE),
    COUNTED(SQ_THREAD_CYCLES_VALU, SQ, COMPUTE_UNITS / 4 * 48, BUSY_CYCLE),
    COUNTED(SQ_VALU_MFMA_BUSY_CYCLES, SQ, SIMDS / 10.0, BUSY_CYCLE),
    ARITHMETIC(F16, 0, 0, 0),
    ARITHMETIC(F32, 1, 2, 2),
    ARITHMETIC(F64, 0, 0, 0),
    // In units of 512 operations.
    COUNTED(SQ_INSTS_VALU_MFMA_MOPS_F16, SQ, 1, WAVEFRONT),
    COUNTED(SQ_INSTS_VALU_MFMA_MOPS_BF16, SQ, 0, WAVEFRONT),
    COUNTED(SQ_INSTS_VALU_MFMA_MOPS_F32, SQ, 0, WAVEFRONT),
    COUNTED(SQ_INSTS_VALU_MFMA_MOPS_F64, SQ, 0, WAVEFRONT),
    COUNTED(TCC_HIT, TCC, 1, THREAD),
    COUNTED(TCC_MISS, TCC, 3, THREAD),
    COUNTED(TCC_BUBBLE, TCC, 0, THREAD),
    COUNTED(TCC_EA0_RDREQ, TCC, 8.0 / 64, THREAD),
    COUNTED(TCC_EA0_RDREQ_32B, TCC, 0, THREAD),
    COUNTED(TCC_EA0_WRREQ, TCC, 4.0 / 64, THREAD),
    COUNTED(TCC_EA0_WRREQ_64B, TCC, 4.0 / 64, THREAD),
    DERIVED(TCC_HIT_sum, 1, THREAD, "TCC_HIT"),
    DERIVED(TCC_MISS_sum, 3, THREAD, "TCC_MISS"),
    // In KiB.
    DERIVED(FETCH_SIZE, 8.0 / 1024, THREAD, "TCC_BUBBLE TCC_EA0_RDREQ TCC_EA0_RDREQ_32B"),
    DERIVED(WRITE_SIZE, 4.0 / 1024, THREAD, "TCC_EA0_WRREQ TCC_EA0_WRREQ_64B"),
    DERIVED(GPU_UTIL, 100, BUSY_SHARE, "GRBM_GUI_ACTIVE GRBM_COUNT"),
    DERIVED(OccupancyPercent, 50, ONCE, "SQ_WAVE_CYCLES GRBM_GUI_ACTIVE"),
    DERIVED(VALUBusy, 25, ONCE, "SQ_ACTIVE_INST_VALU GRBM_GUI_ACTIVE"),
    DERIVED(VALUUtilization, 75, ONCE, "SQ_THREAD_CYCLES_VALU SQ_ACTIVE_INST_VALU"),
    DERIVED(MfmaUtil, 10, ONCE, "SQ_VALU_MFMA_BUSY_CYCLES GRBM_GUI_ACTIVE"),
    DERIVED(simd_count, SIMDS, ONCE, ""),
    DERIVED(wave_front_size, WAVE, ONCE, ""),
};

enum { COUNT = sizeof COUNTERS / sizeof *COUNTERS };
_Static_assert(+COUNT <= +MAX_COUNTERS, "a configuration has a bit for each counter");

static Config configs[MAX_CONFIGS];
static atomic_int config_count;

static const Counter *find_counter(CounterId id) {
  return id.handle - FIRST_COUNTER < COUNT ? &COUNTERS[id.handle - FIRST_COUNTER] : NULL;
}

Status rocprofiler_iterate_agent_supported_counters(AgentId agent, ListCounters *list, void *data) {
  ADMIT();
  if (gpu_of(agent) == NO_AGENT) return ERROR(AGENT_NOT_FOUND);
  if (gpu_of(agent) == HOST) return ERROR(AGENT_ARCH_NOT_SUPPORTED);
  CounterId *ids = malloc(COUNT * sizeof *ids);
  for (int i = 0; i < COUNT; i++) ids[i].handle = FIRST_COUNTER + i;
  Status status = list(agent, ids, COUNT, data);
  take_back(ids, COUNT * sizeof *ids);
  return status;
}

Status rocprofiler_query_counter_info(CounterId id, rocprofiler_counter_info_version_id_t version,
                                      void *info) {
  ADMIT();
  const Counter *it = find_counter(id);
  if (version != ROCPROFILER_COUNTER_INFO_VERSION_0) return ERROR(INCOMPATIBLE_ABI);
  if (!it) return ERROR(COUNTER_NOT_FOUND);
  *(CounterInfo *)info = (CounterInfo){.id = id,
                                       .name = it->name,
                                       .description = "A counter of the fake.",
                                       .block = it->block ? it->block->name : "",
                                       .expression = it->inputs,
                                       .is_constant = !it->block && !*it->inputs,
                                       .is_derived = *it->inputs != 0};
  return OK;
}

Status rocprofiler_query_record_counter_id(uint64_t instance, CounterId *id) {
  id->handle = instance >> COUNTER_SHIFT;
  return OK;
}

static uint64_t with_inputs(uint64_t counters) {
  for (int i = 0; i < COUNT; i++) {
    if (!(counters >> i & 1)) continue;
    char *rest = strdupa(COUNTERS[i].inputs);
    for (char *name; (name = strtok_r(rest, " ", &rest));) {
      for (int j = 0; j < COUNT; j++) counters |= (uint64_t)!strcmp(name, COUNTERS[j].name) << j;
    }
  }
  return counters;
}

static bool fits(uint64_t counters, const Block *block) {
  int taken = 0;
  for (int i = 0; i < COUNT; i++) taken += (counters >> i & 1) && COUNTERS[i].block == block;
  return taken <= block->slots;
}

const Config *find_config(ConfigId id) {
  bool exists = id.handle - 1 < (uint64_t)config_count && !configs[id.handle - 1].destroyed;
  return exists ? &configs[id.handle - 1] : NULL;
}

// If the id names a configuration already, the new one has its counters too.
Status rocprofiler_create_counter_config(AgentId agent, CounterId *ids, size_t count,
                                         ConfigId *id) {
  ADMIT();
  int gpu = gpu_of(agent);
  if (gpu == NO_AGENT) return ERROR(AGENT_NOT_FOUND);
  if (gpu == HOST) return ERROR(METRIC_NOT_VALID_FOR_AGENT);
  uint64_t counters = find_config(*id) ? find_config(*id)->counters : 0;
  for (size_t i = 0; i < count; i++) {
    if (!find_counter(ids[i])) return ERROR(COUNTER_NOT_FOUND);
    counters |= 1ULL << (find_counter(ids[i]) - COUNTERS);
  }
  uint64_t needed = with_inputs(counters);
  if (!fits(needed, &GRBM) || !fits(needed, &SQ) || !fits(needed, &TCC)) {
    return ERROR(EXCEEDS_HW_LIMIT);
  }
  if ((id->handle = ++config_count) > MAX_CONFIGS) MISUSE("thousands of counter configurations");
  configs[id->handle - 1] = (Config){.gpu = gpu, .counters = counters};
  TELL("configs", "created config %lu on GPU %d", id->handle, gpu);
  return OK;
}

Status rocprofiler_destroy_counter_config(ConfigId id) {
  ADMIT();
  if (find_config(id)) configs[id.handle - 1].destroyed = true;
  TELL("configs", "destroyed config %lu", id.handle);
  return OK;
}

static double total(const Counter *it, Activity activity) {
  const double units[] = {
      // A ratio to the busy time has no value on an idle GPU.
      [ONCE] = *it->inputs ? activity.busy_ns / activity.busy_ns : 1,
      [ELAPSED_CYCLE] = activity.elapsed_ns * CYCLES_PER_NS,
      [BUSY_CYCLE] = activity.busy_ns * CYCLES_PER_NS,
      [BUSY_SHARE] = activity.busy_ns / activity.elapsed_ns,
      [THREAD] = activity.threads,
      [WAVEFRONT] = activity.waves,
  };
  return it->amount * units[it->per];
}

// SQ's instances differ, so that a sum, a mean, a minimum and a maximum do too.
static double share(const Block *block, int instance) {
  if (block == &SQ) return (const double[]){1, 1, 2, 4}[instance] / 8;
  return block ? 1.0 / block->instances : 1;
}

size_t read_counters(const Config *config, Activity activity, CounterRecord like,
                     CounterRecord *records) {
  size_t count = 0;
  like.agent_id = agent_of(config->gpu);
  for (int i = 0; i < COUNT; i++) {
    if (!(config->counters >> i & 1)) continue;
    const Block *block = COUNTERS[i].block;
    for (int instance = 0; instance < (block ? block->instances : 1); instance++) {
      like.id = (uint64_t)(FIRST_COUNTER + i) << COUNTER_SHIFT | instance;
      like.counter_value = total(&COUNTERS[i], activity) * share(block, instance);
      records[count++] = like;
    }
  }
  return count;
}
