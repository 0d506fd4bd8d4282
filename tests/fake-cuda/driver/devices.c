// Start-up, devices and their contexts.
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "driver.h"

static struct CUctx_st contexts[MAX_DEVICES];
static int device_count;
static _Atomic bool initialised;
static CUresult init_result;
static __thread CUcontext current;

static void inject_tool(void) {
  const char *path = getenv("CUDA_INJECTION64_PATH");
  void *library = path ? dlopen(path, RTLD_NOW) : NULL;
  int (*initialise)(void) = library ? dlsym(library, "InitializeInjection") : NULL;
  if (initialise) initialise();
}

// The tool is injected before the driver is ready, so it cannot ask about devices from there.
static void initialise(void) {
  inject_tool();
  int64_t wanted = SETTING(DEVICES, 1);
  device_count = wanted < MAX_DEVICES ? (int)wanted : MAX_DEVICES;
  init_result = SETTING(INIT_ERROR, device_count ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE);
  for (int device = 0; device < device_count; device++) {
    contexts[device].id = context_id(device);
    contexts[device].device = device;
    contexts[device].default_stream = stream_new(&contexts[device]);
  }
  initialised = init_result == CUDA_SUCCESS;
}

CUresult cuInit(unsigned flags) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  if (flags) return CUDA_ERROR_INVALID_VALUE;
  pthread_once(&once, initialise);
  return init_result;
}

CUresult cuDriverGetVersion(int *version) {
  *version = (int)SETTING(DRIVER_VERSION, CUDA_VERSION);
  return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult error, const char **name) {
#define NAME(constant) \
  case constant:       \
    *name = #constant; \
    return CUDA_SUCCESS
  switch (error) {
    NAME(CUDA_SUCCESS);
    NAME(CUDA_ERROR_INVALID_VALUE);
    NAME(CUDA_ERROR_OUT_OF_MEMORY);
    NAME(CUDA_ERROR_NOT_INITIALIZED);
    NAME(CUDA_ERROR_NO_DEVICE);
    NAME(CUDA_ERROR_INVALID_DEVICE);
    NAME(CUDA_ERROR_INVALID_CONTEXT);
    NAME(CUDA_ERROR_ILLEGAL_STATE);
    NAME(CUDA_ERROR_ILLEGAL_ADDRESS);
    NAME(CUDA_ERROR_NOT_FOUND);
    NAME(CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
    NAME(CUDA_ERROR_SYSTEM_DRIVER_MISMATCH);
    NAME(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    NAME(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    default:
      *name = NULL;
      return CUDA_ERROR_INVALID_VALUE;
  }
}

CUresult check_device(CUdevice device) {
  if (!initialised) return CUDA_ERROR_NOT_INITIALIZED;
  return device >= 0 && device < device_count ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetCount(int *count) {
  if (!initialised) return CUDA_ERROR_NOT_INITIALIZED;
  *count = device_count;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
  *device = ordinal;
  return check_device(ordinal);
}

CUresult cuDeviceGetName(char *name, int length, CUdevice device) {
  snprintf(name, length, "Fake GPU %d", device);
  return check_device(device);
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device) {
  *bytes = DEVICE_BYTES;
  return check_device(device);
}

// Sixteen bytes of the device's ordinal plus one.
CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device) {
  memset(uuid->bytes, device + 1, sizeof uuid->bytes);
  return check_device(device);
}

#undef cuDeviceGetUuid
CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice device) { return cuDeviceGetUuid_v2(uuid, device); }

static int attribute_value(CUdevice_attribute attribute) {
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
      return (int)SETTING(COMPUTE_MAJOR, 9);
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
      return 16;
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE:
      return 32;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
      return 1024;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR:
      return 2048;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK:
      return 48 << 10;
    case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK:
    case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR:
      return 64 << 10;
    default:
      return 0;
  }
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
  *value = attribute_value(attribute);
  return check_device(device);
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
  CUresult result = check_device(device);
  if (result != CUDA_SUCCESS) return result;
  *context = &contexts[device];
  static _Atomic uint32_t retains[MAX_DEVICES];
  if (retains[device]++ == 0) report_resource(CUPTI_CBID_RESOURCE_CONTEXT_CREATED, *context, NULL);
  return result;
}

CUresult cuCtxCreate_v4(CUcontext *context, CUctxCreateParams *parameters, unsigned flags,
                        CUdevice device) {
  static _Atomic uint32_t next_id = MAX_DEVICES + 1;
  CUresult result = check_device(device);
  if (result != CUDA_SUCCESS) return result;
  current = *context = malloc(sizeof **context);
  *current =
      (struct CUctx_st){.id = next_id++, .device = device, .default_stream = stream_new(current)};
  report_resource(CUPTI_CBID_RESOURCE_CONTEXT_CREATED, current, NULL);
  return CUDA_SUCCESS;
}

static CUresult destroy(CUcontext context) {
  if (!context) return CUDA_ERROR_INVALID_VALUE;
  report_resource(CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING, context, NULL);
  free_allocations_of(context);
  if (current == context) current = NULL;
  return CUDA_SUCCESS;
}

CUresult cuCtxDestroy(CUcontext context) {
  TRACED_WITHOUT_CONTEXT(cuCtxDestroy_v2, destroy(context), context);
}

CUresult cuCtxSetCurrent(CUcontext context) {
  current = context;
  return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *context) {
  *context = current;
  return CUDA_SUCCESS;
}

CUcontext current_context(void) { return current; }
