// What rocprofiler-register does for a runtime that starts.
#pragma once

#include <dlfcn.h>

#include "hooks.h"

static inline bool a_tool_waits(void) {
  if (dlsym(RTLD_DEFAULT, "rocprofiler_configure")) return true;
  if (getenv("ROCPROFILER_REGISTER_FORCE_LOAD")) return is_on("ROCPROFILER_REGISTER_FORCE_LOAD");
  return *(getenv("ROCP_TOOL_LIBRARIES") ?: "") || *(getenv("ROCPROFILER_REGISTER_LIBRARY") ?: "");
}

// Hands the table to the SDK, now or never.
static inline void offer_table(const char *runtime, uint64_t version, void *table) {
  if (!a_tool_waits()) return;
  SetApiTable *set = dlsym(RTLD_DEFAULT, "rocprofiler_set_api_table");
  const char *name = getenv("ROCPROFILER_REGISTER_LIBRARY") ?: "librocprofiler-sdk.so";
  void *library = set ? NULL : dlopen(name, RTLD_LAZY | RTLD_GLOBAL);
  if (library) set = dlsym(library, "rocprofiler_set_api_table");
  if (!set) MISUSE("%s was told to load the SDK, but finds no %s", runtime, name);
  set(runtime, version, 0, &table, 1);
}
