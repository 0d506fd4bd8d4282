// The least that any tracer costs: CUPTI's kernel records, collected and thrown away.
#include <cupti.h>
#include <stdio.h>
#include <stdlib.h>

enum { BUFFER_BYTES = 256 * 1024 };

static void lend(uint8_t **buffer, size_t *size, size_t *max_records) {
  *buffer = malloc(BUFFER_BYTES);
  *size = BUFFER_BYTES;
  *max_records = 0;
}

static void take_back(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                      size_t valid) {
  free(buffer);
}

int InitializeInjection(void) {
  if (cuptiActivityRegisterCallbacks(lend, take_back) != CUPTI_SUCCESS ||
      cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) != CUPTI_SUCCESS) {
    fputs("kernel-floor: CUPTI refused to trace\n", stderr);
    exit(1);
  }
  return 1;
}
