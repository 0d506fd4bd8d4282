// How HIP starts, what surrounds each call, and the calls about devices.
#include <pthread.h>

#include "../register.h"
#include "runtime.h"

Hooks hooks = {.busy_ns = busy_ns};

static int visible[MAX_GPUS], visible_count;
static __thread int current_device;

static void offer(void) { offer_table("hip", 70100, &hooks); }

static void start(void) {
  hsa_init();
  start_reporting();
  allocate_staging();
  for (int gpu = 0; gpu < SETTING(GPUS, 1); gpu++) {
    if (is_hidden(gpu)) continue;
    visible[visible_count++] = gpu;
    load_blits(gpu);
  }
}

// HSA starts inside HIP's first call, after that call's first callback.
void *enter(int operation, const Arguments *arguments, const hipStream_t *stream) {
  static pthread_once_t offered = PTHREAD_ONCE_INIT, started = PTHREAD_ONCE_INIT;
  pthread_once(&offered, offer);
  void *call = hooks.enter ? hooks.enter(operation, arguments, stream) : NULL;
  pthread_once(&started, start);
  return call;
}

hipError_t leave(void *call, hipError_t result) {
  if (call) hooks.leave(call, result);
  return result;
}

int current_gpu(void) { return visible[current_device]; }

hipError_t hipInit(unsigned flags) {
  return TRACED(hipInit, NULL, visible_count ? hipSuccess : hipErrorNoDevice, flags);
}

__attribute__((constructor)) static void at_load(void) {
  if (SETTING(STARTS_AT_LOAD, 0)) hipInit(0);
}

static hipError_t set_device(int device) {
  if (device < 0 || device >= visible_count) return hipErrorInvalidDevice;
  current_device = device;
  return hipSuccess;
}

hipError_t hipSetDevice(int device) {
  return TRACED(hipSetDevice, NULL, set_device(device), device);
}

static hipError_t get_attribute(int *value, hipDeviceAttribute_t attribute) {
  if (attribute != hipDeviceAttributeWallClockRate) return hipErrorInvalidValue;
  *value = 1000000 / TICK_NS;
  return hipSuccess;
}

hipError_t hipDeviceGetAttribute(int *value, hipDeviceAttribute_t attribute, int device) {
  return TRACED(hipDeviceGetAttribute, NULL, get_attribute(value, attribute), value, attribute,
                device);
}

const char *hipGetErrorName(hipError_t error) {
  switch (error) {
    case hipErrorInvalidValue:
      return "hipErrorInvalidValue";
    case hipErrorOutOfMemory:
      return "hipErrorOutOfMemory";
    case hipErrorNoDevice:
      return "hipErrorNoDevice";
    case hipErrorInvalidDevice:
      return "hipErrorInvalidDevice";
    default:
      return "hipErrorUnknown";
  }
}
