// An outside tool: an NVTX injection library that appends "THREAD VERB NAME" lines to $NVTX_LOG.
#define NVTX_NO_IMPL
#include <fcntl.h>
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int log_file;
static __thread int depth;

__attribute__((constructor)) static void open_log(void) {
  log_file = open(getenv("NVTX_LOG"), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
}

static void append(const char *verb, const char *name) {
  dprintf(log_file, "%d %s %s\n", gettid(), verb, name);
}

static int push(const char *name) {
  append("push", name);
  return depth++;
}

static int pop(void) {
  append("pop", "");
  return --depth;
}

static void mark(const char *name) { append("mark", name); }

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_export_table) {
  const NvtxExportTableCallbacks *callbacks = get_export_table(NVTX_ETID_CALLBACKS);
  NvtxFunctionTable table;
  unsigned size;
  if (!callbacks || !callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &table, &size))
    return 0;
  *table[NVTX_CBID_CORE_RangePushA] = (NvtxFunctionPointer)push;
  *table[NVTX_CBID_CORE_RangePop] = (NvtxFunctionPointer)pop;
  *table[NVTX_CBID_CORE_MarkA] = (NvtxFunctionPointer)mark;
  return 1;
}
