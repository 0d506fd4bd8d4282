// Power, clocks, temperature and throttling. Each is a constant that tells the devices apart.
#include <stdbool.h>

#include "../settings.h"
#include "nvml.h"

enum { SM_CLOCK = 1, MEMORY_CLOCK = 2, POWER_INSTANT_FIELD = 186, UNSIGNED_INT_VALUE = 1 };
enum { TOP_SM_MHZ = 2000, THROTTLED_SM_MHZ = 1500, MEMORY_MHZ = 2600, IDLE_REASON = 1 };

typedef struct {
  unsigned id, scope;
  long long time, latency;
  unsigned type, result;
  unsigned long long value;
} Field;

static int answer(uintptr_t handle, unsigned *place, unsigned value) {
  if (handle & MIG_INSTANCE) return INVALID_ARGUMENT;
  *place = value;
  return (int)SETTING(NVML_READ_ERROR, SUCCESS);
}

static unsigned reasons(void) { return (unsigned)SETTING(THROTTLE_REASONS, 0); }

int nvmlDeviceGetDeviceHandleFromMigDeviceHandle(uintptr_t handle, uintptr_t *parent) {
  if (!(handle & MIG_INSTANCE)) return INVALID_ARGUMENT;
  *parent = handle & ~MIG_INSTANCE;
  return SUCCESS;
}

// The mean of the last second.
int nvmlDeviceGetPowerUsage(uintptr_t handle, unsigned *milliwatts) {
  return answer(handle, milliwatts, handle * 90000);
}

int nvmlDeviceGetFieldValues(uintptr_t handle, int count, Field *fields) {
  for (Field *field = fields; field < fields + count; field++) {
    unsigned milliwatts = 0;
    bool known = field->id == POWER_INSTANT_FIELD && !SETTING(NVML_OLD, 0);
    field->result = known ? answer(handle, &milliwatts, handle * 100000) : NOT_SUPPORTED;
    field->type = UNSIGNED_INT_VALUE;
    field->value = milliwatts;
  }
  return SUCCESS;
}

int nvmlDeviceGetClockInfo(uintptr_t handle, int clock, unsigned *megahertz) {
  if (clock == MEMORY_CLOCK) return answer(handle, megahertz, MEMORY_MHZ);
  if (clock != SM_CLOCK) return NOT_SUPPORTED;
  return answer(handle, megahertz, reasons() & ~IDLE_REASON ? THROTTLED_SM_MHZ : TOP_SM_MHZ);
}

int nvmlDeviceGetUtilizationRates(uintptr_t handle, unsigned kernels_and_memory[2]) {
  kernels_and_memory[1] = 0;
  return handle & MIG_INSTANCE ? NOT_SUPPORTED : answer(handle, kernels_and_memory, 40 + handle);
}

int nvmlDeviceGetMaxClockInfo(uintptr_t handle, int clock, unsigned *megahertz) {
  return clock == SM_CLOCK ? answer(handle, megahertz, TOP_SM_MHZ) : NOT_SUPPORTED;
}

int nvmlDeviceGetTemperature(uintptr_t handle, int sensor, unsigned *celsius) {
  if (SETTING(NVML_OLD, 0)) return NOT_SUPPORTED;
  return sensor == 0 ? answer(handle, celsius, 60 + handle) : INVALID_ARGUMENT;
}

int nvmlDeviceGetCurrentClocksThrottleReasons(uintptr_t handle, unsigned long long *bits) {
  unsigned low = 0;
  int result = answer(handle, &low, reasons());
  *bits = low;
  return result;
}
