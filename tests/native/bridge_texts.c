// The native method of programs.Texts. Only the fake takes any bytes for a kernel's name.
#include <pthread.h>
#include <stdio.h>
#include <sys/prctl.h>

#include "bridge.h"

typedef struct {
  jlong device;
  char name[256];
  CUresult result;
} Launch;

static CUresult launch_named(const Launch *launch) {
  char ptx[sizeof launch->name + 16];
  CUmodule module;
  CUfunction kernel;
  use(launch->device);
  snprintf(ptx, sizeof ptx, ".entry %s() {}", launch->name);
  CUresult result = cuModuleLoadData(&module, ptx);
  if (!result) result = cuModuleGetFunction(&kernel, module, launch->name);
  if (!result) result = cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL);
  return result ? result : cuCtxSynchronize();
}

static void *launch_under_that_name(void *argument) {
  Launch *launch = argument;
  prctl(PR_SET_NAME, launch->name);
  launch->result = launch_named(launch);
  return NULL;
}

JNIEXPORT void Java_programs_Texts_launch(JNIEnv *env, jclass class, jlong device, jbyteArray name,
                                          jboolean on_native_thread) {
  Launch launch = {.device = device};
  jsize length = (*env)->GetArrayLength(env, name), room = sizeof launch.name - 1;
  (*env)->GetByteArrayRegion(env, name, 0, length < room ? length : room, (jbyte *)launch.name);
  if (on_native_thread) {
    pthread_t thread;
    pthread_create(&thread, NULL, launch_under_that_name, &launch);
    pthread_join(thread, NULL);
  } else {
    launch.result = launch_named(&launch);
  }
  check(env, launch.result);
}
