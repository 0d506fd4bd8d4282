// A tool that holds rocprofiler-sdk, as rocprofv3's does. With OTHER_TOOL_FORCES set, it configures
// the SDK as soon as it is loaded.
#include <stdio.h>
#include <stdlib.h>

#include "../fake-rocm/amd.h"

static int initialize(rocprofiler_client_finalize_t finalize, void *data) {
  fputs("the other tool has started\n", stderr);
  return 0;
}

rocprofiler_tool_configure_result_t *rocprofiler_configure(uint32_t version, const char *text,
                                                           uint32_t priority,
                                                           rocprofiler_client_id_t *client) {
  static rocprofiler_tool_configure_result_t result = {sizeof result, initialize, NULL, NULL};
  return &result;
}

__attribute__((constructor)) static void at_load(void) {
  if (getenv("OTHER_TOOL_FORCES")) rocprofiler_force_configure(rocprofiler_configure);
}
