// A libtorch_cpu.so of the version in $TORCH_MINOR, whose operators can't be read at all:
// touching one is a segmentation fault.
#include <jni.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

// Too large for registers, so it is returned through a hidden pointer, as a unique_ptr is.
typedef struct {
  void *pointer, *padding[2];
} Context;

typedef struct {
  Context (*start)(const void *operator_);
  void (*end)(const void *operator_, void *context);
  double sampling_probability;
  bool flags[13];
} Callback;

static Callback callback;

uint64_t aoti_torch_abi_version(void) {
  return 2ULL << 56 | strtoull(getenv("TORCH_MINOR"), NULL, 10) << 48;
}

uint64_t _ZN2at17addGlobalCallbackENS_22RecordFunctionCallbackE(Callback added) {
  callback = added;
  return 1;
}

void _ZN2at14removeCallbackEm(uint64_t handle) { callback = (Callback){0}; }

const char *_ZNK2at14RecordFunction4nameEv(const void *operator_) { return "aten::strange"; }

bool _ZNK2at14RecordFunction7isAsyncEv(const void *operator_) { return false; }

JNIEXPORT jboolean JNICALL Java_Main_runOperator(JNIEnv *env, jclass class) {
  if (!callback.start) return false;
  void *operator_ = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  callback.end(operator_, callback.start(operator_).pointer);
  return true;
}
