// SASS metrics. A patched launch yields the counts of FAKE_CUDA_INSTRUCTIONS. Without that, every
// thread runs four instructions, and the last is predicated off in half of the threads.
#include <cupti_sass_metrics.h>
#include <stdio.h>
#include <string.h>

#include "code.h"
#include "profiler.h"

enum { COUNTS = 3, FIRST_ID = 7000, WARP = 32 };

static const char *const NAMES[COUNTS] = {"smsp__sass_inst_executed",
                                          "smsp__sass_thread_inst_executed",
                                          "smsp__sass_thread_inst_executed_pred_on"};

typedef struct {
  const char *function;
  uint32_t crc, offset;
  uint64_t values[COUNTS];
} Row;

// There is no lock: the recorder lets nothing else use the GPU while kernels are patched.
typedef struct {
  size_t metric_count, length;
  uint64_t ids[COUNTS], last_end;
  CUcontext context;
  Row *rows;
} Patcher;

static Patcher patchers[MAX_INSPECTED_DEVICES];

// Begins a function that works only between enabling and disabling, and declares `patcher`.
#define ENABLED(params, size)                             \
  CHECK_CALL(params, structSize, size);                   \
  if (!(params)->ctx) return CUPTI_ERROR_INVALID_CONTEXT; \
  Patcher *patcher = &patchers[(params)->ctx->device];    \
  if (patcher->context != (params)->ctx) return CUPTI_ERROR_INVALID_OPERATION

bool is_patched(uint32_t device) { return patchers[device].context; }

static void append(Patcher *patcher, Row row) {
  patcher->rows = realloc(patcher->rows, (patcher->length + 1) * sizeof row);
  patcher->rows[patcher->length++] = row;
}

bool count_instructions(const Work *work) {
  Patcher *patcher = &patchers[work->device];
  if (patcher->context != work->context) return false;
  patcher->last_end = work->end;
  const CUpti_ModuleResourceData *module = work->kernel.module;
  Row row = {.function = work->kernel.name, .crc = crc_of(module->pCubin, module->cubinSize)};
  const char *script = SETTING_TEXT(INSTRUCTIONS), *fields;
  const int *grid = work->kernel.grid, *block = work->kernel.block;
  uint64_t blocks = (uint64_t)grid[0] * grid[1] * grid[2], threads = block[0] * block[1] * block[2];
  for (int i = 0; i < 4 && !script; i++) {
    row.offset = i * INSTRUCTION_BYTES;
    row.values[0] = blocks * ((threads + WARP - 1) / WARP);
    row.values[1] = blocks * threads;
    row.values[2] = blocks * (i == 3 ? threads / 2 : threads);
    append(patcher, row);
  }
  while ((fields = next_entry(&script, row.function))) {
    sscanf(fields, "%i:%lu:%lu:%lu", (int *)&row.offset, row.values, row.values + 1,
           row.values + 2);
    append(patcher, row);
  }
  return true;
}

CUptiResult cuptiSassMetricsGetProperties(CUpti_SassMetrics_GetProperties_Params *params) {
  CHECK_CALL(params, structSize, CUpti_SassMetrics_GetProperties_Params_STRUCT_SIZE);
  for (int i = 0; i < COUNTS && params->pChipName; i++) {
    if (strcmp(NAMES[i], params->pMetricName)) continue;
    params->metric = (CUpti_SassMetrics_MetricDetails){FIRST_ID + i, NAMES[i], ""};
    return CUPTI_SUCCESS;
  }
  return CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiSassMetricsSetConfig(CUpti_SassMetricsSetConfig_Params *params) {
  CHECK_CALL(params, structSize, CUpti_SassMetricsSetConfig_Params_STRUCT_SIZE);
  if (check_profiler_access()) return check_profiler_access();
  if (params->deviceIndex >= MAX_INSPECTED_DEVICES || params->numOfMetricConfig > COUNTS) {
    return CUPTI_ERROR_INVALID_PARAMETER;
  }
  Patcher *patcher = &patchers[params->deviceIndex];
  if (patcher->metric_count) return CUPTI_ERROR_INVALID_OPERATION;
  for (size_t i = 0; i < params->numOfMetricConfig; i++) {
    CUpti_SassMetrics_Config config = params->pConfigs[i];
    if (config.metricId - FIRST_ID >= COUNTS ||
        config.outputGranularity != CUPTI_SASS_METRICS_OUTPUT_GRANULARITY_GPU) {
      return CUPTI_ERROR_INVALID_PARAMETER;
    }
    patcher->ids[i] = config.metricId;
  }
  patcher->metric_count = params->numOfMetricConfig;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiSassMetricsEnable(CUpti_SassMetricsEnable_Params *params) {
  CHECK_CALL(params, structSize, CUpti_SassMetricsEnable_Params_STRUCT_SIZE);
  if (!params->ctx) return CUPTI_ERROR_INVALID_CONTEXT;
  Patcher *patcher = &patchers[params->ctx->device];
  if (!patcher->metric_count || patcher->context) return CUPTI_ERROR_INVALID_OPERATION;
  if (is_sampled(params->ctx->device)) return CUPTI_ERROR_HARDWARE_BUSY;
  // Patching every loaded kernel is not modelled.
  if (!params->enableLazyPatching) return CUPTI_ERROR_API_NOT_IMPLEMENTED;
  spoil_captures(params->ctx);
  patcher->context = params->ctx;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiSassMetricsDisable(CUpti_SassMetricsDisable_Params *params) {
  ENABLED(params, CUpti_SassMetricsDisable_Params_STRUCT_SIZE);
  params->numOfDroppedRecords = patcher->length * patcher->metric_count;
  patcher->length = 0;
  patcher->context = NULL;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiSassMetricsGetDataProperties(CUpti_SassMetricsGetDataProperties_Params *params) {
  ENABLED(params, CUpti_SassMetricsGetDataProperties_Params_STRUCT_SIZE);
  params->numOfPatchedInstructionRecords = patcher->length * patcher->metric_count;
  params->numOfInstances = 1;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiSassMetricsFlushData(CUpti_SassMetricsFlushData_Params *params) {
  ENABLED(params, CUpti_SassMetricsFlushData_Params_STRUCT_SIZE);
  size_t metrics = patcher->metric_count, rows = patcher->length * metrics;
  if (!rows || params->numOfPatchedInstructionRecords != rows || params->numOfInstances != 1) {
    return CUPTI_ERROR_INVALID_PARAMETER;
  }
  bool ended = patcher->last_end <= gpu_now();
  for (size_t i = 0; i < rows; i++) {
    const Row *row = &patcher->rows[i / metrics];
    CUpti_SassMetrics_Data *out = &params->pMetricsData[i];
    out->cubinCrc = row->crc;
    out->functionName = strdup(row->function);
    out->pcOffset = row->offset;
    // In another order than that of the configuration.
    uint64_t id = patcher->ids[metrics - 1 - i % metrics];
    *out->pInstanceValues =
        (CUpti_SassMetrics_InstanceValue){id, ended ? row->values[id - FIRST_ID] : 0};
  }
  patcher->length = 0;
  return CUPTI_SUCCESS;
}
