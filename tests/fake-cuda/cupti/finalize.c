// cuptiFinalize, with the rules of NVIDIA's headers and the faults that it has shown on a GPU.
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "fake_cupti.h"

enum { FINALIZE_US = 2000, POLL_US = 100 };

static _Atomic bool finalizing;

void misuse(const char *what) {
  fprintf(stderr, "fake CUPTI: %s\n", what);
  abort();
}

void refuse_while_finalizing(void) {
  if (finalizing) misuse("the tool made another call during cuptiFinalize");
}

void tell_of_attachment(const char *what) {
  if (SETTING(TELL_ATTACHMENT, 0)) fprintf(stderr, "fake CUPTI: %s\n", what);
}

static void wait_for(CUcontext context) {
  spoil_captures(context);
  for (uint64_t idle_at = context->idle_at; gpu_now() < idle_at;) usleep(POLL_US);
}

CUptiResult cuptiFinalize(void) {
  const CUpti_CallbackData *call = running_callback();
  if (!call || call->callbackSite != CUPTI_API_EXIT) {
    misuse("cuptiFinalize was not called at the exit of a driver call");
  }
  if (SETTING_TEXT(FINALIZE_ERROR)) return SETTING(FINALIZE_ERROR, 0);
  if (atomic_exchange(&finalizing, true)) {
    while (finalizing) usleep(POLL_US);
    return CUPTI_SUCCESS;
  }
  if (is_subscribed()) {
    tell_of_attachment("finalizing");
    if (call->context) wait_for(call->context);
    usleep(SETTING(FINALIZE_US, FINALIZE_US));
    forget_subscriber();
    forget_activities();
    __typeof__(fake_cuda_detach) *detach =
        dlsym(dlopen("libcuda.so.1", RTLD_NOW), "fake_cuda_detach");
    detach();
  }
  finalizing = false;
  return CUPTI_SUCCESS;
}
