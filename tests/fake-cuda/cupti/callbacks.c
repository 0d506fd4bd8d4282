// The library's identity, and its callback API.
#include <dlfcn.h>
#include <stdatomic.h>

#include "fake_cupti.h"
#include "hangs.h"
#include "profiler.h"

struct CUpti_Subscriber_st {
  _Atomic bool taken;
  _Atomic CUpti_CallbackFunc callback;
  void *user_data;
  _Atomic bool enabled[CUPTI_DRIVER_TRACE_CBID_SIZE];
  _Atomic bool resource_enabled[CUPTI_CBID_RESOURCE_SIZE];
};

static struct CUpti_Subscriber_st the_subscriber;
static __thread const CUpti_CallbackData *running;

const CUpti_CallbackData *running_callback(void) { return running; }

bool is_subscribed(void) { return the_subscriber.taken; }

void forget_subscriber(void) { cuptiUnsubscribe(&the_subscriber); }

// Each site is judged alone, so a call under way when callbacks are switched gets only one of two.
static void on_call(CUpti_CallbackId id, const CUpti_CallbackData *data) {
  CUpti_CallbackFunc callback = the_subscriber.callback;
  if (callback && the_subscriber.enabled[id]) {
    const CUpti_CallbackData *outer = running;
    running = data;
    callback(the_subscriber.user_data, CUPTI_CB_DOMAIN_DRIVER_API, id, data);
    running = outer;
  }
}

static void on_resource(CUpti_CallbackId id, CUcontext context, const void *descriptor) {
  CUpti_CallbackFunc callback = the_subscriber.callback;
  CUpti_ResourceData data = {.context = context, .resourceDescriptor = (void *)descriptor};
  if (callback && the_subscriber.resource_enabled[id]) {
    callback(the_subscriber.user_data, CUPTI_CB_DOMAIN_RESOURCE, id, &data);
  }
}

static void on_work(const Work *work) {
  record_work(work);
  remember_for_pm_sampling(work);
  if (work->kind != WORK_KERNEL) return;
  count_kernel(work);
  bool sampled = sample_kernel(work);
  if (count_instructions(work) || sampled) {
    on_resource(CUPTI_CBID_RESOURCE_MODULE_PROFILED, work->context, work->kernel.module);
  }
}

CUptiResult attach_to_driver(void) {
  static const Tools tools = {on_call, on_work, on_resource};
  refuse_while_finalizing();
  void *driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (!driver) return CUPTI_ERROR_NOT_INITIALIZED;
  __typeof__(cuDriverGetVersion) *get_version = dlsym(driver, "cuDriverGetVersion");
  __typeof__(fake_cuda_attach) *attach = dlsym(driver, "fake_cuda_attach");
  int version = 0;
  get_version(&version);
  if (!attach || version / 1000 < CUDA_VERSION / 1000) return CUPTI_ERROR_NOT_INITIALIZED;
  return attach(&tools) ? CUPTI_SUCCESS : CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
}

CUptiResult cuptiGetVersion(uint32_t *version) {
  *version = CUPTI_API_VERSION;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetDeviceId(CUcontext context, uint32_t *device) {
  refuse_while_finalizing();
  if (!device) return CUPTI_ERROR_INVALID_PARAMETER;
  if (!context) return CUPTI_ERROR_INVALID_CONTEXT;
  *device = context->device;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **name) {
#define NAME(constant) \
  case constant:       \
    *name = #constant; \
    return CUPTI_SUCCESS
  switch (result) {
    NAME(CUPTI_SUCCESS);
    NAME(CUPTI_ERROR_INVALID_PARAMETER);
    NAME(CUPTI_ERROR_INVALID_DEVICE);
    NAME(CUPTI_ERROR_INVALID_CONTEXT);
    NAME(CUPTI_ERROR_INVALID_OPERATION);
    NAME(CUPTI_ERROR_INVALID_KIND);
    NAME(CUPTI_ERROR_MAX_LIMIT_REACHED);
    NAME(CUPTI_ERROR_PARAMETER_SIZE_NOT_SUFFICIENT);
    NAME(CUPTI_ERROR_NOT_COMPATIBLE);
    NAME(CUPTI_ERROR_NOT_INITIALIZED);
    NAME(CUPTI_ERROR_INSUFFICIENT_PRIVILEGES);
    NAME(CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED);
    NAME(CUPTI_ERROR_HARDWARE_BUSY);
    NAME(CUPTI_ERROR_NOT_SUPPORTED);
    NAME(CUPTI_ERROR_OUT_OF_MEMORY);
    NAME(CUPTI_ERROR_INVALID_METRIC_NAME);
    NAME(CUPTI_ERROR_UNKNOWN);
    NAME(CUPTI_ERROR_MIG_DEVICE_NOT_SUPPORTED);
    default:
      *name = NULL;
      return CUPTI_ERROR_INVALID_PARAMETER;
  }
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback,
                           void *user_data) {
  MAY_HANG();
  if (!subscriber) return CUPTI_ERROR_INVALID_PARAMETER;
  CUptiResult result = SETTING(SUBSCRIBE_ERROR, attach_to_driver());
  if (result != CUPTI_SUCCESS) return result;
  if (atomic_exchange(&the_subscriber.taken, true)) {
    return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  }
  the_subscriber.user_data = user_data;
  the_subscriber.callback = callback;
  *subscriber = &the_subscriber;
  tell_of_attachment("subscribed");
  return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle subscriber) {
  if (subscriber != &the_subscriber || !subscriber->taken) return CUPTI_ERROR_INVALID_PARAMETER;
  for (int id = 0; id < CUPTI_DRIVER_TRACE_CBID_SIZE; id++) subscriber->enabled[id] = false;
  for (int id = 0; id < CUPTI_CBID_RESOURCE_SIZE; id++) subscriber->resource_enabled[id] = false;
  subscriber->callback = NULL;
  subscriber->taken = false;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle subscriber,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  refuse_while_finalizing();
  if (subscriber != &the_subscriber || !subscriber->taken || id == 0)
    return CUPTI_ERROR_INVALID_PARAMETER;
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API && id < CUPTI_DRIVER_TRACE_CBID_SIZE) {
    // The real one then mixes up the replays of other threads.
    if (!enable && id == CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch) abort();
    subscriber->enabled[id] = enable;
  } else if (domain == CUPTI_CB_DOMAIN_RESOURCE && id < CUPTI_CBID_RESOURCE_SIZE) {
    subscriber->resource_enabled[id] = enable;
  } else {
    return CUPTI_ERROR_INVALID_PARAMETER;
  }
  return CUPTI_SUCCESS;
}
