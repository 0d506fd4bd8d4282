// The range profiler, with a range for each kernel.
#include <cupti_range_profiler.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "profiler.h"

enum { MAX_RANGES = 8, MAX_SESSIONS = 16 };

struct CUpti_RangeProfiler_Object {
  CUcontext context;
  CUpti_RangeProfiler_SetConfig_Params setup;
  bool is_configured, is_running;
  // The bits of the passes that the kernels below were counted in.
  unsigned passes;
  size_t length;
  Work kernels[MAX_RANGES];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
// A device's counters serve one session.
static CUpti_RangeProfiler_Object *sessions[MAX_SESSIONS];

// Fails the call that RANGE_FAULT names, from its RANGE_FAULT_AFTER + 1st time on.
static bool fails(const char *call) {
  static _Atomic int64_t calls;
  const char *fault = SETTING_TEXT(RANGE_FAULT);
  return fault && !strcmp(fault, call) && calls++ >= SETTING(RANGE_FAULT_AFTER, 0);
}

static const ConfigImage *config_of(const CUpti_RangeProfiler_Object *object) {
  return (const ConfigImage *)object->setup.pConfig;
}

static unsigned nth_bit(unsigned bits, size_t n) {
  while (n--) bits &= bits - 1;
  return bits & -bits;
}

void count_kernel(const Work *work) {
  pthread_mutex_lock(&lock);
  CUpti_RangeProfiler_Object *object = sessions[work->device];
  bool counts = object && object->is_running && object->context == work->context;
  if (counts && !fails("no_range")) {
    if (object->length < MAX_RANGES) object->kernels[object->length++] = *work;
    if (object->setup.replayMode == CUPTI_KernelReplay && pass_count(config_of(object)) > 1) {
      fprintf(stderr, "fake: replayed %s\n", work->kernel.name);
    }
  }
  pthread_mutex_unlock(&lock);
}

CUptiResult cuptiRangeProfilerEnable(CUpti_RangeProfiler_Enable_Params *params) {
  CHECK_PARAMS(params, CUpti_RangeProfiler_Enable_Params);
  CUptiResult result = fails("Enable") ? CUPTI_ERROR_HARDWARE_BUSY : check_profiler_access();
  if (result != CUPTI_SUCCESS) return result;
  pthread_mutex_lock(&lock);
  CUpti_RangeProfiler_Object **session = &sessions[params->ctx->device];
  if (*session) {
    result = CUPTI_ERROR_HARDWARE_BUSY;
  } else {
    params->pRangeProfilerObject = *session = calloc(1, sizeof **session);
    (*session)->context = params->ctx;
    if (SETTING(TELLS_SESSIONS, 0)) fprintf(stderr, "fake: opened a session\n");
  }
  pthread_mutex_unlock(&lock);
  return result;
}

CUptiResult cuptiRangeProfilerDisable(CUpti_RangeProfiler_Disable_Params *params) {
  CHECK_PARAMS(params, CUpti_RangeProfiler_Disable_Params);
  if (params->pRangeProfilerObject->is_running) return CUPTI_ERROR_INVALID_OPERATION;
  spoil_captures(params->pRangeProfilerObject->context);
  pthread_mutex_lock(&lock);
  sessions[params->pRangeProfilerObject->context->device] = NULL;
  pthread_mutex_unlock(&lock);
  free(params->pRangeProfilerObject);
  return CUPTI_SUCCESS;
}

__attribute__((destructor)) static void report_open_sessions(void) {
  for (int device = 0; device < MAX_SESSIONS; device++) {
    if (sessions[device]) fprintf(stderr, "fake: device %d is still being counted\n", device);
  }
}

CUptiResult cuptiRangeProfilerGetCounterDataSize(
    CUpti_RangeProfiler_GetCounterDataSize_Params *params) {
  CHECK_PARAMS(params, CUpti_RangeProfiler_GetCounterDataSize_Params);
  if (!params->numMetrics || params->maxNumRangeTreeNodes < params->maxNumOfRanges) {
    return CUPTI_ERROR_INVALID_PARAMETER;
  }
  params->counterDataSize = data_image_size(params->maxNumOfRanges);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerCounterDataImageInitialize(
    CUpti_RangeProfiler_CounterDataImage_Initialize_Params *params) {
  CHECK_PARAMS(params, CUpti_RangeProfiler_CounterDataImage_Initialize_Params);
  return data_image_initialize(params->pCounterData, params->counterDataSize);
}

CUptiResult cuptiRangeProfilerSetConfig(CUpti_RangeProfiler_SetConfig_Params *params) {
  CHECK_PARAMS(params, CUpti_RangeProfiler_SetConfig_Params);
  if (fails("SetConfig")) return CUPTI_ERROR_UNKNOWN;
  const ConfigImage *config = (const ConfigImage *)params->pConfig;
  if (config->magic != CONFIG_MAGIC || config->type != CUPTI_PROFILER_TYPE_RANGE_PROFILER ||
      ((DataImage *)params->pCounterDataImage)->magic != DATA_MAGIC ||
      params->range != CUPTI_AutoRange || params->numNestingLevels != 1 ||
      params->passIndex >= (size_t)pass_count(config)) {
    return CUPTI_ERROR_INVALID_PARAMETER;
  }
  CUpti_RangeProfiler_Object *object = params->pRangeProfilerObject;
  // The real one goes on with its first configuration and its own next pass, and says nothing.
  if (object->is_configured && (params->pConfig != object->setup.pConfig || params->passIndex))
    return CUPTI_ERROR_INVALID_OPERATION;
  object->setup = *params;
  object->is_configured = true;
  // Only application replay takes up another session's passes.
  if (params->replayMode != CUPTI_ApplicationReplay || fails("no_resume"))
    object->setup.passIndex = 0;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerStart(CUpti_RangeProfiler_Start_Params *params) {
  CHECK_PARAMS(params, CUpti_RangeProfiler_Start_Params);
  if (fails("Start")) return CUPTI_ERROR_OUT_OF_MEMORY;
  CUpti_RangeProfiler_Object *object = params->pRangeProfilerObject;
  if (!object->is_configured || object->is_running) return CUPTI_ERROR_INVALID_OPERATION;
  unsigned all = config_of(object)->passes;
  pthread_mutex_lock(&lock);
  object->passes =
      object->setup.replayMode == CUPTI_KernelReplay ? all : nth_bit(all, object->setup.passIndex);
  object->is_running = true;
  pthread_mutex_unlock(&lock);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerStop(CUpti_RangeProfiler_Stop_Params *params) {
  CHECK_PARAMS(params, CUpti_RangeProfiler_Stop_Params);
  CUpti_RangeProfiler_Object *object = params->pRangeProfilerObject;
  if (!object->is_running) return CUPTI_ERROR_INVALID_OPERATION;
  pthread_mutex_lock(&lock);
  object->is_running = false;
  pthread_mutex_unlock(&lock);
  params->passIndex = ++object->setup.passIndex;
  params->targetNestingLevel = 1;
  params->isAllPassSubmitted = object->setup.replayMode == CUPTI_KernelReplay ||
                               params->passIndex == (size_t)pass_count(config_of(object));
  return fails("Stop") ? CUPTI_ERROR_UNKNOWN : CUPTI_SUCCESS;
}

static void fill_row(DataRow *row, const Work *work, const ConfigImage *config, unsigned passes) {
  double threads = 1;
  for (int axis = 0; axis < 3; axis++)
    threads *= (double)work->kernel.grid[axis] * work->kernel.block[axis];
  row->start = work->start;
  row->end = work->end;
  for (int index = 0; index < METRIC_COUNT; index++) {
    const Metric *metric = &METRICS[index];
    if (!config->wanted[index] || metric->passes & ~passes) continue;
    row->counts[index] = metric->type == CUPTI_METRIC_TYPE_RATIO ? metric->per_thread
                         : isnan(metric->per_thread) ? metric->peak * (double)work->duration
                                                     : metric->per_thread * threads;
  }
}

CUptiResult cuptiRangeProfilerDecodeData(CUpti_RangeProfiler_DecodeData_Params *params) {
  CHECK_PARAMS(params, CUpti_RangeProfiler_DecodeData_Params);
  if (fails("DecodeData")) return CUPTI_ERROR_UNKNOWN;
  CUpti_RangeProfiler_Object *object = params->pRangeProfilerObject;
  if (!object->is_configured || object->is_running) return CUPTI_ERROR_INVALID_OPERATION;
  DataImage *data = (DataImage *)object->setup.pCounterDataImage;
  data->passes |= object->passes;
  data->length = object->length < data->capacity ? object->length : data->capacity;
  params->numOfRangeDropped = object->length - data->length;
  for (uint32_t range = 0; range < data->length; range++) {
    // Nothing says that stopping or decoding waits for the kernel.
    if (gpu_now() < object->kernels[range].end) return CUPTI_ERROR_INVALID_OPERATION;
    fill_row(&data->rows[range], &object->kernels[range], config_of(object), data->passes);
  }
  object->length = 0;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerGetCounterDataInfo(
    CUpti_RangeProfiler_GetCounterDataInfo_Params *params) {
  CHECK_PARAMS(params, CUpti_RangeProfiler_GetCounterDataInfo_Params);
  params->numTotalRanges = ((const DataImage *)params->pCounterDataImage)->length;
  return CUPTI_SUCCESS;
}
