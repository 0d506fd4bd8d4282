// The native methods of programs.Hip: one call of HIP each, and an exception if it fails.
#define __HIP_PLATFORM_AMD__

#include <dlfcn.h>
#include <hip/hip_runtime_api.h>
#include <jni.h>
#include <stdlib.h>

#include "embed.h"

#define NATIVE(type, name, ...) \
  JNIEXPORT type Java_programs_Hip_##name(JNIEnv *env, jclass class, ##__VA_ARGS__)

EMBED(source, "tests/native/hip_kernels.cpp");

static void fail(JNIEnv *env, const char *message) {
  if ((*env)->ExceptionCheck(env)) return;
  (*env)->ThrowNew(env, (*env)->FindClass(env, "java/lang/IllegalStateException"), message);
}

static void check(JNIEnv *env, hipError_t result) {
  if (result != hipSuccess) fail(env, hipGetErrorName(result));
}

NATIVE(void, setDevice, jint device) { check(env, hipSetDevice(device)); }

NATIVE(jint, ticksPerMillisecond, jint device) {
  int rate = 0;
  check(env, hipDeviceGetAttribute(&rate, hipDeviceAttributeWallClockRate, device));
  return rate;
}

// The headers lack hiprtc's. Its functions all give zero for success.
#define RTC(function, ...) ((int (*)())dlsym(rtc, "hiprtc" #function))(__VA_ARGS__)

NATIVE(jbyteArray, compile) {
  void *rtc = dlopen("libhiprtc.so.7", RTLD_NOW) ?: dlopen("libhiprtc.so", RTLD_NOW);
  if (!rtc) return fail(env, dlerror()), NULL;
  void *program;
  size_t size;
  const char *options[] = {"-g"};
  if (RTC(CreateProgram, &program, source, "hip_kernels.cpp", 0, NULL, NULL) ||
      RTC(CompileProgram, program, 1, options) || RTC(GetCodeSize, program, &size)) {
    return fail(env, "hiprtc could not compile hip_kernels.cpp"), NULL;
  }
  jbyteArray code = (*env)->NewByteArray(env, size);
  jbyte *bytes = (*env)->GetByteArrayElements(env, code, NULL);
  RTC(GetCode, program, bytes);
  (*env)->ReleaseByteArrayElements(env, code, bytes, 0);
  return code;
}

// HIP may read the image again for as long as the module lives, so it is never released.
NATIVE(jlong, loadData, jbyteArray code) {
  hipModule_t module = NULL;
  check(env, hipModuleLoadData(&module, (*env)->GetByteArrayElements(env, code, NULL)));
  return (jlong)module;
}

NATIVE(jlong, loadFile, jstring path) {
  hipModule_t module = NULL;
  const char *text = (*env)->GetStringUTFChars(env, path, NULL);
  hipError_t result = hipModuleLoad(&module, text);
  (*env)->ReleaseStringUTFChars(env, path, text);
  check(env, result);
  return (jlong)module;
}

NATIVE(void, unload, jlong module) { check(env, hipModuleUnload((hipModule_t)module)); }

NATIVE(jlong, function, jlong module, jstring name) {
  hipFunction_t function = NULL;
  const char *text = (*env)->GetStringUTFChars(env, name, NULL);
  hipError_t result = hipModuleGetFunction(&function, (hipModule_t)module, text);
  (*env)->ReleaseStringUTFChars(env, name, text);
  check(env, result);
  return (jlong)function;
}

NATIVE(jlong, createStream) {
  hipStream_t stream = NULL;
  check(env, hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
  return (jlong)stream;
}

NATIVE(void, launch, jlong stream, jlong function, jintArray shape, jint shared, jlong argument) {
  jint n[6], zero = 0;
  (*env)->GetIntArrayRegion(env, shape, 0, 6, n);
  void *arguments[] = {&argument, &zero};
  check(env, hipModuleLaunchKernel((hipFunction_t)function, n[0], n[1], n[2], n[3], n[4], n[5],
                                   shared, (hipStream_t)stream, arguments, NULL));
}

NATIVE(void, synchronize, jlong stream) { check(env, hipStreamSynchronize((hipStream_t)stream)); }

NATIVE(void, synchronizeDevice) { check(env, hipDeviceSynchronize()); }

NATIVE(void, beginCapture, jlong stream) {
  check(env, hipStreamBeginCapture((hipStream_t)stream, hipStreamCaptureModeRelaxed));
}

NATIVE(jlong, endCapture, jlong stream) {
  hipGraph_t graph = NULL;
  hipGraphExec_t ready = NULL;
  check(env, hipStreamEndCapture((hipStream_t)stream, &graph)
                 ?: hipGraphInstantiate(&ready, graph, NULL, NULL, 0));
  return (jlong)ready;
}

NATIVE(void, replay, jlong stream, jlong graph) {
  check(env, hipGraphLaunch((hipGraphExec_t)graph, (hipStream_t)stream));
}

NATIVE(jlong, allocateDevice, jlong size) {
  void *address = NULL;
  check(env, hipMalloc(&address, size));
  return (jlong)address;
}

NATIVE(jlong, allocatePinned, jlong size) {
  void *address = NULL;
  check(env, hipHostMalloc(&address, size, hipHostMallocDefault));
  return (jlong)address;
}

NATIVE(jlong, allocatePageable, jlong size) { return (jlong)calloc(1, size); }

NATIVE(void, freeDevice, jlong address) { check(env, hipFree((void *)address)); }

NATIVE(void, freePinned, jlong address) { check(env, hipHostFree((void *)address)); }

NATIVE(void, copy, jlong to, jlong from, jlong size) {
  check(env, hipMemcpy((void *)to, (void *)from, size, hipMemcpyDefault));
}

NATIVE(void, copyAsync, jlong stream, jlong to, jlong from, jlong size) {
  check(env, hipMemcpyAsync((void *)to, (void *)from, size, hipMemcpyDefault, (hipStream_t)stream));
}

NATIVE(void, fill, jlong stream, jlong address, jlong size) {
  check(env, hipMemsetAsync((void *)address, 1, size, (hipStream_t)stream));
}
