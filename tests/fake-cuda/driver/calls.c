// Tells the attached CUPTI about driver calls and GPU work.
#include <stdatomic.h>

#include "driver.h"

static _Atomic(const Tools *) attached;
static _Atomic uint32_t next_correlation, detachments;

__attribute__((constructor)) static void read_settings(void) {
  next_correlation = (uint32_t)SETTING(FIRST_CORRELATION, 1);
}

bool fake_cuda_attach(const Tools *tools) {
  const Tools *before = NULL;
  return atomic_compare_exchange_strong(&attached, &before, tools) || before == tools;
}

void fake_cuda_detach(void) {
  attached = NULL;
  detachments++;
  read_settings();
}

uint32_t attachment(void) { return attached ? detachments + 1 : 0; }

void call_enter(Call *call, CUpti_CallbackId id, const char *name, const void *params) {
  launch_enter(call, id, name, params, NULL);
}

void launch_enter(Call *call, CUpti_CallbackId id, const char *name, const void *params,
                  const char *kernel) {
  CUcontext context = current_context();
  *call = (Call){
      .id = id,
      .data = {.callbackSite = CUPTI_API_ENTER,
               .functionName = name,
               .functionParams = params,
               .symbolName = kernel,
               .context = context,
               .contextUid = context ? context->id : 0,
               .correlationData = &call->tool_data,
               .correlationId = next_correlation++},
  };
  const Tools *tools = attached;
  if (tools) tools->on_call(id, &call->data);
}

CUresult call_exit(Call *call, CUresult result) {
  const Tools *tools = attached;
  call->data.callbackSite = CUPTI_API_EXIT;
  call->data.functionReturnValue = &result;
  if (tools) tools->on_call(call->id, &call->data);
  call->data.functionReturnValue = NULL;
  return result;
}

void report_work(const Work *work) {
  const Tools *tools = attached;
  if (tools) tools->on_work(work);
}

void report_resource(CUpti_CallbackId id, CUcontext context, const void *descriptor) {
  const Tools *tools = attached;
  if (tools) tools->on_resource(id, context, descriptor);
}
