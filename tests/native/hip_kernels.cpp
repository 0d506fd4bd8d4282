// The kernels of the HIP programs. On an AMD GPU hiprtc compiles them. The fake runs none, and
// reads their symbols from a code object that Clang makes, or failing that from a library for the
// host.
#if !defined(__AMDGCN__)
#define __global__
static volatile unsigned long ticks_so_far;
#define wall_clock64() ticks_so_far
#elif !defined(__HIPCC_RTC__)
#define __global__ __attribute__((amdgpu_kernel, visibility("protected")))
#endif

// HIP's function would be inlined, and its samples fall on a line of HIP's header.
#ifdef __GFX9__
#define wall_clock64 __builtin_amdgcn_s_memrealtime
#endif

extern "C" __global__ void empty() {}

extern "C" __global__ void spin(unsigned long ticks) {
  // clang-format off
  for (unsigned long start = wall_clock64(); wall_clock64() - start < ticks;) {}  // the hot line
  // clang-format on
}

namespace demo {
template <typename T, int N>
__global__ void tile(T *out, int count) {
  if (count > 0) *out = N;
}
template __global__ void tile<float, 256>(float *, int);
}  // namespace demo
