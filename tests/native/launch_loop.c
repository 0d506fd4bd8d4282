// The benchmark's loop in C. For each number on standard input, it launches that many empty
// kernels, waits for them, and prints the CPU time that the process has used so far.
#include <stdio.h>
#include <stdlib.h>

#include "device.h"

static void check(CUresult result) {
  if (result == CUDA_SUCCESS) return;
  fprintf(stderr, "launch-loop: %s\n", error_name(result));
  exit(1);
}

int main(void) {
  Device device;
  CUstream stream;
  check(cuInit(0));
  check(device_open(&device, 0));
  check(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  for (int launches; scanf("%d", &launches) == 1;) {
    for (int i = 0; i < launches; i++) {
      check(cuLaunchKernel(device.empty, 1, 1, 1, 1, 1, 1, 0, stream, NULL, NULL));
    }
    check(cuStreamSynchronize(stream));
    printf("%lld\n", (long long)process_cpu_ns());
    fflush(stdout);
  }
  return 0;
}
