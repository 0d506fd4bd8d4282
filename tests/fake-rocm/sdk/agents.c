// A CPU, and GPUs like an MI300X.
#include "sdk.h"

enum { CPU_HANDLE = 5200 };

AgentId agent_of(int gpu) { return (AgentId){CPU_HANDLE + 1 + gpu}; }

int gpu_of(AgentId id) {
  return id.handle - CPU_HANDLE <= (uint64_t)SETTING(GPUS, 1) ? (int)(id.handle - CPU_HANDLE) - 1
                                                              : NO_AGENT;
}

static rocprofiler_agent_t describe_cpu(void) {
  return (rocprofiler_agent_t){
      .type = ROCPROFILER_AGENT_TYPE_CPU,
      .cpu_cores_count = 16,
      .cu_count = 16,
      .name = "Fake CPU",
      .vendor_name = "CPU",
      .product_name = "Fake CPU",
      .model_name = "",
      .runtime_visibility = {.hsa = 1, .hip = 1},
  };
}

// Only the bank has the memory's size: the driver leaves local_mem_size at zero.
static rocprofiler_agent_t describe_gpu(int gpu) {
  static const rocprofiler_agent_mem_bank_t bank = {.heap_type = HSA_HEAPTYPE_FRAME_BUFFER_PUBLIC,
                                                    .width = 8192,
                                                    .mem_clk_max = 1300,
                                                    .size_in_bytes = GPU_MEMORY};
  return (rocprofiler_agent_t){
      .type = ROCPROFILER_AGENT_TYPE_GPU,
      .simd_count = SIMDS,
      .mem_banks_count = 1,
      .mem_banks = &bank,
      .max_waves_per_simd = 8,
      .max_waves_per_cu = 32,
      .lds_size_in_kb = 64,
      .wave_front_size = WAVE,
      .num_xcc = 8,
      .cu_count = COMPUTE_UNITS,
      .array_count = ENGINES,
      .num_shader_banks = ENGINES,
      .simd_arrays_per_engine = 1,
      .cu_per_simd_array = 10,
      .simd_per_cu = 4,
      .gfx_target_version = 90402,
      .vendor_id = 0x1002,
      .device_id = 0x74a1,
      .location_id = (gpu + 5) << 8,
      .drm_render_minor = 128 + gpu,
      .max_engine_clk_fcompute = 1000 * CYCLES_PER_NS,
      .workgroup_max_size = 1024,
      .grid_max_size = UINT32_MAX,
      .gpu_id = 31000 + gpu,
      .name = "gfx942",
      .vendor_name = "AMD",
      .product_name = "Fake Instinct",
      .model_name = "ip discovery",
      .logical_node_type_id = gpu,
      .runtime_visibility = {.hsa = !is_hidden(gpu), .hip = !is_hidden(gpu)},
      .uuid = {{0xa0 + gpu, 1, 2, 3, 4, 5, 6, 7}},
  };
}

Status rocprofiler_query_available_agents(rocprofiler_agent_version_t version,
                                          rocprofiler_query_available_agents_cb_t callback,
                                          size_t agent_size, void *data) {
  ADMIT();
  size_t size = sizeof(rocprofiler_agent_t) + SETTING(AGENT_GROWTH, 0);
  if (version != ROCPROFILER_AGENT_INFO_VERSION_0) return ERROR(INVALID_ARGUMENT);
  if (agent_size > size) return ERROR(INCOMPATIBLE_ABI);
  int count = 1 + SETTING(GPUS, 1);
  const void *agents[1 + MAX_GPUS];
  for (int node = 0; node < count; node++) {
    rocprofiler_agent_t agent = node ? describe_gpu(node - 1) : describe_cpu();
    agent.size = size;
    agent.id = agent_of(node - 1);
    agent.node_id = agent.logical_node_id = node;
    agents[node] = memcpy(calloc(1, size), &agent, size < sizeof agent ? size : sizeof agent);
  }
  Status status = callback(version, agents, count, data);
  for (int node = 0; node < count; node++) take_back((void *)agents[node], size);
  return status;
}
