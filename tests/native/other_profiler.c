// Another profiler, which takes CUPTI's only subscription as soon as it is loaded.
#include <cupti.h>
#include <stdio.h>

static void ignore(void *user_data, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                   const void *data) {}

__attribute__((constructor)) static void subscribe(void) {
  CUpti_SubscriberHandle subscriber;
  if (cuptiSubscribe(&subscriber, ignore, NULL) != CUPTI_SUCCESS) return;
  puts("the other profiler has CUPTI");
  fflush(stdout);
}

int InitializeInjection(void) { return 1; }
