// Contexts: each is a set of services that start and stop together.
#include "sdk.h"

enum { FIRST_HANDLE = 4100 };

Context contexts[MAX_CONTEXTS];
int context_count;

Context *find_context(ContextId id) {
  uint64_t index = id.handle - FIRST_HANDLE;
  return index < (uint64_t)context_count ? &contexts[index] : NULL;
}

Status rocprofiler_create_context(ContextId *id) {
  if (id->handle) return ERROR(CONTEXT_ID_NOT_ZERO);
  ADMIT_WHILE_CONFIGURING();
  if (context_count == MAX_CONTEXTS) return ERROR(CONTEXT_ERROR);
  *id = contexts[context_count].id = (ContextId){FIRST_HANDLE + context_count};
  context_count++;
  return OK;
}

static bool counts(const Context *context) {
  return context->counting.pick || context->counts_devices;
}

// A context whose device counting fails to start is active all the same.
Status rocprofiler_start_context(ContextId id) {
  ADMIT();
  Context *context = find_context(id);
  if (!context) return ERROR(CONTEXT_NOT_FOUND);
  if (is_finalizing()) return ERROR(CONFIGURATION_LOCKED);
  if (context->active) return OK;
  EACH_CONTEXT(other) {
    if (!other->active) continue;
    if (context->counting.pick && other->counting.pick) return ERROR(CONTEXT_CONFLICT);
    // The SDK refuses these only within one context, but their hardware is the same across two.
    if ((context->samples && counts(other)) || (other->samples && counts(context))) {
      MISUSE("PC sampling and counters are on at once, which can hang a GPU");
    }
    if (counts(context) && counts(other) && context->counts_devices != other->counts_devices) {
      MISUSE("counters of dispatches and of the device are on at once");
    }
  }
  context->started_at = now();
  context->active = true;
  return context->counts_devices ? start_device_counting(context) : OK;
}

Status stop(Context *context) {
  if (!context || !atomic_exchange(&context->active, false)) return ERROR(CONTEXT_NOT_FOUND);
  if (context->counts_devices) stop_device_counting(context);
  if (context->samples) drain_samples();
  return OK;
}

Status rocprofiler_stop_context(ContextId id) {
  ADMIT();
  return stop(find_context(id));
}
