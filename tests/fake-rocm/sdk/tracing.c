// Callback tracing: who listens to what, and how a payload reaches them.
#include <unistd.h>

#include "sdk.h"

enum { POISON = 0xab, SLACK = 256 };

Status rocprofiler_configure_callback_tracing_service(
    ContextId id, Kind kind, const rocprofiler_tracing_operation_t *operations, size_t count,
    rocprofiler_callback_tracing_cb_t callback, void *data) {
  ADMIT_WHILE_CONFIGURING();
  Context *context = find_context(id);
  if (!context) return ERROR(CONTEXT_NOT_FOUND);
  if (kind <= KIND(NONE) || kind >= KIND(LAST)) return ERROR(KIND_NOT_FOUND);
  Subscription *subscription = &context->tracing[kind];
  if (subscription->callback) return ERROR(SERVICE_ALREADY_CONFIGURED);
  *subscription = (Subscription){.callback = callback, .data = data, .is_filtered = count};
  for (size_t i = 0; i < count; i++) {
    if (operations[i] < 0 || operations[i] >= MAX_OPERATIONS) return ERROR(OPERATION_NOT_FOUND);
    subscription->operations[operations[i]] = true;
  }
  return OK;
}

static bool wants(const Subscription *subscription, int operation) {
  return subscription->callback && (!subscription->is_filtered || operation == ANY_OPERATION ||
                                    subscription->operations[operation]);
}

Audience gather(Kind kind, int operation) {
  Audience audience = {.kind = kind, .thread = gettid()};
  EACH_CONTEXT(context) {
    if (context->active && wants(&context->tracing[kind], operation)) {
      audience.members[audience.count++].context = context;
    }
  }
  return audience;
}

void *lend(const void *record) {
  uint64_t size = *(const uint64_t *)record;
  int64_t grown = size + SETTING(RECORD_GROWTH, 0);
  uint64_t lent_size = grown > 8 ? grown : 8;
  uint64_t *lent = memset(malloc(lent_size + SLACK), POISON, lent_size + SLACK);
  memcpy(lent, record, size < lent_size ? size : lent_size);
  *lent = lent_size;
  return lent;
}

void take_back(void *memory, size_t size) {
  memset(memory, POISON, size);
  // Or the compiler drops the poison.
  __asm__ volatile("" : : "r"(memory) : "memory");
  free(memory);
}

// A call's payload grows in its middle, when HIP gains a function with more arguments.
static void move_result_to_end(rocprofiler_callback_tracing_hip_api_data_t *lent) {
  if (lent->size <= sizeof *lent) return;
  rocprofiler_hip_api_retval_t result = lent->retval;
  memset(&lent->retval, POISON, sizeof result);
  memcpy((void *)lent + lent->size - sizeof result, &result, sizeof result);
}

void announce(Audience *audience, int operation, rocprofiler_callback_phase_t phase,
              const void *payload) {
  for (int i = 0; i < audience->count; i++) {
    const Context *context = audience->members[i].context;
    const Subscription *subscription = &context->tracing[audience->kind];
    if (!wants(subscription, operation)) continue;
    rocprofiler_callback_tracing_record_t record = {
        .context_id = context->id,
        .thread_id = audience->thread,
        .correlation_id.internal = audience->correlation,
        .kind = audience->kind,
        .operation = operation,
        .phase = phase,
        .payload = lend(payload),
    };
    if (record.kind == KIND(HIP_RUNTIME_API)) move_result_to_end(record.payload);
    subscription->callback(record, &audience->members[i].data, subscription->data);
    take_back(record.payload, *(uint64_t *)record.payload);
  }
}
