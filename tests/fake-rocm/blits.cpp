// Stand-ins for the kernels with which HIP fills and copies a GPU's memory.
#ifdef __AMDGCN__
#define KERNEL extern "C" __attribute__((amdgpu_kernel, visibility("protected")))
#else
#define KERNEL extern "C"
#endif

KERNEL void __amd_rocclr_fillBufferAligned() {}
KERNEL void __amd_rocclr_copyBuffer() {}
