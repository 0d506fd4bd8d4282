// Launches. A kernel named "spin" or "calibrate" lasts as many nanoseconds as its first parameter
// says. One named "dense" computes what that of examples/server does, which checks its answers.
#include "driver.h"

enum { KERNEL_NS = 1000, MAX_BLOCK_THREADS = 1024 };

void compute_dense(const Dense *dense) {
  for (int row = 0; row < dense->width; row++) {
    int sum = 0;
    for (int column = 0; column < dense->width; column++) {
      sum += dense->weights[column * dense->width + row] * dense->input[column];
    }
    dense->output[row] = (sum > 0 ? sum : 0) >> 9;
  }
}

static CUresult launch(const Call *call, const CUlaunchConfig *c, CUfunction f, void **arguments) {
  uint64_t threads = (uint64_t)c->blockDimX * c->blockDimY * c->blockDimZ;
  if (!threads || threads > MAX_BLOCK_THREADS || !c->gridDimX || !c->gridDimY || !c->gridDimZ) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  Work work = {
      .kind = WORK_KERNEL,
      .duration = KERNEL_NS + (f->spins ? *(uint64_t *)arguments[0] : 0),
      .kernel = {.name = f->name,
                 .module = load_module(f->module),
                 .grid = {c->gridDimX, c->gridDimY, c->gridDimZ},
                 .block = {c->blockDimX, c->blockDimY, c->blockDimZ},
                 .static_shared = f->static_shared,
                 .dynamic_shared = c->sharedMemBytes},
  };
  if (f->is_dense) {
    int ***arrays = (int ***)arguments;
    work.dense = (Dense){*arrays[0], *arrays[1], *arrays[2], *(int *)arguments[3]};
  }
  return stream_submit(c->hStream, call, work);
}

#define SHAPE_PARAMETERS                                                                 \
  unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y, \
      unsigned block_z, unsigned shared, CUstream stream
#define SHAPE grid_x, grid_y, grid_z, block_x, block_y, block_z, shared, stream

// As TRACED, and tools are given the kernel's name.
#define LAUNCH(call_name, config, ...)                                                    \
  call_name##_params params = {__VA_ARGS__};                                              \
  Call call;                                                                              \
  launch_enter(&call, CUPTI_DRIVER_TRACE_CBID_##call_name, #call_name, &params, f->name); \
  return call_exit(                                                                       \
      &call, call.data.context ? launch(&call, config, f, arguments) : CUDA_ERROR_INVALID_CONTEXT)

CUresult cuLaunchKernel(CUfunction f, SHAPE_PARAMETERS, void **arguments, void **extra) {
  CUlaunchConfig config = {SHAPE, NULL, 0};
  LAUNCH(cuLaunchKernel, &config, f, SHAPE, arguments, extra);
}

CUresult cuLaunchKernel_ptsz(CUfunction f, SHAPE_PARAMETERS, void **arguments, void **extra) {
  CUlaunchConfig config = {SHAPE, NULL, 0};
  LAUNCH(cuLaunchKernel_ptsz, &config, f, SHAPE, arguments, extra);
}

CUresult cuLaunchCooperativeKernel(CUfunction f, SHAPE_PARAMETERS, void **arguments) {
  CUlaunchConfig config = {SHAPE, NULL, 0};
  LAUNCH(cuLaunchCooperativeKernel, &config, f, SHAPE, arguments);
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction f, void **arguments,
                          void **extra) {
  LAUNCH(cuLaunchKernelEx, config, config, f, arguments, extra);
}
