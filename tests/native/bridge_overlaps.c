// The native methods of programs.Overlaps: programmatic dependent launch.
#include "bridge.h"

#define OVERLAPS(type, name, ...) \
  JNIEXPORT type Java_programs_Overlaps_##name(JNIEnv *env, jclass class, ##__VA_ARGS__)

__asm__(
    ".pushsection .rodata\n"
    "dependent_ptx: .incbin \"tests/native/dependent.ptx\"\n"
    ".byte 0\n"
    ".popsection");
extern const char dependent_ptx[] __attribute__((visibility("hidden")));

// Zero on a GPU that is too old for it.
OVERLAPS(jlong, loadDependentSpin, jlong device) {
  CUmodule module;
  CUfunction spin = NULL;
  int major = 0;
  use(device);
  check(env, cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0));
  if (major < 9) return 0;
  CUresult result = cuModuleLoadData(&module, dependent_ptx);
  check(env, result ? result : cuModuleGetFunction(&spin, module, "spin"));
  return (jlong)spin;
}

OVERLAPS(void, launchDependent, jlong device, jlong stream, jlong function, jlong nanos) {
  CUlaunchAttribute early = {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                             .value.programmaticStreamSerializationAllowed = 1};
  CUlaunchConfig config = {1, 1, 1, 1, 1, 1, 0, (CUstream)stream, &early, 1};
  void *arguments[] = {&nanos};
  use(device);
  check(env, cuLaunchKernelEx(&config, (CUfunction)function, arguments, NULL));
}
